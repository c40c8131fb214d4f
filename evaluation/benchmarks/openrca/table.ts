import { quoted } from '../../../importers/intake.js'
import { CsvRows, cellsOf, DELIMITERS } from '../../../importers/tables/csv-rows.js'
import { MAX_TITLE_LINES } from '../../../importers/tables/header.js'
import { readAt } from '../../../io/json-file.js'
import { readText } from '../../../io/text-file.js'
import { InputError } from '../../../schemas/errors.js'
import { keyOf } from '../../../streams/ingest/fields/roles.js'

/** The first line that names these columns, below any title. */
function findColumns(path: string, lines: string[], names: string[]) {
  for (const [index, line] of lines.slice(0, MAX_TITLE_LINES).entries()) {
    for (const delimiter of DELIMITERS) {
      const keys = cellsOf(line, delimiter).map(keyOf)
      const columns = names.map((name) => keys.indexOf(keyOf(name)))
      if (!columns.includes(-1)) return { headerLine: index + 1, delimiter, columns, width: keys.length }
    }
  }
  throw new InputError(`${path}: found no header with ${names.map(quoted).join(' and ')}`)
}

/** Reads the named columns of a CSV file. Unlike telemetry, it may not lose a row: rows are matched by their order. */
export function readColumns<Row>(path: string, names: string[], parse: (cells: string[], index: number) => Row): Row[] {
  const lines = readText(path).trimEnd().split('\n')
  const { headerLine, delimiter, columns, width } = findColumns(path, lines, names)
  const rows: Row[] = []
  const splitter = new CsvRows(delimiter, (line, cells) =>
    readAt(`${path}:${headerLine + line}`, () => {
      if (cells === 'broken') throw new InputError('a quote is misplaced or never closed')
      // With a single column, an empty row is an empty answer.
      if (width > 1 && !cells.some(Boolean)) return
      const named = columns.map((column) => cells[column] ?? '')
      rows.push(parse(named, rows.length))
    }),
  )
  for (const line of lines.slice(headerLine)) splitter.push(line)
  splitter.end()
  return rows
}

export function csvOf(rows: string[][]): string {
  return rows.map((cells) => `${cells.map((cell) => `"${cell.replaceAll('"', '""')}"`).join(',')}\n`).join('')
}
