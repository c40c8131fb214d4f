import { JsonMetricsSerializer, ProtobufMetricsSerializer } from '@opentelemetry/otlp-transformer'
import { AggregationType, MeterProvider, MetricReader } from '@opentelemetry/sdk-metrics'
import { expect, test } from 'vitest'
import { Increments } from '../../analysis/summaries/increments.js'
import { mergeSummaries } from '../../analysis/summaries/merge.js'
import type { MetricRecord } from '../../schemas/telemetry.js'
import { kindByName, labelsBeside, ownerByLabels } from '../../streams/ingest/meaning/prometheus.js'
import { decodeOtlp } from '../../streams/ingest/otlp/decode.js'
import { partitionKey } from '../../streams/router/partition-key.js'
import { START_S, windowsOf } from './windows.js'

function sample(second: number, name: string, value: number, more: object = {}): MetricRecord {
  const all = new Map(Object.entries({ pod: 'cart-0', ...more }))
  const resource = ownerByLabels(all, name)
  const series = { resource, name, unit: '', labels: labelsBeside(resource, all), kind: kindByName(name) }
  return { signal: 'metric', timeUs: (START_S + second) * 1e6, ...series, value, observations: null }
}

function valuesOf(records: MetricRecord[]) {
  const increments = new Increments((name) => name === 'commits')
  return windowsOf(records).map((window) => increments.next(window))
}
const rises = (records: MetricRecord[]) =>
  valuesOf(records).map((all) => all.map(({ value, seconds }) => [value, seconds]))

test.each(['gauge', 'delta', 'cumulative'] as const)('a %s series that changes summarizer loses no point', (kind) => {
  const points = [10, 20, 30, 40].map((second) => ({
    ...sample(second, 'sent', second ** 2),
    ...(kind === 'delta' && { startUs: (START_S + second - 10) * 1e6 }),
    kind,
  }))
  const [whole] = windowsOf(points)
  for (const cut of [1, 2, 3]) {
    const parts = [points.slice(cut), points.slice(0, cut)].flatMap(windowsOf)
    expect(mergeSummaries(parts).metrics).toEqual(whole.metrics)
  }
  expect(mergeSummaries([...windowsOf(points.slice(1)), whole]).metrics).toEqual(whole.metrics)
})

test.each(['sent_total', 'commits'])('%s is bridged over windows and gaps, and survives a reset', (name) => {
  const readings = [
    [10, 100],
    [70, 160],
    [190, 280],
    [250, 5],
    [1000, 900],
  ]
  expect(rises(readings.map(([second, value]) => sample(second, name, value)))).toEqual([
    [],
    [[60, 60]],
    [[120, 120]],
    [[5, 60]],
    [],
  ])
})

test('a gauge gives its mean, and a window may be given twice', () => {
  const windows = windowsOf([sample(0, 'a_total', 1), sample(60, 'a_total', 4), sample(60, 'b', 1), sample(70, 'b', 2)])
  const increments = new Increments(() => false)
  const [, once, twice] = [...windows, windows[1]].map((window) => increments.next(window))
  expect(once).toMatchObject([
    { type: 'counter', value: 3 },
    { type: 'gauge', value: 1.5 },
  ])
  expect(twice).toEqual(once)
})

test('a delta covers its own interval where that is longer than a window', () => {
  const delta = { ...sample(130, 'sent', 12), kind: 'delta' as const, startUs: (START_S + 10) * 1e6 }
  expect(rises([delta])).toEqual([[[12, 120]]])
})

test('a Prometheus pair counts once, with offset scrapes and a replica that joins and one that leaves', () => {
  const scrapes = (replica: string, from: number, to: number) =>
    Array.from({ length: (to - from) / 15 }, (_, n) =>
      sample(from + n * 15, 'sent_total', 1000 + (from + n * 15) * 2, { prometheus_replica: replica }),
    )
  const records = [...scrapes('a', 0, 150), ...scrapes('b', 82, 247)]
  expect(new Set(records.map(partitionKey)).size).toBe(1)
  expect(valuesOf(records).map((all) => all.map(({ value, seconds, row }) => [value / seconds, row.labels]))).toEqual(
    Array(4).fill([[2, '']]),
  )
})

test("a Prometheus histogram's parts become one series", () => {
  const scrape = (second: number, n: number) => [
    sample(second, 'wait_seconds_sum', 7 * n, { route: 'a' }),
    sample(second, 'wait_seconds_count', 10 * n, { route: 'a' }),
    ...Object.entries({ 0.1: 0, 0.5: 0, 1: 9, '+Inf': 10 }).map(([le, total]) =>
      sample(second, 'wait_seconds_bucket', total * n, { le, route: 'a' }),
    ),
  ]
  const records = [...scrape(30, 1), ...scrape(60, 2), ...scrape(90, 3)]
  expect(new Set(records.map(partitionKey)).size).toBe(1)
  const buckets = [
    { le: 0.5, count: 0 },
    { le: 1, count: 18 },
    { le: Number.POSITIVE_INFINITY, count: 2 },
  ]
  expect(valuesOf(records)[1]).toMatchObject([
    {
      name: 'wait_seconds',
      type: 'histogram',
      row: { labels: 'route="a"' },
      value: 14,
      count: 20,
      seconds: 60,
      buckets,
    },
  ])
})

class Reader extends MetricReader {
  async onForceFlush() {}
  async onShutdown() {}
}

test.each([
  [AggregationType.EXPLICIT_BUCKET_HISTOGRAM, ProtobufMetricsSerializer, 750, 1000],
  [AggregationType.EXPLICIT_BUCKET_HISTOGRAM, JsonMetricsSerializer, 750, 1000],
  [AggregationType.EXPONENTIAL_HISTOGRAM, ProtobufMetricsSerializer, 2 ** 9.75, 1024],
  [AggregationType.EXPONENTIAL_HISTOGRAM, JsonMetricsSerializer, 2 ** 9.75, 1024],
])("the SDK's histogram keeps its buckets %#", async (type, serializer, lower, upper) => {
  const reader = new Reader()
  const provider = new MeterProvider({ readers: [reader], views: [{ instrumentName: '*', aggregation: { type } }] })
  const histogram = provider.getMeter('m').createHistogram('wait')
  const records = []
  for (const [minute, values] of [
    [0.3, 0.3],
    [900, 901, 902],
  ].entries()) {
    for (const value of values) histogram.record(value)
    const [record] = decodeOtlp(
      'metrics',
      serializer.serializeRequest((await reader.collect()).resourceMetrics),
    ).records
    records.push({ ...record, timeUs: (START_S + 60 * minute) * 1e6 })
  }
  const buckets = [
    { le: lower, count: 0 },
    { le: upper, count: 3 },
    { le: Number.POSITIVE_INFINITY, count: 0 },
  ]
  expect(valuesOf(records)[1]).toMatchObject([{ count: 3, buckets }])
})

test("labels give the namespace and cluster, but Envoy's cluster is a label, as are the names of objects", () => {
  const { metrics } = windowsOf([
    sample(0, 'cpu', 1, { namespace: 'a', cluster: 'eu', container: 'cart' }),
    sample(0, 'cpu', 1, { namespace: 'b', cluster: 'eu', container: 'cart' }),
    sample(0, 'envoy_cluster_up', 1, { namespace: 'c', cluster: 'stock' }),
  ])[0]
  expect(metrics.map(({ namespace, cluster, labels }) => [namespace, cluster, labels])).toEqual([
    ['a', 'eu', 'container="cart"'],
    ['b', 'eu', 'container="cart"'],
    ['c', '', 'cluster="stock"'],
  ])
})
