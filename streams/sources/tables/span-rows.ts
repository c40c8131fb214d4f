import { BrokenRow, type Intake } from '../intake.js'
import { type Columns, cellAt, type RowReader } from './columns.js'
import { resourceColumns } from './resource-columns.js'
import { timeColumn } from './time-column.js'

const NO_PARENT = /^(root|none|null|nil|nan|-1?|0+)$/i

export function spanRows(columns: Columns, intake: Intake): RowReader {
  const startOf = timeColumn(columns, columns.has('start') ? 'start' : 'time', intake)
  const endOf = timeColumn(columns, 'end', intake)
  const resourceOf = resourceColumns(columns)
  const [trace, span, parent, operation] = [
    columns.claim('traceId'),
    columns.claim('spanId'),
    columns.claim('parentSpanId'),
    columns.claim('operation'),
  ]
  return (row) => {
    const timeUs = endOf(row)
    const durationUs = timeUs - startOf(row)
    const [traceId, spanId, parentSpanId] = [cellAt(row, trace), cellAt(row, span), cellAt(row, parent)]
    if (!traceId || !spanId) throw new BrokenRow('it lacks a trace id or a span id')
    if (durationUs < 0) throw new BrokenRow('it ends before it starts')
    intake.add({
      signal: 'span',
      timeUs,
      resource: resourceOf(row),
      durationUs,
      traceId,
      spanId,
      parentSpanId: NO_PARENT.test(parentSpanId) ? '' : parentSpanId,
      operation: cellAt(row, operation),
      kind: 'unknown',
      failed: false,
      peer: '',
    })
  }
}
