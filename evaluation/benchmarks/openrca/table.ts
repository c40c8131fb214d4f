import { InputError } from '../../../schemas/errors.js'
import { readText } from '../../../streams/sources/files/encoding.js'
import { RowSplitter } from '../../../streams/sources/tables/row-splitter.js'
import { readAt } from '../../files.js'

/** Reads the named columns of a CSV file. Unlike telemetry, it may not lose a row: rows are matched by their order. */
export function readColumns<Row>(path: string, names: string[], parse: (cells: string[], index: number) => Row): Row[] {
  const rows: Row[] = []
  let columns: number[] | undefined
  const splitter = new RowSplitter(',', (line, cells) =>
    readAt(`${path}:${line}`, () => {
      if (cells === 'broken') throw new InputError('a quote is misplaced or never closed')
      if (columns)
        return void rows.push(
          parse(
            columns.map((column) => cells[column] ?? ''),
            rows.length,
          ),
        )
      const absent = names.find((name) => !cells.includes(name))
      if (absent) throw new InputError(`there is no column "${absent}"`)
      columns = names.map((name) => cells.indexOf(name))
    }),
  )
  for (const line of readText(path).trimEnd().split('\n')) splitter.push(line)
  splitter.end()
  return rows
}

export function csvOf(rows: string[][]): string {
  return rows.map((cells) => `${cells.map((cell) => `"${cell.replaceAll('"', '""')}"`).join(',')}\n`).join('')
}
