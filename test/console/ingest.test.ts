import { gzipSync } from 'node:zlib'
import { expect, it, onTestFinished, vi } from 'vitest'
import { createConsole } from '../../console/server.js'
import { EnvironmentError } from '../../schemas/errors.js'
import { openStore } from '../../store/store.js'
import { MAX_BODY_BYTES } from '../../streams/ingest/http/request.js'
import { encodeOtlp } from '../../streams/ingest/otlp/encode.js'
import { logAt, START_MS } from '../pipeline/telemetry.js'

const PROTOBUF = { 'content-type': 'application/x-protobuf' }
const JSON_TYPE = { 'content-type': 'application/json; charset=utf-8' }
const GZIP = { 'content-encoding': 'gzip' }
const protobufLog = Buffer.from(encodeOtlp([logAt(START_MS)])[0].bytes)
const line = { timeUnixNano: `${START_MS}000000`, body: { stringValue: 'served a request' } }
const jsonLogs = (...logRecords: object[]) => {
  const resource = { attributes: [{ key: 'service.name', value: { stringValue: 'front' } }] }
  return JSON.stringify({ resourceLogs: [{ resource, scopeLogs: [{ logRecords }] }] })
}

async function serve(waiting: string[] = []) {
  const store = await openStore(':memory:')
  const accept = vi.fn(async () => {})
  const server = createConsole({ store, accept, waitingFor: () => waiting })
  onTestFinished(() => server.close().then(store.close))
  const post = (headers: Record<string, string>, payload: Buffer | string) =>
    server.inject({ method: 'POST', url: '/v1/logs', headers, payload })
  return { server, accept, post }
}

it.each([
  ['protobuf', PROTOBUF, protobufLog, ''],
  ['gzipped protobuf', { ...PROTOBUF, ...GZIP }, gzipSync(protobufLog), ''],
  ['JSON', JSON_TYPE, jsonLogs(line), '{}'],
  ['gzipped JSON', { ...JSON_TYPE, ...GZIP }, gzipSync(jsonLogs(line)), '{}'],
])('accepts %s, and answers in kind', async (_, headers, payload, answer) => {
  const { accept, post } = await serve()
  expect(await post(headers, payload)).toMatchObject({ statusCode: 200, body: answer })
  expect(accept.mock.calls).toMatchObject([[[{ text: 'served a request', timeUs: START_MS * 1000 }]]])
})

it.each([
  ['garbage as protobuf', PROTOBUF, Buffer.from([0x0a, 0xff, 0xff]), 400],
  ['garbage as JSON', JSON_TYPE, '{"resourceLogs": [', 400],
  ['garbage as gzip', { ...PROTOBUF, ...GZIP }, protobufLog, 400],
  ['a body past the limit', PROTOBUF, Buffer.alloc(MAX_BODY_BYTES + 1), 413],
  ['a body that inflates past the limit', { ...PROTOBUF, ...GZIP }, gzipSync(Buffer.alloc(MAX_BODY_BYTES + 1)), 413],
  ['another content type', { 'content-type': 'text/plain' }, jsonLogs(line), 415],
  ['another compression', { ...PROTOBUF, 'content-encoding': 'br' }, protobufLog, 415],
])('refuses %s', async (_, headers, payload, status) => {
  const { accept, post } = await serve()
  expect((await post(headers, payload)).statusCode).toBe(status)
  expect(accept).not.toHaveBeenCalled()
})

it('reports the records that it could not read as a partial success', async () => {
  const response = await (await serve()).post(JSON_TYPE, jsonLogs(line, { body: line.body }))
  expect(response.json()).toEqual({ partialSuccess: { rejectedLogRecords: '1', errorMessage: expect.any(String) } })
})

it('answers 503, which clients retry, when the records were not accepted', async () => {
  const { accept, post } = await serve()
  accept.mockRejectedValue(new EnvironmentError('Kafka is down'))
  expect(await post(JSON_TYPE, jsonLogs(line))).toMatchObject({ statusCode: 503, body: '{"message":"Kafka is down"}' })
})

it('names what is not ready', async () => {
  const response = await (await serve(['router'])).server.inject('/readyz')
  expect([response.statusCode, response.json()]).toEqual([503, { ready: false, waitingFor: ['router'] }])
})
