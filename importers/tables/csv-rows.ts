import { initParser } from 'udsv'

export const DELIMITERS = [',', ';', '\t', '|'] as const
export type Delimiter = (typeof DELIMITERS)[number]

/** A quoted cell that runs on for more lines than this is taken for a quote that was never closed. */
const MAX_LINES_PER_ROW = 1000

/** A row's cells; 'open' if a quoted cell goes on in the next line; 'broken' if text follows a closing quote. */
type Split = string[] | 'open' | 'broken'

/** False also for a row of millions of cells or quotes, on which the expression overflows the stack. */
function fits(pattern: RegExp, text: string): boolean {
  try {
    return pattern.test(text)
  } catch {
    return false
  }
}

/** udsv does not report misplaced quotes, so a row that has quotes is checked first. */
function splitterFor(delimiter: Delimiter): (text: string) => Split {
  const schema = { skip: 0, col: delimiter, row: '\n', encl: '"', esc: '"', trim: true, cols: [] }
  const { stringArrs } = initParser(schema)
  const unclosed = ' *"[^"]*(?:""[^"]*)*'
  const cell = `(?:${unclosed}" *|(?! *")[^${delimiter}]*)`
  const complete = new RegExp(`^(?:${cell}[${delimiter}])*${cell}$`)
  const open = new RegExp(`^(?:${cell}[${delimiter}])*${unclosed}$`)
  const padding = new RegExp(`"[^\\S${delimiter}]+(?=[${delimiter}]|$)`, 'g')
  return (line) => {
    let text = line
    if (text.includes('"') && !fits(complete, text)) {
      text = line.replace(padding, '"')
      if (!fits(complete, text)) return fits(open, text) ? 'open' : 'broken'
    }
    // With no columns declared and a delimiter after the last cell, udsv reads a row of any length.
    const [cells = []] = stringArrs<string[]>(`${text}${delimiter}\n`)
    cells.pop()
    return cells
  }
}

const SPLITTERS = { ',': splitterFor(','), ';': splitterFor(';'), '\t': splitterFor('\t'), '|': splitterFor('|') }

/** None if the line is not a whole row. */
export function cellsOf(line: string, delimiter: Delimiter): string[] {
  const cells = SPLITTERS[delimiter](line)
  return typeof cells === 'string' ? [] : cells
}

/** Turns lines into numbered rows. After a row that was cut off inside quotes, the lines below it are read again. */
export class CsvRows {
  private readonly split: (text: string) => Split
  private held: string[] = []
  private line = 0

  constructor(
    delimiter: Delimiter,
    private readonly onRow: (line: number, cells: string[] | 'broken') => void,
  ) {
    this.split = SPLITTERS[delimiter]
  }

  push(text: string): void {
    this.line++
    if (!this.held.length) {
      const cells = this.split(text)
      if (cells === 'open') this.held.push(text)
      else this.onRow(this.line, cells)
      return
    }
    this.held.push(text)
    const state = this.split(`"${text}`)
    if (state === 'open' && this.held.length < MAX_LINES_PER_ROW) return
    const cells = typeof state === 'string' ? state : this.split(this.held.join('\n'))
    if (typeof cells === 'string') this.dropFirstHeld()
    else this.onRow(this.line - this.held.splice(0).length + 1, cells)
  }

  end(): void {
    while (this.held.length) this.dropFirstHeld()
  }

  private dropFirstHeld(): void {
    const [, ...rest] = this.held.splice(0)
    this.line -= rest.length
    this.onRow(this.line, 'broken')
    for (const text of rest) this.push(text)
  }
}
