import { context, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api'
import {
  JsonLogsSerializer,
  JsonMetricsSerializer,
  JsonTraceSerializer,
  ProtobufLogsSerializer,
  ProtobufMetricsSerializer,
  ProtobufTraceSerializer,
} from '@opentelemetry/otlp-transformer'
import { resourceFromAttributes } from '@opentelemetry/resources'
import { InMemoryLogRecordExporter, LoggerProvider, SimpleLogRecordProcessor } from '@opentelemetry/sdk-logs'
import {
  AggregationTemporality,
  AggregationType,
  InMemoryMetricExporter,
  MeterProvider,
  PeriodicExportingMetricReader,
} from '@opentelemetry/sdk-metrics'
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node'
import { describe, expect, test } from 'vitest'
import { InputError } from '../../schemas/errors.js'
import { resourceOf } from '../../schemas/resource.js'
import { decodeOtlp, type OtlpSignal } from '../../streams/ingest/otlp/decode.js'
import { encodeOtlp } from '../../streams/ingest/otlp/encode.js'
import { lines, NOON, NOON_S, NOON_US, readFile } from './read.js'

const resource = resourceFromAttributes({
  'service.name': 'cart',
  'deployment.environment': 'prod',
  'k8s.pod.name': 'cart-0',
  'k8s.node.name': 'n1',
  'service.version': '2',
})
const json = (value: object) => Buffer.from(JSON.stringify(value))

describe.each([
  ['protobuf', ProtobufTraceSerializer, ProtobufMetricsSerializer, ProtobufLogsSerializer],
  ['JSON', JsonTraceSerializer, JsonMetricsSerializer, JsonLogsSerializer],
] as const)("the OpenTelemetry SDK's %s", (_, traces, metrics, logs) => {
  const decode = (signal: OtlpSignal, bytes = new Uint8Array()) => decodeOtlp(signal, bytes).records

  test('spans', async () => {
    const exporter = new InMemorySpanExporter()
    const provider = new NodeTracerProvider({ resource, spanProcessors: [new SimpleSpanProcessor(exporter)] })
    const start = (kind: SpanKind, attributes: Record<string, string | number>, within = context.active()) =>
      provider.getTracer('t').startSpan('op', { kind, attributes, startTime: [NOON_S, 1999] }, within)
    const root = start(SpanKind.SERVER, { 'http.status_code': 503, 'server.address': 'self' })
    const spans = [
      root,
      start(SpanKind.CLIENT, { 'db.system.name': 'redis' }, trace.setSpan(context.active(), root)).setStatus({
        code: SpanStatusCode.ERROR,
      }),
      start(SpanKind.CLIENT, { 'url.full': 'https://u:p@pay:8/x', 'http.response.status_code': 404 }),
      start(SpanKind.CLIENT, { 'net.peer.name': 'ads', 'rpc.grpc.status_code': 14 }),
    ]
    for (const span of spans) span.end([NOON_S, 501_999])
    await provider.forceFlush()
    const { traceId, spanId } = root.spanContext()
    expect(decode('traces', traces.serializeRequest(exporter.getFinishedSpans()))).toMatchObject([
      {
        traceId,
        spanId,
        parentSpanId: '',
        timeUs: NOON_US + 501,
        durationUs: 500,
        kind: 'server',
        failed: true,
        peer: '',
        resource: resourceOf({ environment: 'prod', service: 'cart', instance: 'cart-0', node: 'n1', version: '2' }),
      },
      { traceId, parentSpanId: spanId, failed: true, peer: 'redis' },
      { failed: false, peer: 'pay' },
      { failed: true, peer: 'ads' },
    ])
  })

  test.each([
    [AggregationTemporality.CUMULATIVE, 'cumulative', 'gauge'],
    [AggregationTemporality.DELTA, 'delta', 'delta'],
  ])('metrics with temporality %d', async (temporality, kind, upDownKind) => {
    const exporter = new InMemoryMetricExporter(temporality)
    const views = [{ instrumentName: 'exp', aggregation: { type: AggregationType.EXPONENTIAL_HISTOGRAM } } as const]
    const provider = new MeterProvider({ resource, views, readers: [new PeriodicExportingMetricReader({ exporter })] })
    const meter = provider.getMeter('m')
    meter.createCounter('hits', { unit: '1', valueType: 0 }).add(3, { z: true, code: 200 })
    meter.createUpDownCounter('queue', { valueType: 0 }).add(-2)
    meter.createGauge('heat').record(0.5)
    for (const histogram of [meter.createHistogram('plain'), meter.createHistogram('exp')])
      for (const value of [1, 4]) histogram.record(value, { a: 'b' })
    meter.createCounter('traces_service_graph_request_total').add(1, { client: 'web', server: 'db' })
    await provider.forceFlush()
    const records = decode('metrics', metrics.serializeRequest(exporter.getMetrics()[0] as never))
    await provider.shutdown()
    const histogram = { kind, value: 5, observations: 2, labels: 'a="b"' }
    expect(
      Object.fromEntries(records.map((record) => ['name' in record ? record.name : record.signal, record])),
    ).toMatchObject({
      hits: { unit: '1', kind, value: 3, labels: 'code="200",z="true"', observations: null },
      queue: { kind: upDownKind, value: -2 },
      heat: { kind: 'gauge', value: 0.5 },
      plain: histogram,
      exp: histogram,
      dependency: { resource: { service: 'web', environment: 'prod' }, callee: 'db' },
    })
  })

  test('logs and events', async () => {
    const exporter = new InMemoryLogRecordExporter()
    const provider = new LoggerProvider({ resource, processors: [new SimpleLogRecordProcessor({ exporter })] })
    const emit = (log: object) => provider.getLogger('l').emit({ timestamp: [NOON_S, 0], ...log })
    emit({ severityText: 'Error', body: 'boom', attributes: { 'exception.type': 'Eof' } })
    emit({ timestamp: [0, 0], observedTimestamp: [NOON_S, 0], severityNumber: 13, body: { a: [1, 'b'] } })
    emit({ eventName: 'deployment.finished', body: 'v2' })
    emit({
      body: 'Container db failed liveness probe, will be restarted',
      attributes: { 'k8s.event.reason': 'Killing', 'k8s.object.kind': 'Pod', 'k8s.object.name': 'db-0' },
    })
    emit({
      body: {
        type: 'ADDED',
        object: { reason: 'OOMKilling', eventTime: NOON, regarding: { kind: 'Node', name: 'n2' } },
      },
    })
    await provider.forceFlush()
    expect(decode('logs', logs.serializeRequest(exporter.getFinishedLogRecords()))).toMatchObject([
      { signal: 'log', severity: 17, text: 'boom: Eof' },
      { timeUs: NOON_US, severity: 13, text: '{"a":[1,"b"]}' },
      { kind: 'deploy', text: 'v2' },
      { kind: 'restart', resource: { service: 'db', instance: 'db-0', environment: 'prod' } },
      { kind: 'oom', resource: { service: '', node: 'n2' } },
    ])
  })
})

const logRequest = (...logRecords: object[]) => ({ resourceLogs: [{ scopeLogs: [{ logRecords }] }] })
const timeUnixNano = `${NOON_US}000`

test('a summary is a cumulative sum with its count', () => {
  const metrics = [{ name: 's', summary: { dataPoints: [{ timeUnixNano, count: '2', sum: 5 }] } }]
  expect(decodeOtlp('metrics', json({ resourceMetrics: [{ scopeMetrics: [{ metrics }] }] })).records).toMatchObject([
    { kind: 'cumulative', value: 5, observations: 2 },
  ])
})

test('a bad item is rejected and the rest are kept', () => {
  const { records, rejected } = decodeOtlp('logs', json(logRequest({ timeUnixNano: 'noon' }, {}, { timeUnixNano })))
  expect(records).toHaveLength(1)
  expect(rejected).toEqual([expect.stringMatching(/^item 1: timeUnixNano/), 'item 2: it has no time'])
})

test('empty bytes give no records', () => {
  expect(decodeOtlp('traces', new Uint8Array(), 'json')).toEqual({ records: [], rejected: [] })
})

test.each(['not otlp', '{"resourceSpans":', '{"resourceSpans":7}', '{"resourceLogs":[]}', '[]', '\n\x7f\n'])(
  '%j is malformed',
  (payload) => {
    expect(() => decodeOtlp('traces', Buffer.from(payload))).toThrow(InputError)
  },
)

test('files hold JSON, JSON lines, or protobuf with or without lengths', async () => {
  const request = logRequest({ timeUnixNano, body: { stringValue: 'x'.repeat(3000) } })
  const records = Array(30)
    .fill(decodeOtlp('logs', json(request)).records)
    .flat()
  const bare = Buffer.concat(encodeOtlp(records).map(({ bytes }) => bytes))
  const framed = (bytes: Uint8Array) =>
    Buffer.concat([Buffer.from(bytes.length.toString(16).padStart(8, '0'), 'hex'), bytes])
  // A zstd frame of one block that is stored as it is.
  const size = Buffer.alloc(3)
  size.writeUIntLE(bare.length * 8 + 1, 0, 3)
  const zstd = Buffer.concat([Buffer.from('28b52ffd0058', 'hex'), size, bare])
  for (const content of [lines(...Array(30).fill(request)), bare, framed(bare), zstd, framed(zstd)]) {
    expect((await readFile('export', content)).all).toEqual(records)
  }
  expect((await readFile('export', request)).records).toBe(1)
  const cutOff = await readFile('export', Buffer.concat([framed(bare), framed(bare).subarray(0, 99)]))
  expect([cutOff.records, cutOff.skipped.examples[0]?.place]).toEqual([30, expect.stringMatching(/message 2$/)])
})
