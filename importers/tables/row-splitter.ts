/** A quoted cell that runs on for more lines than this is taken for a quote that was never closed. */
const MAX_LINES_PER_ROW = 1000
const QUOTE = 34

/** One row's cells; 'open' if a quoted cell goes on in the next line; 'broken' if text follows a closing quote. */
export function splitRow(text: string, delimiter: string): string[] | 'open' | 'broken' {
  const cells: string[] = []
  let start = 0
  for (;;) {
    let end: number
    if (text.charCodeAt(start) === 32) while (text.charCodeAt(start) === 32) start++
    if (text.charCodeAt(start) === QUOTE) {
      let close = text.indexOf('"', start + 1)
      while (close >= 0 && text.charCodeAt(close + 1) === QUOTE) close = text.indexOf('"', close + 2)
      if (close < 0) return 'open'
      end = text.indexOf(delimiter, close)
      if (end !== close + 1 && text.slice(close + 1, end < 0 ? undefined : end).trim()) return 'broken'
      cells.push(text.slice(start + 1, close).replaceAll('""', '"'))
    } else {
      end = text.indexOf(delimiter, start)
      cells.push(text.slice(start, end < 0 ? undefined : end).trim())
    }
    if (end < 0) return cells
    start = end + 1
  }
}

/**
 * Turns lines into rows. The fast CSV libraries neither number their lines nor recover from a row cut off inside quotes,
 * which swallows its neighbours. Here such a row costs only itself: the lines after it are read again.
 */
export class RowSplitter {
  private held: string[] = []
  private line = 0

  constructor(
    private readonly delimiter: string,
    private readonly onRow: (line: number, cells: string[] | 'broken') => void,
  ) {}

  push(text: string): void {
    this.line++
    if (!this.held.length) {
      const cells = splitRow(text, this.delimiter)
      if (cells === 'open') this.held.push(text)
      else this.onRow(this.line, cells)
      return
    }
    this.held.push(text)
    const state = splitRow(`"${text}`, this.delimiter)
    if (state === 'open' && this.held.length < MAX_LINES_PER_ROW) return
    const cells = typeof state === 'string' ? state : splitRow(this.held.join('\n'), this.delimiter)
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
