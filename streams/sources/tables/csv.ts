import type { Intake } from '../intake.js'
import { RowSplitter } from './row-splitter.js'
import { TableReader } from './table.js'

export async function readCsv(batches: AsyncIterable<string[]>, intake: Intake): Promise<void> {
  let table: TableReader | undefined
  const splitter = new RowSplitter(',', (line, cells) => {
    if (cells === 'broken') {
      intake.position = line
      intake.skip('a quote is misplaced or never closed')
    } else if (!cells.some(Boolean)) return
    else if (table) table.push(line, cells)
    else table = new TableReader('CSV', cells, intake)
  })
  for await (const lines of batches) for (const line of lines) splitter.push(line)
  splitter.end()
  table?.end()
}
