import type { TelemetryRecord } from '../../schemas/telemetry.js'
import { type RoutedRecords, type SourcePosition, topicCodecs } from '../../schemas/topics.js'
import { partitionKey } from '../summaries/partition-key.js'
import { avroMessage, MAX_MESSAGE_BYTES } from './messages.js'
import type { Outgoing, TopicPartition } from './stage.js'

/** FNV-1a. It must never change, or an upgrade would part the spans of a trace. */
function hash(key: string): number {
  let value = 0x811c9dc5
  for (let at = 0; at < key.length; at++) value = Math.imul(value ^ key.charCodeAt(at), 0x01000193)
  return value >>> 8
}

function pack(source: SourcePosition, part: number, records: TelemetryRecord[]): RoutedRecords {
  return {
    source,
    part,
    spans: records.filter((record) => record.signal === 'span'),
    logs: records.filter((record) => record.signal === 'log'),
    metrics: records.filter((record) => record.signal === 'metric'),
    events: records.filter((record) => record.signal === 'event'),
    dependencies: records.filter((record) => record.signal === 'dependency'),
  }
}

export function unpack({ spans, logs, metrics, events, dependencies }: RoutedRecords): TelemetryRecord[] {
  return [...spans, ...logs, ...metrics, ...events, ...dependencies]
}

/** Shares one OTLP message's records among the targets. The same input always gives the same messages. */
export function route(
  records: TelemetryRecord[],
  source: SourcePosition,
  targets: TopicPartition[],
): { messages: Outgoing[]; oversized: number } {
  const shares = targets.map((target) => ({ target, share: [] as TelemetryRecord[] }))
  for (const record of records) shares[hash(partitionKey(record)) % shares.length]?.share.push(record)
  const messages: Outgoing[] = []
  let oversized = 0
  for (const { target, share } of shares) {
    let part = 0
    const emit = (chunk: TelemetryRecord[]): void => {
      const message = avroMessage(target, topicCodecs.records, pack(source, part, chunk))
      if (message.value.length <= MAX_MESSAGE_BYTES) {
        messages.push(message)
        part++
      } else if (chunk.length === 1) {
        oversized++
      } else {
        emit(chunk.slice(0, chunk.length >> 1))
        emit(chunk.slice(chunk.length >> 1))
      }
    }
    if (share.length > 0) emit(share)
  }
  return { messages, oversized }
}
