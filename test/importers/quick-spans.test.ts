import { readFileSync } from 'node:fs'
import { gunzipSync } from 'node:zlib'
import { ProtobufTraceSerializer } from '@opentelemetry/otlp-transformer'
import { resourceFromAttributes } from '@opentelemetry/resources'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { redactor } from '../../analysis/redaction/redact.js'
import { Config } from '../../schemas/config/config.js'
import { RecordCollector } from '../../streams/ingest/otlp/collector.js'
import { encodeOtlp } from '../../streams/ingest/otlp/encode.js'
import { QuickSpans } from '../../streams/ingest/otlp/quick-spans.js'
import { readProtobuf } from '../../streams/ingest/otlp/read-protobuf.js'
import { PARENT, SPAN, SpanTable } from '../../streams/spans/span-table.js'
import { anyRecord } from './arbitraries.js'

const redact = redactor(Config.parse({}))
const rowsOf = (table: SpanTable) =>
  Array.from({ length: table.length }, (_, row) => ({
    ...table.site(row),
    resource: table.resource(row),
    times: [table.endUs(row), table.durationUs(row)],
    ids: [table.traceId(row), ...[SPAN, SPAN + 1, PARENT, PARENT + 1].map((field) => table.word(row, field))],
  }))

function ordinary(bytes: Buffer) {
  const [collector, table] = [new RecordCollector(), new SpanTable()]
  readProtobuf('traces', bytes, collector)
  for (const record of collector.records) table.add(redact(record))
  return { rows: rowsOf(table), rejected: collector.rejected }
}

// One reader for all the tests, so that what it remembers of one request could spoil the next.
const reader = new QuickSpans(redact)
function quick(bytes: Buffer, latestUs = Number.POSITIVE_INFINITY) {
  const table = new SpanTable()
  if (reader.read(bytes, table, latestUs)) return { rows: rowsOf(table), rejected: [] }
  expect(table.length).toBe(0)
  return undefined
}

const file = gunzipSync(readFileSync('examples/sample/telemetry/traces.binpb.gz'))
const recorded: Buffer[] = []
for (let at = 0; at < file.length; at += 4 + file.readUInt32BE(at)) {
  recorded.push(file.subarray(at + 4, at + 4 + file.readUInt32BE(at)))
}

test('reads what the SDK recorded just as the ordinary reader does', () => {
  for (const bytes of recorded.filter((_, index) => index % 5 === 0)) expect(quick(bytes)).toEqual(ordinary(bytes))
})

test('tells apart spans that differ in anything that matters, and redacts them', () => {
  const some = <Value>(...values: Value[]) => fc.constantFrom(...values)
  const resources = ['cart', 'carts'].map((name) => resourceFromAttributes({ 'service.name': name }))
  const attributes = fc.record(
    {
      'http.response.status_code': some(200, 404, 503),
      'rpc.grpc.status_code': some(0, 5, 14),
      'server.address': some('', 'a', 'b'),
      'url.full': some('http://c/1', 'http://c/2', 'http://d/1', 'd/1'),
      'db.system': some('redis', 'postgresql'),
      'db.statement': some('select 1', 'select a'),
      'messaging.destination.name': some('q', 'r'),
      'exception.type': some('A', 'B'),
      'net.peer.ip': some('10.0.0.1', '10.0.0.2'),
      unread: fc.string(),
    },
    { requiredKeys: [] },
  )
  const span = fc
    .record({
      name: some('get', 'put', 'get?token=abc'),
      kind: fc.nat(4),
      status: fc.record({ code: fc.nat(2), message: some('', 'no', 'token=abc') }),
      traceState: some('', 'ot=th:8', 'ot=rv:1;th:c', 'ot=rv:2;th:c'),
      events: fc.array(
        some(
          {},
          { 'exception.type': 'A' },
          { 'exception.message': 'B' },
          { 'exception.type': 'A', 'exception.message': 'B' },
        ),
        { maxLength: 2 },
      ),
      links: fc.array(some('12', '34', '00'), { maxLength: 2 }),
      resource: some(...resources),
      attributes,
    })
    .map((fields) => ({
      ...fields,
      spanContext: () => ({
        traceId: 'ab'.repeat(16),
        spanId: 'cd'.repeat(8),
        traceFlags: 1,
        traceState: { serialize: () => fields.traceState },
      }),
      instrumentationScope: { name: 'test' },
      startTime: [1_700_000_000, 1999],
      endTime: [1_700_000_001, 0],
      events: fields.events.map((attributes) => ({ name: 'exception', time: [1, 0], attributes })),
      links: fields.links.map((id) => ({ context: { traceId: id.repeat(16), spanId: id.repeat(8) } })),
    }))
  const property = fc.property(fc.array(span, { minLength: 1 }), (spans) => {
    const bytes = Buffer.from(ProtobufTraceSerializer.serializeRequest(spans))
    expect(quick(bytes)).toEqual(ordinary(bytes))
    expect(JSON.stringify(quick(bytes))).not.toContain('token=abc')
  })
  fc.assert(property, { seed: 1, numRuns: 500 })
})

test('agrees with the ordinary reader on any span that Faultline sends, or leaves it to that reader', () => {
  const property = fc.property(
    anyRecord.filter(({ signal }) => signal === 'span'),
    (span) => {
      const bytes = Buffer.from(encodeOtlp([span])[0].bytes)
      expect([undefined, ordinary(bytes)]).toContainEqual(quick(bytes))
    },
  )
  fc.assert(property, { seed: 2, numRuns: 500 })
})

test('leaves a request with a span from the future to the ordinary reader', () => {
  const lastUs = Math.max(...ordinary(recorded[0]).rows.map(({ times }) => times[0]))
  expect(quick(recorded[0], lastUs)).toBeDefined()
  expect(quick(recorded[0], lastUs - 1)).toBeUndefined()
})

test('never reads damaged bytes differently from the ordinary reader', () => {
  const sound = recorded.filter(({ length }) => length > 1000).toSorted((a, b) => a.length - b.length)[0]
  let compared = 0
  const property = fc.property(fc.nat(sound.length - 1), fc.nat(255), fc.boolean(), (at, byte, isCut) => {
    const bytes = Buffer.from(sound.subarray(0, isCut ? at + 1 : undefined))
    bytes[at] = byte
    const found = quick(bytes)
    if (!found) return
    let expected: unknown
    try {
      expected = ordinary(bytes)
    } catch {
      // The damage is inside an attribute that is not read.
      return
    }
    compared++
    expect(found).toEqual(expected)
  })
  fc.assert(property, { seed: 3, numRuns: 2000 })
  expect(compared).toBeGreaterThan(200)
})

test('rows that were damaged in a topic are refused, or name only what came with them', () => {
  const sent = new SpanTable()
  reader.read(recorded[0], sent, Number.POSITIVE_INFINITY)
  const outcomes = new Set<string>()
  const property = fc.property(fc.nat(sent.content.rows.length - 1), fc.nat(255), (at, byte) => {
    const received = new SpanTable()
    try {
      received.load({ ...sent.content, rows: Buffer.from(sent.content.rows).fill(byte, at, at + 1) })
    } catch (error) {
      expect(String(error)).toContain(`row ${(at >> 6) + 1} is damaged`)
      outcomes.add('refused')
      return
    }
    const { operation, times, ids } = rowsOf(received)[at >> 6]
    expect([typeof operation, times.every(Number.isSafeInteger), ids[0].length]).toEqual(['string', true, 32])
    outcomes.add('read')
  })
  fc.assert(property, { seed: 4, numRuns: 300 })
  expect(outcomes.size).toBe(2)
})
