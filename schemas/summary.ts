import { z } from 'zod'
import { Name } from './avro.js'
import { ClusterReport } from './cluster-report.js'
import { columnCodec } from './columns.js'
import { Buckets, EventKind, MetricKind, SpanKind } from './telemetry.js'

/** Durations counted in bins of equal ratio. It holds integers only, so sums do not depend on their order. */
export const Sketch = z.object({ totalUs: z.int(), firstBin: z.int(), counts: z.array(z.int()) })
export type Sketch = z.infer<typeof Sketch>

const owner = { service: Name, namespace: Name, cluster: Name }
const entity = { ...owner, instance: Name }

/** Where a copy of a service ran, and which version it was. */
export const PlacementRow = z.object({
  ...entity,
  node: Name,
  version: Name,
  team: Name,
  /** True if its telemetry stated no environment, and was joined to this one. */
  joined: z.boolean().optional(),
})
export type PlacementRow = z.infer<typeof PlacementRow>

const CounterReading = z.object({
  timeUs: z.int(),
  value: z.number(),
  observations: z.number(),
  buckets: Buckets.optional(),
})
export type CounterReading = z.infer<typeof CounterReading>

/** One full series. All its points normally reach one summarizer. */
export const MetricRow = z.object({
  ...entity,
  node: Name,
  name: Name,
  unit: Name,
  labels: Name,
  kind: MetricKind,
  histogram: z.boolean(),
  points: z.int(),
  /** The sum of the points; for a cumulative series, its rise from the first point to the last. */
  value: z.number(),
  observations: z.number(),
  buckets: Buckets.optional(),
  firstUs: z.int(),
  /**
   * The points that `Increments` needs to join windows: a cumulative series' first and last (once, if it has one point),
   * the last of a gauge that has several, and the start and end of a delta that states its start.
   */
  ends: z.array(CounterReading),
})
export type MetricRow = z.infer<typeof MetricRow>

/** The spans of a row that failed, or were answered with a 4xx, in the same way. */
export const Failure = z.object({
  /** The HTTP code, a gRPC code's HTTP equivalent, or 0. */
  status: z.int(),
  /** '' where the spans gave no message. */
  template: Name,
  sample: z.string(),
  count: z.int(),
  traceId: z.string(),
})
export type Failure = z.infer<typeof Failure>

const timing = {
  /** Set where the requests were read from an access log. They have no example traces. */
  fromLog: z.boolean().optional(),
  /** A 4xx is not counted. */
  errors: z.int(),
  /** At most `MAX_FAILURES`, so their counts may not add up to all of the failures. */
  failures: z.array(Failure),
  /** How many spans, and how many errors, there were before sampling. */
  weight: z.number(),
  errorWeight: z.number(),
  duration: Sketch,
  /** The slowest of them, and a failed one. */
  slowestUs: z.int(),
  slowTraceId: z.string(),
  failedTraceId: z.string(),
}

/** The spans of one operation, leaving out those that only wait for another service. */
export const OperationRow = z.object({
  ...entity,
  operation: Name,
  /** Whether its spans began their traces, which makes it user-facing. */
  root: z.boolean(),
  kind: SpanKind,
  /** The queue or topic of a producer or consumer. */
  queue: Name,
  ...timing,
  /** The time not spent in child spans. */
  self: Sketch,
})
export type OperationRow = z.infer<typeof OperationRow>

/** Calls from one service to another. A declared dependency has a row with no calls in it. */
export const CallRow = z.object({
  ...entity,
  callee: Name,
  calleeInstance: Name,
  /** Known only where the callee reported a span. */
  calleeNamespace: Name,
  /** The host that the caller dialled, without the port. */
  address: Name,
  /** The callee's database or messaging product. */
  system: Name,
  /** The name of the caller's span, only where `system` is set. */
  operation: Name,
  /** From a producer to a consumer. The timing is then that of the consumer's spans, which nobody waited for. */
  async: z.boolean(),
  ...timing,
  /** The database statement of the slowest call, without its literals. */
  statement: Name,
  /** Calls for which the callee reported no span. */
  unanswered: z.int(),
  /** The caller's span minus the callee's, for calls that have both. */
  wire: Sketch,
})
export type CallRow = z.infer<typeof CallRow>

