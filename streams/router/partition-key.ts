import { entry } from '../../analysis/collections.js'
import { keyOf } from '../../analysis/summaries/merge.js'
import type { Resource, TelemetryRecord } from '../../schemas/telemetry.js'
import { hashText, hashTrace, mix, TRACE_WORDS, writeId } from '../spans/ids.js'
import { ROW_WORDS, type SpanTable, TRACE } from '../spans/span-table.js'
import { familyOf } from '../summarizer/families.js'

// Mixed again, or the traces of one partition would crowd the same slots of its index.
const keyFrom = (hash: number): number => mix(hash, 1) >>> 8
const traceId = new Int32Array(TRACE_WORDS)
const senderHashes = new WeakMap<Resource, number>()
let lastFamily = { name: '', hash: 0 }

function hashFamily(name: string): number {
  if (name !== lastFamily.name) lastFamily = { name, hash: hashText(familyOf(name), 1) }
  return lastFamily.hash
}

export function partitionKeyOfRow(spans: SpanTable, row: number): number {
  return keyFrom(hashTrace(spans.words, row * ROW_WORDS + TRACE))
}

/** Records with one key must meet in one summarizer: the spans and logs of a trace, or a sender's points of one metric. */
export function partitionKey(record: TelemetryRecord): number {
  if ((record.signal === 'span' || record.signal === 'log') && record.traceId) {
    writeId(record.traceId, traceId, 0, TRACE_WORDS)
    return keyFrom(hashTrace(traceId, 0))
  }
  const { resource } = record
  const ofSender = entry(senderHashes, resource, () =>
    hashText(keyOf(resource.service, resource.instance, resource.node), 1),
  )
  return keyFrom(record.signal === 'metric' ? mix(ofSender, hashFamily(record.name)) : ofSender)
}
