import { InputError, messageOf } from '../../../schemas/errors.js'
import type { TelemetryRecord } from '../../../schemas/telemetry.js'
import { RecordCollector } from './collector.js'
import type { OtlpSignal } from './items.js'
import { readJson } from './read-json.js'
import { readProtobuf } from './read-protobuf.js'

export type { OtlpSignal }

export interface Decoded {
  /** In time order, and not yet redacted. */
  records: TelemetryRecord[]
  /** Why each unusable item was left out. */
  rejected: string[]
}

function collect(what: string, read: (collector: RecordCollector) => void): Decoded {
  const collector = new RecordCollector()
  try {
    read(collector)
  } catch (error) {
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
  return collect(`${signal} in JSON`, (collector) => readJson(signal, document, collector))
}

/** Reads one export request. A malformed payload is an InputError; a bad item inside a sound one is only rejected. */
export function decodeOtlp(signal: OtlpSignal, bytes: Uint8Array, encoding?: 'protobuf' | 'json'): Decoded {
  if (bytes.length && (encoding ? encoding === 'json' : looksLikeJson(bytes))) {
    return collect(`${signal} in JSON`, (collector) =>
      readJson(signal, JSON.parse(new TextDecoder().decode(bytes)), collector),
    )
  }
  return collect(`${signal} in protobuf`, (collector) => readProtobuf(signal, bytes, collector))
}
