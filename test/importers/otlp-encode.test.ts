import fc from 'fast-check'
import { expect, test } from 'vitest'
import { InputError } from '../../schemas/errors.js'
import { resourceOf } from '../../schemas/resource.js'
import { TelemetryRecord } from '../../schemas/telemetry.js'
import { decodeOtlp } from '../../streams/ingest/otlp/decode.js'
import { encodeOtlp } from '../../streams/ingest/otlp/encode.js'
import { signalOfProtobuf } from '../../streams/ingest/otlp/read-protobuf.js'
import { anyRecord } from './arbitraries.js'

const roundTrip = (records: TelemetryRecord[]) =>
  encodeOtlp(records).flatMap(({ signal, bytes }) => decodeOtlp(signal, bytes).records)
const log = (timeUs: number, text: string): TelemetryRecord => ({
  signal: 'log',
  timeUs,
  resource: resourceOf({ service: `s${timeUs % 7}` }),
  severity: 0,
  text,
  traceId: '',
  spanId: '',
})

test('every record comes back as it went in, and its payload tells its signal', () => {
  fc.assert(
    fc.property(anyRecord, (record) => {
      expect(roundTrip([record])).toEqual([record])
      for (const { signal, bytes } of encodeOtlp([record])) expect(signalOfProtobuf(bytes)).toBe(signal)
    }),
    { seed: 7, numRuns: 2000 },
  )
})

test('a large batch is split under 900 kB and keeps its time order', () => {
  const records = Array.from({ length: 5000 }, (_, index) => log(index + 1, 'é'.repeat(400)))
  const sizes = encodeOtlp(records).map(({ bytes }) => bytes.length)
  expect(sizes.length).toBeGreaterThan(4)
  expect(Math.max(...sizes)).toBeLessThan(900_000)
  expect(roundTrip(records)).toEqual(records)
})

test('a record that fits no payload is refused', () => {
  expect(() => encodeOtlp([log(1, 'x'.repeat(900_000))])).toThrow(InputError)
})

test('damaged bytes give valid records or an InputError, never anything else', () => {
  fc.assert(
    fc.property(anyRecord, fc.nat(), fc.nat(255), (record, position, byte) => {
      for (const { signal, bytes } of encodeOtlp([record])) {
        bytes[position % bytes.length] = byte
        try {
          for (const decoded of decodeOtlp(signal, bytes).records) TelemetryRecord.parse(decoded)
        } catch (error) {
          expect(error).toBeInstanceOf(InputError)
        }
      }
    }),
    { seed: 7, numRuns: 2000 },
  )
})
