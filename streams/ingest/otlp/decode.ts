import { InputError, messageOf } from '../../../schemas/errors.js'
import type { TelemetryRecord } from '../../../schemas/telemetry.js'
import { TooLarge } from '../../compression/bound.js'
import { RecordCollector } from './collector.js'
import { MAX_RECORDS, type OtlpSignal } from './items.js'
import { readJson } from './read-json.js'
import { readProtobuf } from './read-protobuf.js'
import { tooManyValues } from './wire.js'

export type { OtlpSignal }

export interface Decoded {
  /** In time order, and not yet redacted. */
  records: TelemetryRecord[]
  /** Why each unusable item was left out. */
  rejected: string[]
}

/** Attributes, buckets and the like. An object that JSON.parse makes costs more than a message that is only read. */
const VALUES_PER_RECORD = { protobuf: 15, json: 5 }

function collect(what: string, maxRecords: number, read: (collector: RecordCollector) => void): Decoded {
  const collector = new RecordCollector(maxRecords)
  try {
    read(collector)
  } catch (error) {
    if (error instanceof TooLarge) throw error
    // JSON.parse quotes the text around a fault, and that text has not been redacted.
    throw new InputError(
      `malformed OTLP ${what}: ${error instanceof SyntaxError ? 'it is not valid JSON' : messageOf(error)}`,
    )
  }
  return { records: collector.records.sort((a, b) => a.timeUs - b.timeUs), rejected: collector.rejected }
}

// Protobuf begins with a line feed and a length, which may well be that of a brace or a space. JSON's first key rules it out.
function looksLikeJson(bytes: Uint8Array): boolean {
  const head = new TextDecoder().decode(bytes.subarray(0, 256))
  return /^[ \t\r]*[{[]/.test(head) || /^\s*\{\s*("resource|\}\s*$)/.test(head)
}

export function decodeOtlpDocument(signal: OtlpSignal, document: unknown): Decoded {
  return collect(`${signal} in JSON`, Number.POSITIVE_INFINITY, (collector) => readJson(signal, document, collector))
}

/** Parses JSON unless it has too many objects and arrays, which would take seconds and gigabytes. */
function parseBounded(bytes: Uint8Array, maxValues: number): unknown {
  let values = 0
  if (bytes.length > maxValues)
    for (let at = 0; at < bytes.length; at++) if (bytes[at] === 0x7b || bytes[at] === 0x5b) values++
  if (values > maxValues) throw tooManyValues(maxValues)
  return JSON.parse(new TextDecoder().decode(bytes))
}

/**
 * Reads one export request. A malformed payload is an InputError, and one of over `maxRecords` is TooLarge.
 * A bad item inside a sound one is only rejected.
 */
export function decodeOtlp(
  signal: OtlpSignal,
  bytes: Uint8Array,
  encoding?: 'protobuf' | 'json',
  maxRecords = MAX_RECORDS,
): Decoded {
  if (bytes.length && (encoding ? encoding === 'json' : looksLikeJson(bytes))) {
    return collect(`${signal} in JSON`, maxRecords, (collector) =>
      readJson(signal, parseBounded(bytes, maxRecords * VALUES_PER_RECORD.json), collector),
    )
  }
  return collect(`${signal} in protobuf`, maxRecords, (collector) =>
    readProtobuf(signal, bytes, collector, maxRecords * VALUES_PER_RECORD.protobuf),
  )
}
