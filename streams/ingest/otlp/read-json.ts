import { z } from 'zod'
import { compactBuckets, exponentialBuckets } from '../../../analysis/summaries/buckets.js'
import { firstIssue } from '../../../schemas/errors.js'
import { isObject } from '../../../schemas/json.js'
import { NO_ATTRIBUTES } from '../meaning/attributes.js'
import { EXCEPTION_ATTRIBUTES, MAX_LINKS } from '../meaning/spans.js'
import { type ItemSink, metricKindOf, type OtlpSignal } from './items.js'
import { JsonLog, JsonMetric, JsonPoint, JsonResource, JsonSpan, listOf } from './json-schema.js'

const NAMES = {
  traces: { resources: 'resourceSpans', scopes: 'scopeSpans', items: 'spans' },
  metrics: { resources: 'resourceMetrics', scopes: 'scopeMetrics', items: 'metrics' },
  logs: { resources: 'resourceLogs', scopes: 'scopeLogs', items: 'logRecords' },
} as const
const TYPES = ['gauge', 'sum', 'histogram', 'exponentialHistogram', 'summary'] as const
const Objects = listOf(z.record(z.string(), z.unknown()))
const Items = listOf(z.unknown())

export function signalsOfJson(document: Record<string, unknown>): OtlpSignal[] {
  return (['traces', 'metrics', 'logs'] as const).filter((signal) => NAMES[signal].resources in document)
}

/** A fault in the layers around the items spoils the whole payload. */
function layer<Schema extends z.ZodType>(
  schema: Schema,
  parent: Record<string, unknown>,
  key: string,
): z.output<Schema> {
  const result = schema.safeParse(parent[key])
  if (!result.success) throw new Error(`${key}: ${firstIssue(result.error)}`)
  return result.data
}

/** A fault in an item costs only that item. */
function item<Schema extends z.ZodType>(schema: Schema, value: unknown, sink: ItemSink): z.output<Schema> | undefined {
  const result = schema.safeParse(value)
  if (!result.success) sink.reject(firstIssue(result.error))
  return result.data
}

function readSpan(value: unknown, sink: ItemSink): void {
  const span = item(JsonSpan, value, sink)
  if (!span) return
  const thrown = span.events.findLast(({ attributes }) => EXCEPTION_ATTRIBUTES.some((key) => attributes.has(key)))
  sink.span({
    ...span,
    startUs: span.startTimeUnixNano,
    endUs: span.endTimeUnixNano,
    status: span.status?.code ?? 0,
    statusMessage: span.status?.message ?? '',
    exception: thrown?.attributes,
    links: span.links.slice(0, MAX_LINKS),
  })
}

function readLog(value: unknown, sink: ItemSink): void {
  const log = item(JsonLog, value, sink)
  if (log)
    sink.log({ ...log, timeUs: log.timeUnixNano, observedUs: log.observedTimeUnixNano, severity: log.severityNumber })
}

function readMetric(value: unknown, sink: ItemSink): void {
  const metric = item(JsonMetric, value, sink)
  const type = TYPES.find((name) => metric?.[name])
  const data = type && metric?.[type]
  if (!data) return
  const shape = {
    name: metric.name,
    unit: metric.unit,
    kind: metricKindOf(type, data.aggregationTemporality, data.isMonotonic ?? false),
  }
  const single = type === 'gauge' || type === 'sum'
  for (const raw of data.dataPoints) {
    const point = item(JsonPoint, raw, sink)
    if (!point) continue
    const { scale, zeroCount, positive } = point
    const exponential = { scale: scale ?? 0, zeroCount: zeroCount ?? 0, offset: positive?.offset ?? 0 }
    sink.point(shape, {
      startUs: point.startTimeUnixNano,
      timeUs: point.timeUnixNano,
      value: single ? (point.asDouble ?? point.asInt ?? Number.NaN) : (point.sum ?? 0),
      count: single ? null : (point.count ?? 0),
      buckets:
        type === 'exponentialHistogram'
          ? exponentialBuckets({ ...exponential, counts: positive?.bucketCounts ?? [] })
          : compactBuckets({ bounds: point.explicitBounds, counts: point.bucketCounts }),
      flags: point.flags ?? 0,
      attributes: point.attributes,
    })
  }
}

export function readJson(signal: OtlpSignal, document: unknown, sink: ItemSink): void {
  const names = NAMES[signal]
  const read = { traces: readSpan, metrics: readMetric, logs: readLog }[signal]
  if (!isObject(document)) throw new Error('expected a JSON object')
  if (!(names.resources in document) && Object.keys(document).length) throw new Error(`it has no ${names.resources}`)
  for (const resource of layer(Objects, document, names.resources)) {
    sink.resource(layer(JsonResource, resource, 'resource')?.attributes ?? NO_ATTRIBUTES)
    for (const scope of layer(Objects, resource, names.scopes)) {
      for (const value of layer(Items, scope, names.items)) read(value, sink)
    }
  }
}
