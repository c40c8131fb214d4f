import type { Intake } from '../intake.js'
import { CsvRows } from './csv-rows.js'
import type { Header } from './header.js'
import { TableReader } from './table.js'

export async function readCsv(
  batches: AsyncIterable<string[]>,
  { lines, delimiter, names }: Header,
  intake: Intake,
): Promise<void> {
  const header = names.slice(0, names.findLastIndex(Boolean) + 1)
  const table = new TableReader('CSV', header, intake, delimiter === ';')
  const splitter = new CsvRows(delimiter, (row, cells) => {
    const line = lines + row
    if (cells === 'broken') return intake.skip('a quote is misplaced or never closed', line)
    while (cells.length > header.length && !cells.at(-1)) cells.pop()
    // Files that were joined repeat their header.
    if (!cells.some(Boolean) || (cells[0] === header[0] && header.every((name, index) => name === cells[index]))) return
    if (cells.length === header.length) table.push(line, cells)
    else if (!cells[0]?.startsWith('#'))
      intake.skip(`it has ${cells.length} cells where the header has ${header.length}`, line)
  })
  let above = lines
  for await (const batch of batches) for (const line of batch) if (above-- <= 0) splitter.push(line)
  splitter.end()
  table.end()
}
