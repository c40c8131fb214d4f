import { z } from 'zod'
import { Name } from './avro.js'

export const DEFAULT_ENVIRONMENT = 'default'

/** Who sent a record. What is not known is ''. A node's or host's own telemetry has a node and no service. */
export const Resource = z.object({
  environment: z.string().min(1),
  service: z.string(),
  /** The pod, or another name for one running copy of the service. */
  instance: z.string(),
  node: z.string(),
  version: z.string(),
  namespace: z.string(),
  cluster: z.string(),
  team: z.string(),
})
export type Resource = z.infer<typeof Resource>

// Whole microseconds since the epoch fit a JavaScript number and Avro's long; nanoseconds fit neither.
const origin = { timeUs: z.int().positive(), resource: Resource }

export const SpanKind = z.enum(['unknown', 'internal', 'server', 'client', 'producer', 'consumer'])

export const MAX_WEIGHT = 2 ** 20

/** What a span's attributes, events and trace state add. What is not known is '' or 0. */
export const SpanDetail = z.object({
  /** The HTTP code, or a gRPC code's HTTP equivalent, of a span that failed or was answered with a 4xx. */
  status: z.int().min(0).max(999),
  /** Such a span's "ExceptionType: message", or else its status message. */
  error: z.string(),
  /** How many spans this one stands for, given its sampling rate. */
  weight: z.number().min(1).max(MAX_WEIGHT),
  /** The host that a client dialled, without the port. */
  address: z.string(),
  /** The database or messaging product that a client called. */
  system: z.string(),
  /** A database statement without its literals. */
  statement: z.string(),
  /** The queue or topic of a producer or consumer. */
  queue: z.string(),
  /** Set on a span that was made from a line of an access log. Its trace is in no trace store. */
  fromLog: z.boolean().optional(),
})
export type SpanDetail = z.infer<typeof SpanDetail>

export const NO_DETAIL: SpanDetail = {
  status: 0,
  error: '',
  weight: 1,
  address: '',
  system: '',
  statement: '',
  queue: '',
}

/** A span's `timeUs` is its end, which is when it can first be known. */
export const SpanRecord = z.object({
  signal: z.literal('span'),
  ...origin,
  durationUs: z.int().nonnegative(),
  traceId: z.string().min(1),
  spanId: z.string().min(1),
  /** '' for a root. */
  parentSpanId: z.string(),
  operation: z.string(),
  kind: SpanKind,
  /** False for a 4xx and its gRPC equivalents, which are the caller's doing. */
  failed: z.boolean(),
  /** What a client span called (a service, database or host), where its attributes say so. */
  peer: z.string(),
  detail: SpanDetail.optional(),
  /** The spans that sent the messages that a consumer handled. */
  links: z.array(z.object({ traceId: z.string(), spanId: z.string() })).optional(),
})
export type SpanRecord = z.infer<typeof SpanRecord>

/** All that a span says but its sender, ids and times. Many spans share one. */
export const SpanSite = SpanRecord.pick({
  operation: true,
  kind: true,
  failed: true,
  peer: true,
  detail: true,
}).extend({
  /** True for the copy of a consumer's span that is put in its producer's trace, as the producer's child. */
  linked: z.boolean().optional(),
})
export type SpanSite = z.infer<typeof SpanSite>

export const LogRecord = z.object({
  signal: z.literal('log'),
  ...origin,
  /** OpenTelemetry's severity number: 13 and up warns, 17 and up is an error, 0 is not stated. */
  severity: z.int().min(0).max(24),
  text: z.string(),
  traceId: z.string(),
  spanId: z.string(),
})
export type LogRecord = z.infer<typeof LogRecord>

export const MetricKind = z.enum(['gauge', 'delta', 'cumulative'])

/** `counts[i]` values were above `bounds[i - 1]` and at most `bounds[i]`. The last count has no upper bound. */
export const Buckets = z.object({ bounds: z.array(z.number()), counts: z.array(z.number()) })
export type Buckets = z.infer<typeof Buckets>

export const MetricRecord = z.object({
  signal: z.literal('metric'),
  ...origin,
  name: z.string().min(1),
  unit: Name,
  /** The data point's attributes in one canonical spelling, which tells series of one name apart; '' for none. */
  labels: Name,
  kind: MetricKind,
  /** For a histogram, the sum of what it observed. */
  value: z.number(),
  /** For a histogram, how many values it observed; otherwise null. */
  observations: z.number().nullable(),
  buckets: Buckets.optional(),
  /** When the interval that a delta covers began. */
  startUs: z.int().optional(),
})
export type MetricRecord = z.infer<typeof MetricRecord>

export const EventKind = z.enum(['change', 'deploy', 'restart', 'oom', 'alert', 'scale', 'rollback'])

/** Something that was done to, or said about, a component. */
export const EventRecord = z.object({ signal: z.literal('event'), ...origin, kind: EventKind, text: z.string() })
export type EventRecord = z.infer<typeof EventRecord>

/** A declared dependency, as in a topology file: the resource's service calls `callee`. */
export const DependencyRecord = z.object({ signal: z.literal('dependency'), ...origin, callee: z.string().min(1) })
export type DependencyRecord = z.infer<typeof DependencyRecord>

export const TelemetryRecord = z.discriminatedUnion('signal', [
  SpanRecord,
  LogRecord,
  MetricRecord,
  EventRecord,
  DependencyRecord,
])
export type TelemetryRecord = z.infer<typeof TelemetryRecord>
