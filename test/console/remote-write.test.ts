import { readFileSync } from 'node:fs'
import fc from 'fast-check'
import protobuf from 'protobufjs'
import { compressSync, uncompressSync } from 'snappy'
import { expect, it, onTestFinished, vi } from 'vitest'
import { Increments } from '../../analysis/summaries/increments.js'
import { createConsole } from '../../console/server.js'
import { Config } from '../../schemas/config/config.js'
import { EnvironmentError, InputError } from '../../schemas/errors.js'
import { TelemetryRecord } from '../../schemas/telemetry.js'
import { MAX_BODY_BYTES } from '../../streams/ingest/http/request.js'
import { decodeOtlp } from '../../streams/ingest/otlp/decode.js'
import { encodeOtlp } from '../../streams/ingest/otlp/encode.js'
import { remoteWriteDecoder } from '../../streams/ingest/prometheus/remote-write.js'
import { MAX_ITEMS } from '../../streams/ingest/prometheus/write-request.js'
import { Summarizer } from '../../streams/summarizer/summarizer.js'
import { START_MS } from '../pipeline/telemetry.js'

const HEADERS = { 'content-type': 'application/x-protobuf', 'content-encoding': 'snappy' }
const STALE = Buffer.from('7ff0000000000002', 'hex').readDoubleBE()
/** One request of a real Prometheus that scrapes itself. */
const REAL = readFileSync('test/console/fixtures/prometheus-write.snappy')

const WriteRequest = protobuf
  .parse(`syntax = "proto3";
    message WriteRequest { repeated Series series = 1; repeated Metadata metadata = 3; }
    message Series { repeated Label labels = 1; repeated Sample samples = 2; repeated Histogram histograms = 4; }
    message Label { string name = 1; string value = 2; }
    message Sample { double value = 1; int64 time = 2; }
    message Histogram { uint64 count = 1; double sum = 3; int64 time = 15; }
    message Metadata { int32 type = 1; string family = 2; }`)
  .root.lookupType('WriteRequest')

const request = (fields: object) => compressSync(WriteRequest.encode(fields).finish())
const series = (name: string, value: number, labels: object = { job: 'cart' }, time = START_MS) => ({
  labels: Object.entries({ __name__: name, ...labels }).map(([name, value]) => ({ name, value })),
  samples: [{ value, time }],
})

function serve() {
  const accepted: TelemetryRecord[] = []
  const accept = vi.fn(async (records: TelemetryRecord[]) => void accepted.push(...records))
  const server = createConsole({ accept, waitingFor: () => [] })
  onTestFinished(() => server.close())
  const post = (payload: Buffer, headers = {}) =>
    server.inject({ method: 'POST', url: '/api/v1/write', headers: { ...HEADERS, ...headers }, payload })
  return { accept, accepted, post, write: (...all: object[]) => post(request({ series: all })) }
}

it("reads a real Prometheus's request", async () => {
  const { post, accepted } = serve()
  expect((await post(REAL)).statusCode).toBe(204)
  const named = (name: string) => accepted.filter((record) => record.name === name)
  expect(named('up')).toMatchObject([
    { value: 1, kind: 'gauge', resource: { service: 'prometheus', environment: 'demo' } },
  ])
  expect(named('process_cpu_seconds_total')).toMatchObject([{ kind: 'cumulative' }])
  expect(accepted.filter(({ name }) => name.endsWith('_bucket'))[0]).toMatchObject({ kind: 'cumulative' })
})

it.each([
  [{ job: 'shop/cart', instance: '10.0.0.1:80' }, 'up', { service: 'cart', instance: '10.0.0.1:80' }],
  [{ job: 'kubelet', pod: 'cart-5d8f7c9b6d-x2k4q', node: 'n1' }, 'cpu', { service: 'cart', node: 'n1' }],
  [{ job: 'node', instance: 'n1:9100' }, 'node_load1', { service: '', node: 'n1' }],
  [{}, 'orphan', { service: 'unknown_service' }],
])('finds whom %j describes', async (labels, name, resource) => {
  const { write, accepted } = serve()
  await write(series(name, 1, labels))
  expect(accepted).toMatchObject([{ resource }])
})

