import protobuf from 'protobufjs/minimal.js'
import { InputError } from '../../../schemas/errors.js'
import type { Resource, TelemetryRecord } from '../../../schemas/telemetry.js'
import { type OtlpSignal, OWN, RESOURCE_KEYS } from './items.js'
import { nested } from './wire.js'
import { writeAttribute, writeItem } from './write-items.js'

/** Leaves room under Kafka's default limit of 1 MB a record. */
const MAX_PAYLOAD_BYTES = 900_000
const MAX_PAYLOAD_RECORDS = 4000
const SIGNALS = { span: 'traces', metric: 'metrics', dependency: 'metrics', log: 'logs', event: 'logs' } as const

function writeRequest(records: TelemetryRecord[]): Uint8Array {
  const byResource = new Map<Resource, TelemetryRecord[]>()
  for (const record of records) {
    if (!byResource.get(record.resource)?.push(record)) byResource.set(record.resource, [record])
  }
  const writer = protobuf.Writer.create()
  for (const [resource, items] of byResource) {
    writer.uint32(nested(1)).fork().uint32(nested(1)).fork()
    writeAttribute(writer, 1, OWN.exact, true)
    for (const [field, key] of Object.entries(RESOURCE_KEYS) as [keyof Resource, string][]) {
      if (resource[field]) writeAttribute(writer, 1, key, resource[field])
    }
    writer.ldelim().uint32(nested(2)).fork()
    for (const record of items) writeItem(writer, record)
    writer.ldelim().ldelim()
  }
  return writer.finish()
}

function payloadsOf(records: TelemetryRecord[]): Uint8Array[] {
  if (!records.length) return []
  const bytes = records.length <= MAX_PAYLOAD_RECORDS ? writeRequest(records) : undefined
  if (bytes && bytes.length < MAX_PAYLOAD_BYTES) return [bytes]
  if (records.length === 1) throw new InputError(`a record is larger than ${MAX_PAYLOAD_BYTES / 1000} kB`)
  const half = records.length >> 1
  return [...payloadsOf(records.slice(0, half)), ...payloadsOf(records.slice(half))]
}

/** Export requests in protobuf, from which `decodeOtlp` gives back the same records. Each signal's keep their order. */
export function encodeOtlp(records: TelemetryRecord[]): { signal: OtlpSignal; bytes: Uint8Array }[] {
  return (['traces', 'metrics', 'logs'] as const).flatMap((signal) =>
    payloadsOf(records.filter((record) => SIGNALS[record.signal] === signal)).map((bytes) => ({ signal, bytes })),
  )
}
