import type { SpanRecord, TelemetryRecord } from '../../schemas/telemetry.js'
import { type RoutedRecords, type SourcePosition, topicCodecs } from '../../schemas/topics.js'
import { avroMessage, MAX_MESSAGE_BYTES } from '../pipeline/messages.js'
import type { Outgoing, TopicPartition } from '../pipeline/stage.js'
import { MESSAGE, ROW_BYTES, SpanTable } from '../spans/span-table.js'
import { partitionKey, partitionKeyOfRow } from './partition-key.js'

export type OtherRecord = Exclude<TelemetryRecord, SpanRecord>

export interface Routed {
  messages: Outgoing[]
  /** For each record that no message can hold, the offset that it came from. */
  oversized: number[]
}

/** Halves the items until each part fits in a message. */
function emit<Item>(
  items: Item[],
  into: Routed,
  write: (items: Item[]) => Outgoing | undefined,
  offsetOf: (item: Item) => number,
): void {
  const [first] = items
  if (first === undefined) return
  const message = write(items)
  if (message && message.value.length <= MAX_MESSAGE_BYTES) into.messages.push(message)
  else if (items.length === 1) into.oversized.push(offsetOf(first))
  else {
    emit(items.slice(0, items.length >> 1), into, write, offsetOf)
    emit(items.slice(items.length >> 1), into, write, offsetOf)
  }
}

function pack(source: SourcePosition, part: number, records: OtherRecord[]): RoutedRecords {
  const routed: RoutedRecords = { source, part, logs: [], metrics: [], events: [], dependencies: [], future: [] }
  const lists: Record<OtherRecord['signal'], OtherRecord[]> = {
    log: routed.logs,
    metric: routed.metrics,
    event: routed.events,
    dependency: routed.dependencies,
  }
  for (const record of records) lists[record.signal].push(record)
  return routed
}

/** The most senders of future-dated records that are named for one message. */
const MAX_FUTURE_SENDERS = 100

/**
 * Shares one OTLP message's records among the targets. The same input always gives the same messages.
 * The first target also hears of the senders in `future`.
 */
export function route(
  records: OtherRecord[],
  source: SourcePosition,
  targets: TopicPartition[],
  future: RoutedRecords['future'] = [],
): Routed {
  const shares = targets.map((): OtherRecord[] => [])
  for (const record of records) shares[partitionKey(record) % shares.length]?.push(record)
  const routed: Routed = { messages: [], oversized: [] }
  for (const [index, target] of targets.entries()) {
    const before = routed.messages.length
    const write = (part: OtherRecord[], senders: typeof future = []): Outgoing =>
      avroMessage(target, topicCodecs.records, {
        ...pack(source, routed.messages.length - before, part),
        future: senders,
      })
    emit(shares[index] ?? [], routed, write, () => source.offset)
    if (index === 0)
      emit(
        future.slice(0, MAX_FUTURE_SENDERS),
        routed,
        (senders) => write([], senders),
        () => source.offset,
      )
  }
  return routed
}

const packed = new SpanTable()

/** Shares the spans of a batch of OTLP messages, which begins at `source`, among the targets. */
export function routeSpans(spans: SpanTable, source: SourcePosition, targets: TopicPartition[]): Routed {
  const shares = targets.map((): number[] => [])
  for (let row = 0; row < spans.length; row++) shares[partitionKeyOfRow(spans, row) % shares.length]?.push(row)
  const routed: Routed = { messages: [], oversized: [] }
  for (const [index, target] of targets.entries()) {
    const write = (rows: number[]): Outgoing | undefined => {
      if (rows.length * ROW_BYTES > MAX_MESSAGE_BYTES) return undefined
      packed.clear()
      for (const row of rows) packed.copy(spans, row)
      return avroMessage(target, topicCodecs.spans, { source, ...packed.content })
    }
    emit(shares[index] ?? [], routed, write, (row) => source.offset + spans.word(row, MESSAGE))
  }
  return routed
}