it('tells counters by their names and by earlier metadata, and leaves a gap for a staleness marker', async () => {
  const { post, write, accepted } = serve()
  await post(
    request({
      metadata: [
        { type: 1, family: 'sent' },
        { type: 2, family: 'disk_total' },
      ],
    }),
  )
  await write(
    ...['sent', 'disk_total', 'calls_total', 'thread_count'].map((name) => series(name, 1)),
    series('up', STALE),
  )
  expect(accepted.map(({ kind }) => kind)).toEqual(['cumulative', 'gauge', 'cumulative', 'gauge'])
})

it("gives a histogram's mean though its sum and count come in different requests", async () => {
  const { write, accepted } = serve()
  for (const [second, sum, count] of [
    [0, 0, 0],
    [5, 3, 12],
  ]) {
    const part = (name: string, value: number) =>
      series(`latency_${name}`, value, { job: 'cart' }, START_MS + second * 1000)
    await write(part('sum', sum))
    await write(part('count', count))
  }
  const summarizer = new Summarizer({ windowMs: 10_000, limits: Config.parse({}).limits })
  for (const record of decodeOtlp('metrics', encodeOtlp(accepted)[0].bytes).records) summarizer.add(record)
  const values = new Increments(() => false).next(summarizer.closeThrough(START_MS + 10_000)[0])
  expect(values).toMatchObject([{ name: 'latency', type: 'histogram', value: 3, count: 12 }])
})

it('reads a native histogram', async () => {
  const { write, accepted } = serve()
  await write({ labels: series('latency', 0).labels, histograms: [{ count: 4, sum: 2, time: START_MS }] })
  expect(accepted).toMatchObject([{ name: 'latency', kind: 'cumulative', value: 2, observations: 4 }])
})

it('keeps the good series of a request, and names the bad', async () => {
  const { write, accepted } = serve()
  const response = await write(series('up', 1), series('', 1), series('up', 1, {}, 0))
  expect([response.statusCode, response.json().message]).toEqual([400, expect.stringContaining('all but 2')])
  expect(accepted).toHaveLength(1)
})

const repeated = { ...series('up', 1, { long: 'x'.repeat(10_000) }), samples: Array(2000).fill({ time: START_MS }) }

it.each([
  ['version 2.0', REAL, { 'content-type': 'application/x-protobuf;proto=io.prometheus.write.v2.Request' }, 415],
  ['zstd', REAL, { 'content-encoding': 'zstd' }, 415],
  ['what is not snappy', Buffer.from('hello'), {}, 400],
  ['what is not protobuf', compressSync('\n\xff\xff'), {}, 400],
  ['a body that inflates past the limit', compressSync(Buffer.alloc(MAX_BODY_BYTES + 1)), {}, 413],
  ['too many empty series', compressSync('\n\0'.repeat(MAX_ITEMS + 1)), {}, 413],
  ['long labels on many samples', request({ series: [repeated] }), {}, 413],
])('refuses %s', async (_, payload, headers, status) => {
  const { accept, post } = serve()
  expect((await post(payload, headers)).statusCode).toBe(status)
  expect(accept).not.toHaveBeenCalled()
})

it('answers 503 when Kafka has not accepted it', async () => {
  const { accept, post } = serve()
  accept.mockRejectedValue(new EnvironmentError('Kafka is down'))
  expect((await post(REAL)).statusCode).toBe(503)
})

it('answers any bytes with valid records or an InputError', () => {
  const sound = uncompressSync(REAL) as Buffer
  const small = Buffer.from(WriteRequest.encode({ series: [series('a_sum', 1), series('b', 2)] }).finish())
  const damaged = fc
    .tuple(fc.constantFrom(sound, small, small, small), fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1 }))
    .map(([bytes, edits]) => {
      const copy = Buffer.from(bytes)
      for (const [at, byte] of edits) copy[at % copy.length] = byte
      return copy
    })
  const outcomes = new Set<string>()
  const property = fc.property(fc.oneof(fc.uint8Array(), damaged), (bytes) => {
    try {
      for (const record of remoteWriteDecoder(MAX_BODY_BYTES)(bytes).records) TelemetryRecord.parse(record)
      outcomes.add('read')
    } catch (error) {
      expect(error).toBeInstanceOf(InputError)
      outcomes.add('refused')
    }
  })
  fc.assert(property, { seed: 5, numRuns: 1000 })
  expect(outcomes.size).toBe(2)
})
