import type { Buckets, MetricRecord } from '../../../schemas/telemetry.js'
import type { Attributes } from '../meaning/attributes.js'

export type OtlpSignal = 'traces' | 'metrics' | 'logs'

// What the protobuf and JSON readers both produce. Ids are lower-case hex, and a time of 0 is unset.

export interface SpanItem {
  traceId: string
  spanId: string
  parentSpanId: string
  name: string
  kind: number
  startUs: number
  endUs: number
  status: number
  statusMessage: string
  traceState: string
  /** The attributes of its last event that describes an exception. */
  exception: Attributes | undefined
  links: { traceId: string; spanId: string }[]
  attributes: Attributes
}

export interface LogItem {
  timeUs: number
  observedUs: number
  severity: number
  severityText: string
  eventName: string
  body: unknown
  traceId: string
  spanId: string
  attributes: Attributes
}

export interface MetricShape {
  name: string
  unit: string
  kind: MetricRecord['kind']
}

export interface PointItem {
  startUs: number
  timeUs: number
  /** NaN when the point has none. */
  value: number
  count: number | null
  buckets: Buckets | undefined
  flags: number
  attributes: Attributes
}

export interface ItemSink {
  /** Whose items follow. */
  resource(attributes: Attributes): void
  span(item: SpanItem): void
  log(item: LogItem): void
  point(metric: MetricShape, item: PointItem): void
  reject(reason: string): void
}

export const STATUS_OK = 1
export const STATUS_ERROR = 2
export const DELTA = 1
export const CUMULATIVE = 2
/** The most spans, lines or points in one request or Kafka message. Two bytes can stand for one, so bytes are no bound. */
export const MAX_RECORDS = 200_000
/** Values nested deeper than this are refused. */
export const MAX_DEPTH = 32

export type MetricType = 'gauge' | 'sum' | 'histogram' | 'exponentialHistogram' | 'summary'

/** A cumulative sum that may fall, such as a queue's length, is a level and so a gauge. */
export function metricKindOf(type: MetricType, temporality: number, monotonic: boolean): MetricRecord['kind'] {
  if (temporality === DELTA) return 'delta'
  return type === 'gauge' || (type === 'sum' && !monotonic) ? 'gauge' : 'cumulative'
}

/** Attributes of Faultline's own, for what a record holds and OTLP's fields cannot. */
export const OWN = {
  /** On a resource: these are records already, so nothing is to be inferred from them again. */
  exact: 'faultline.exact',
  traceId: 'faultline.trace_id',
  spanId: 'faultline.span_id',
  parentSpanId: 'faultline.parent_span_id',
  durationUs: 'faultline.duration_us',
  detail: 'faultline.detail',
  links: 'faultline.links',
  labels: 'faultline.labels',
  buckets: 'faultline.buckets',
  observations: 'faultline.observations',
  /** The prefix of an event's name; its kind follows. */
  event: 'faultline.',
  dependency: 'faultline.dependency',
} as const

export const RESOURCE_KEYS = {
  environment: 'deployment.environment.name',
  service: 'service.name',
  instance: 'service.instance.id',
  node: 'k8s.node.name',
  version: 'service.version',
  namespace: 'k8s.namespace.name',
  cluster: 'k8s.cluster.name',
  team: 'team',
} as const
