import { z } from 'zod'
import { isObject } from '../../../schemas/json.js'
import { MAX_DEPTH } from './items.js'

// Protobuf's JSON mapping: any field may be absent or null, 64-bit numbers may be strings, and enums may be names.

export const listOf = <Item extends z.ZodType>(item: Item) =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? [])

function plainValue(value: unknown, depth: number): unknown {
  if (depth > MAX_DEPTH) throw new Error(`a value is nested more than ${MAX_DEPTH} deep`)
  if (!isObject(value)) return undefined
  const inner = value.arrayValue ?? value.kvlistValue
  if (!isObject(inner)) {
    const number = value.intValue ?? value.doubleValue
    return (
      value.stringValue ?? value.boolValue ?? value.bytesValue ?? (number === undefined ? undefined : Number(number))
    )
  }
  const items: unknown[] = Array.isArray(inner.values) ? inner.values : []
  if (value.arrayValue) return items.map((item) => plainValue(item, depth + 1))
  return Object.fromEntries(items.filter(isObject).map((entry) => [entry.key, plainValue(entry.value, depth + 1)]))
}

const AnyValue = z
  .unknown()
  .optional()
  .transform((value) => plainValue(value, 0))
const Text = z
  .string()
  .nullish()
  .transform((text) => text ?? '')
const Attributes = listOf(z.object({ key: Text, value: AnyValue })).transform(
  (pairs) => new Map(pairs.flatMap(({ key, value }) => (value === undefined ? [] : [[key, value] as const]))),
)
const Numeric = z
  .union(
    [
      z.number(),
      z
        .string()
        .regex(/^(-?[\d.]+(e[+-]?\d+)?|NaN|-?Infinity)$/i)
        .transform(Number),
    ],
    'expected a number',
  )
  .nullish()
const TimeUs = z
  .union([z.string().regex(/^\d{1,20}$/), z.number().nonnegative()], 'expected nanoseconds since 1970')
  .nullish()
  .transform((ns) => (typeof ns === 'string' ? Number(ns.slice(0, -3)) : Math.round((ns ?? 0) / 1000)))

// OTLP asks for hex. Stock protobuf libraries write base64, whose padding tells it apart.
const Id = z
  .string()
  .regex(/^([0-9a-f]{0,32}|[\w+/-]{11}=|[\w+/-]{22}==)$/i, 'expected an id in hex')
  .nullish()
  .transform((id) => (id?.endsWith('=') ? Buffer.from(id, 'base64').toString('hex') : (id ?? '').toLowerCase()))

const enumOf = (prefix: string, names: string[]) =>
  z
    .union([z.int(), z.string()])
    .nullish()
    .transform((value) =>
      typeof value === 'string' ? Number(value) || names.indexOf(value.replace(prefix, '')) + 1 : (value ?? 0),
    )

const SEVERITIES = ['TRACE', 'DEBUG', 'INFO', 'WARN', 'ERROR', 'FATAL'].flatMap((name) =>
  ['', 2, 3, 4].map((step) => name + step),
)

export const JsonResource = z.object({ attributes: Attributes }).nullish()

export const JsonSpan = z.object({
  traceId: Id,
  spanId: Id,
  parentSpanId: Id,
  name: Text,
  kind: enumOf('SPAN_KIND_', ['INTERNAL', 'SERVER', 'CLIENT', 'PRODUCER', 'CONSUMER']),
  startTimeUnixNano: TimeUs,
  endTimeUnixNano: TimeUs,
  status: z.object({ code: enumOf('STATUS_CODE_', ['OK', 'ERROR']), message: Text }).nullish(),
  traceState: Text,
  events: listOf(z.object({ attributes: Attributes })),
  links: listOf(z.object({ traceId: Id, spanId: Id })),
  attributes: Attributes,
})

export const JsonLog = z.object({
  timeUnixNano: TimeUs,
  observedTimeUnixNano: TimeUs,
  severityNumber: enumOf('SEVERITY_NUMBER_', SEVERITIES),
  severityText: Text,
  eventName: Text,
  body: AnyValue,
  traceId: Id,
  spanId: Id,
  attributes: Attributes,
})

const Numbers = listOf(Numeric.transform((number) => number ?? 0))

export const JsonPoint = z.object({
  startTimeUnixNano: TimeUs,
  timeUnixNano: TimeUs,
  asDouble: Numeric,
  asInt: Numeric,
  sum: Numeric,
  count: Numeric,
  bucketCounts: Numbers,
  explicitBounds: Numbers,
  scale: Numeric,
  zeroCount: Numeric,
  positive: z.object({ offset: Numeric, bucketCounts: Numbers }).nullish(),
  flags: Numeric,
  attributes: Attributes,
})

const Points = z
  .object({
    dataPoints: listOf(z.unknown()),
    aggregationTemporality: enumOf('AGGREGATION_TEMPORALITY_', ['DELTA', 'CUMULATIVE']),
    isMonotonic: z.boolean().nullish(),
  })
  .nullish()

export const JsonMetric = z.object({
  name: Text,
  unit: Text,
  gauge: Points,
  sum: Points,
  histogram: Points,
  exponentialHistogram: Points,
  summary: Points,
})
