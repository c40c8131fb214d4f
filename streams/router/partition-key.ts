import { keyOf } from '../../analysis/summaries/merge.js'
import type { TelemetryRecord } from '../../schemas/telemetry.js'
import { hashText, hashTrace, mix, TRACE_WORDS, writeId } from '../spans/ids.js'
import { ROW_WORDS, type SpanTable, TRACE } from '../spans/span-table.js'
import { familyKey, membershipOf } from '../summarizer/families.js'

// Mixed again, or the traces of one partition would crowd the same slots of its index.
const keyFrom = (hash: number): number => mix(hash, 1) >>> 8
const traceId = new Int32Array(TRACE_WORDS)

export function partitionKeyOfRow(spans: SpanTable, row: number): number {
  return keyFrom(hashTrace(spans.words, row * ROW_WORDS + TRACE))
}

/** Records with one key must meet in one summarizer: the spans and logs of a trace, or the points of a family of series. */
export function partitionKey(record: TelemetryRecord): number {
  if ((record.signal === 'span' || record.signal === 'log') && record.traceId) {
    writeId(record.traceId, traceId, 0, TRACE_WORDS)
    return keyFrom(hashTrace(traceId, 0))
  }
  const { service, instance } = record.resource
  const name = record.signal === 'metric' ? familyKey(record, membershipOf(record)) : keyOf(service, instance)
  return keyFrom(hashText(name, 1))
}
