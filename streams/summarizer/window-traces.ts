import { entry } from '../../analysis/collections.js'
import type { LineTable, TracedLine } from '../spans/line-table.js'
import { ROW_WORDS, type SpanTable, TRACE } from '../spans/span-table.js'
import { TraceIndex } from '../spans/trace-index.js'
import { SpanNode, type TraceTree, traceTree } from './trace-tree.js'

export interface Traced {
  readonly spans: SpanTable
  readonly logs: { traced: LineTable }
}

export interface Bounds {
  /** What ended before this completes no trace. */
  linkFromUs: number
  fromUs: number
  untilUs: number
}

function relatedSpans(index: TraceIndex, related: readonly Traced[], { linkFromUs }: Bounds): Map<number, SpanNode[]> {
  const byTrace = new Map<number, SpanNode[]>()
  for (const { spans } of related) {
    for (let row = 0; row < spans.length; row++) {
      const trace = spans.endUs(row) >= linkFromUs ? index.find(spans.words, row * ROW_WORDS + TRACE) : -1
      if (trace >= 0) entry(byTrace, trace, () => []).push(new SpanNode(spans, row))
    }
  }
  return byTrace
}

function linesOf(index: TraceIndex, windows: readonly Traced[], bounds: Bounds): Map<number, TracedLine[]> {
  const byTrace = new Map<number, TracedLine[]>()
  for (const { traced } of windows.map(({ logs }) => logs)) {
    for (let row = 0; row < traced.length; row++) {
      const trace = traced.timeUs(row) >= bounds.linkFromUs ? index.find(traced.words, traced.traceAt(row)) : -1
      if (trace >= 0) entry(byTrace, trace, () => []).push(traced.line(row))
    }
  }
  return byTrace
}

/** Each trace that has a span in the window, completed from the related windows. Only one is held as objects at a time. */
export function* tracesOf(window: Traced, related: readonly Traced[], bounds: Bounds): Generator<TraceTree> {
  const { spans } = window
  const index = new TraceIndex(spans.length)
  // The rows of each trace form a linked list.
  const firstRows = new Int32Array(spans.length).fill(-1)
  const nextRows = new Int32Array(spans.length)
  for (let row = spans.length - 1; row >= 0; row--) {
    if (spans.endUs(row) > bounds.untilUs) continue
    const trace = index.add(spans.words, row * ROW_WORDS + TRACE)
    nextRows[row] = firstRows[trace] ?? -1
    firstRows[trace] = row
  }
  if (index.size === 0) return
  const before = relatedSpans(index, related, bounds)
  const lines = linesOf(index, [...related, window], bounds)
  for (let trace = 0; trace < index.size; trace++) {
    const firstRow = firstRows[trace] ?? -1
    const nodes = before.get(trace) ?? []
    for (let row = firstRow; row >= 0; row = nextRows[row] ?? -1) nodes.push(new SpanNode(spans, row))
    yield traceTree(spans.traceId(firstRow), nodes, lines.get(trace))
  }
}
