import { countOf } from '../../analysis/summaries/sketch.js'
import { resourceOf } from '../../schemas/resource.js'
import type { WindowSummary } from '../../schemas/summary.js'
import type { LogRecord, MetricRecord, SpanRecord, TelemetryRecord } from '../../schemas/telemetry.js'

export const START_MS = Date.UTC(2024, 0, 1)
export const WINDOW_MS = 10_000

const resource = (service: string) => resourceOf({ service, instance: `${service}-1` })

export function logAt(timeMs: number, text = 'served a request'): LogRecord {
  return {
    signal: 'log',
    timeUs: timeMs * 1000,
    resource: resource('front'),
    severity: 9,
    text,
    traceId: '',
    spanId: '',
  }
}

export function gaugeAt(timeMs: number, name = 'queue.depth'): MetricRecord {
  const reading = { unit: '', labels: '', kind: 'gauge', value: 1, observations: null } as const
  return { signal: 'metric', timeUs: timeMs * 1000, resource: resource('back'), name, ...reading }
}

/** A request from front to back: three spans, a log line and a reading. */
function request(timeMs: number): TelemetryRecord[] {
  const traceId = timeMs.toString(16).padStart(32, '0')
  const spanId = (depth: number) => (depth < 1 ? '' : String(depth).padStart(16, '0'))
  const span = (depth: number, service: string, kind: SpanRecord['kind']): SpanRecord => ({
    signal: 'span',
    timeUs: (timeMs + 10 - depth) * 1000,
    resource: resource(service),
    durationUs: (10 - 2 * depth) * 1000,
    traceId,
    spanId: spanId(depth),
    parentSpanId: spanId(depth - 1),
    operation: 'get',
    kind,
    failed: false,
    peer: '',
  })
  return [
    gaugeAt(timeMs),
    { ...logAt(timeMs), traceId },
    span(3, 'back', 'server'),
    span(2, 'front', 'client'),
    span(1, 'front', 'server'),
  ]
}

/** Ten requests a second, in time order. */
export function traffic(fromSecond: number, toSecond: number): TelemetryRecord[] {
  const startsMs = Array.from(
    { length: (toSecond - fromSecond) * 10 },
    (_, n) => START_MS + fromSecond * 1000 + n * 100,
  )
  return startsMs.flatMap(request)
}

export function counts(summary: WindowSummary) {
  const sum = (numbers: number[]) => numbers.reduce((a, b) => a + b, 0)
  return {
    second: (summary.startMs - START_MS) / 1000,
    operations: sum(summary.operations.map((row) => countOf(row.duration))),
    linkedCalls: sum(summary.calls.map((row) => countOf(row.wire))),
    logs: sum(summary.logs.map((row) => row.count)),
    points: sum(summary.metrics.map((row) => row.points)),
    late: summary.lateRecords,
  }
}

/** The counts of `traffic(0, seconds)`. */
export function exactCounts(seconds: number): ReturnType<typeof counts>[] {
  const each = { operations: 200, linkedCalls: 100, logs: 100, points: 100, late: 0 }
  return Array.from({ length: seconds / 10 }, (_, window) => ({ second: window * 10, ...each }))
}
