import type { Intake } from '../intake.js'
import { type Columns, cellAt, type RowReader } from './columns.js'
import { resourceColumns } from './resource-columns.js'
import { timeColumn } from './time-column.js'

/** Docker's json-file driver wraps each line as {"log": …}. */
function unwrap(text: string): string {
  if (!text.startsWith('{"log":"')) return text
  try {
    return JSON.parse(text).log.trimEnd()
  } catch {
    return text
  }
}

export function logRows(columns: Columns, intake: Intake): RowReader {
  const timeOf = timeColumn(columns, 'time', intake)
  const resourceOf = resourceColumns(columns)
  const [text, trace, span] = [columns.claim('text'), columns.claim('traceId'), columns.claim('spanId')]
  return (row) =>
    intake.add({
      signal: 'log',
      timeUs: timeOf(row),
      resource: resourceOf(row),
      severity: 0,
      text: unwrap(cellAt(row, text)),
      traceId: cellAt(row, trace),
      spanId: cellAt(row, span),
    })
}
