import { entry } from '../../analysis/collections.js'
import { compareText } from '../../analysis/summaries/merge.js'
import type { SpanRecord } from '../../schemas/telemetry.js'
import type { TemplatedLog } from './log-rows.js'

export interface SpanNode {
  span: SpanRecord
  parent: SpanNode | undefined
  /** In the order that they began. */
  children: SpanNode[]
  /** In the order that they were written. */
  logs: TemplatedLog[]
}

export interface TraceTree {
  nodes: Map<string, SpanNode>
  hasLogs: boolean
}

export const startUs = ({ timeUs, durationUs }: SpanRecord): number => timeUs - durationUs

/** Links spans to their parents and their log lines. A span that arrives twice is kept once. */
export function traceTrees(spans: Iterable<SpanRecord>, logs: Iterable<TemplatedLog>): TraceTree[] {
  const traces = new Map<string, TraceTree>()
  for (const span of spans) {
    const { nodes } = entry(traces, span.traceId, () => ({ nodes: new Map<string, SpanNode>(), hasLogs: false }))
    const twin = nodes.get(span.spanId)?.span
    if (twin && (twin.timeUs - span.timeUs || twin.durationUs - span.durationUs) <= 0) continue
    nodes.set(span.spanId, { span, parent: undefined, children: [], logs: [] })
  }
  for (const log of logs) {
    const trace = traces.get(log.traceId)
    if (!trace) continue
    trace.hasLogs = true
    trace.nodes.get(log.spanId)?.logs.push(log)
  }
  for (const { nodes } of traces.values()) {
    for (const node of nodes.values()) {
      node.parent = node.span.parentSpanId === node.span.spanId ? undefined : nodes.get(node.span.parentSpanId)
      node.parent?.children.push(node)
    }
    for (const { children, logs } of nodes.values()) {
      if (children.length > 1) {
        children.sort((a, b) => startUs(a.span) - startUs(b.span) || compareText(a.span.spanId, b.span.spanId))
      }
      if (logs.length > 1) logs.sort((a, b) => a.timeUs - b.timeUs || compareText(a.template, b.template))
    }
  }
  return [...traces.values()]
}

/** The span's duration, less the time covered by any of its children. */
export function selfTimeUs({ span, children }: SpanNode): number {
  let coveredUs = 0
  let reachedUs = Number.NEGATIVE_INFINITY
  // Children are not clipped to their parent: another machine's clock may be offset, but its durations are right.
  for (const child of children) {
    coveredUs += Math.max(0, child.span.timeUs - Math.max(reachedUs, startUs(child.span)))
    reachedUs = Math.max(reachedUs, child.span.timeUs)
  }
  return Math.max(0, span.durationUs - coveredUs)
}
