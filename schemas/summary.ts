import { z } from 'zod'
import { avroCodec } from './avro.js'
import { EventKind, MetricKind } from './telemetry.js'

/** Durations counted in bins of equal ratio. It holds integers only, so sums do not depend on their order. */
export const Sketch = z.object({ totalUs: z.int(), firstBin: z.int(), counts: z.array(z.int()) })
export type Sketch = z.infer<typeof Sketch>

const entity = { service: z.string(), instance: z.string() }

/** Where a copy of a service ran, and which version it was. */
export const PlacementRow = z.object({ ...entity, node: z.string(), version: z.string() })
export type PlacementRow = z.infer<typeof PlacementRow>

const CounterReading = z.object({ timeUs: z.int(), value: z.number(), observations: z.number() })
export type CounterReading = z.infer<typeof CounterReading>

/** One full series. All its points reach one summarizer, so rows of a series are never added together. */
export const MetricRow = z.object({
  ...entity,
  node: z.string(),
  name: z.string(),
  unit: z.string(),
  labels: z.string(),
  kind: MetricKind,
  histogram: z.boolean(),
  points: z.int(),
  /** The sum of the points; for a cumulative series, its rise from the first point to the last. */
  value: z.number(),
  observations: z.number(),
  firstUs: z.int(),
  /** A cumulative series' first and last points, which bridge the gaps between windows. */
  ends: z.array(CounterReading),
})
export type MetricRow = z.infer<typeof MetricRow>

const timing = {
  errors: z.int(),
  duration: Sketch,
  /** The slowest of them, and a failed one. */
  slowestUs: z.int(),
  slowTraceId: z.string(),
  failedTraceId: z.string(),
}

/** The spans of one operation, leaving out those that only wait for another service. */
export const OperationRow = z.object({
  ...entity,
  operation: z.string(),
  /** Whether its spans began their traces, which makes it user-facing. */
  root: z.boolean(),
  ...timing,
  /** The time not spent in child spans. */
  self: Sketch,
})
export type OperationRow = z.infer<typeof OperationRow>

/** Calls from one service to another. A declared dependency has a row with no calls in it. */
export const CallRow = z.object({
  ...entity,
  callee: z.string(),
  calleeInstance: z.string(),
  ...timing,
  /** Calls for which the callee reported no span. */
  unanswered: z.int(),
  /** The caller's span minus the callee's, for calls that have both. */
  wire: Sketch,
})
export type CallRow = z.infer<typeof CallRow>

/** Calls from `via` to `callee` that were made while `via` served `origin`. */
export const PathRow = z.object({ origin: z.string(), via: z.string(), callee: z.string(), ...timing })
export type PathRow = z.infer<typeof PathRow>

export const LogRow = z.object({
  ...entity,
  template: z.string(),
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
  service: z.string(),
  operation: z.string(),
  of: z.enum(['calls', 'logs']),
  /** '' is the start of the span. */
  after: z.string(),
  /** '' is the end of the span. */
  next: z.string(),
  count: z.int(),
  traceId: z.string(),
})
export type SequenceRow = z.infer<typeof SequenceRow>

export const EventRow = z.object({ ...entity, node: z.string(), kind: EventKind, text: z.string(), timeUs: z.int() })
export type EventRow = z.infer<typeof EventRow>

export const SummaryRows = z.object({
  placements: z.array(PlacementRow),
  metrics: z.array(MetricRow),
  operations: z.array(OperationRow),
  calls: z.array(CallRow),
  paths: z.array(PathRow),
  logs: z.array(LogRow),
  sequences: z.array(SequenceRow),
  events: z.array(EventRow),
})
export type SummaryRows = z.infer<typeof SummaryRows>

/** All three signals of one environment over one window of event time, or a part of that. */
export const WindowSummary = z.object({
  environment: z.string(),
  startMs: z.int(),
  endMs: z.int(),
  /** Records that arrived while this window was open, but after their own had closed. */
  lateRecords: z.int(),
  /** Records and rows left out because a limit was reached. */
  droppedRecords: z.int(),
  ...SummaryRows.shape,
})
export type WindowSummary = z.infer<typeof WindowSummary>

export const summaryCodec = avroCodec('WindowSummary', 1, WindowSummary)