/** A node's own lines have no service. A request's routine lines have no instance or node. */
export const LogRow = z.object({
  ...entity,
  node: Name,
  template: Name,
  severity: z.int(),
  count: z.int(),
  /** The earliest of the lines. */
  firstUs: z.int(),
  sample: z.string(),
  traceId: z.string(),
})
export type LogRow = z.infer<typeof LogRow>

/** How often, within the spans of an operation, one call or log line came next after another. */
export const SequenceRow = z.object({
  ...owner,
  operation: Name,
  of: z.enum(['calls', 'logs']),
  /** '' is the start of the span. */
  after: Name,
  /** '' is the end of the span. */
  next: Name,
  count: z.int(),
  traceId: z.string(),
})
export type SequenceRow = z.infer<typeof SequenceRow>

export const EventRow = z.object({ ...entity, node: Name, kind: EventKind, text: z.string(), timeUs: z.int() })
export type EventRow = z.infer<typeof EventRow>

export const SummaryRows = z.object({
  placements: z.array(PlacementRow),
  metrics: z.array(MetricRow),
  operations: z.array(OperationRow),
  calls: z.array(CallRow),
  logs: z.array(LogRow),
  sequences: z.array(SequenceRow),
  events: z.array(EventRow),
})
export type SummaryRows = z.infer<typeof SummaryRows>

/** One request, kept so that the tools can show a trace where there is no trace store. */
export const ExampleTrace = z.object({
  traceId: z.string(),
  failed: z.boolean(),
  /** The service in which it failed first, or else the one in which it began. */
  subject: z.string(),
  durationUs: z.int(),
  /** Of a large trace, only the failed spans and the longest. */
  spans: z.array(
    z.object({
      /** An index into these spans, or -1 for the root. */
      parent: z.int(),
      service: Name,
      namespace: Name,
      instance: Name,
      operation: Name,
      peer: z.string(),
      endUs: z.int(),
      durationUs: z.int(),
      selfUs: z.int(),
      failed: z.boolean(),
      status: z.int(),
      error: z.string(),
      statement: Name,
    }),
  ),
})
export type ExampleTrace = z.infer<typeof ExampleTrace>

/** A sender whose records are missing from the summaries. */
export const LateSender = z.object({
  service: Name,
  namespace: Name,
  records: z.int(),
  /** They came after their window had closed, were dated in the future, or were over a limit. */
  reason: z.enum(['late', 'future', 'dropped']),
  /** The furthest that a record's time was behind or ahead of the others', as a positive number; 0 for 'dropped'. */
  offsetMs: z.int(),
})
export type LateSender = z.infer<typeof LateSender>

/** All three signals of one environment over one window of event time, or a part of that. */
export const WindowSummary = z.object({
  environment: z.string(),
  startMs: z.int(),
  endMs: z.int(),
  /** Records that arrived while this window was open, but after their own had closed. */
  lateRecords: z.int(),
  /** Records and rows left out because a limit was reached. */
  droppedRecords: z.int(),
  lateSenders: z.array(LateSender),
  ...SummaryRows.shape,
  cluster: ClusterReport.optional(),
  traces: z.array(ExampleTrace).optional(),
})
export type WindowSummary = z.infer<typeof WindowSummary>

/** Version 1 knew no sampling rates, so each of its spans stands for one. */
export function upgradeSummary(summary: WindowSummary): WindowSummary {
  for (const row of [...summary.operations, ...summary.calls]) {
    row.weight = row.duration.counts.reduce((sum, count) => sum + count, 0)
    row.errorWeight = row.errors
  }
  return summary
}

export const summaryCodec = columnCodec('WindowSummary', 2, WindowSummary, { earlier: { 1: upgradeSummary } })
