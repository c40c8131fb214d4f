import { type Scan, type ScanOptions, scan } from './deviations/scan.js'
import { CallGraph } from './ranking/call-graph.js'
import { Layout } from './ranking/layout.js'
import { rank } from './ranking/rank.js'
import type { Suspect } from './ranking/suspect.js'
import type { Timeline } from './series/timeline.js'

export interface Assessment {
  scan: Scan
  graph: CallGraph
  layout: Layout
  /** The likeliest cause first. */
  suspects: Suspect[]
}

/** What changed from `fromMs` to the timeline's end, and who is behind it. The sentinel and the agents share it. */
export function assess(timeline: Timeline, knownGood: Timeline, fromMs: number, options?: ScanOptions): Assessment {
  const found = scan(timeline, knownGood, fromMs, options)
  const graph = new CallGraph([...knownGood.calls, ...timeline.calls])
  const layout = new Layout(timeline.windows, fromMs)
  return { scan: found, graph, layout, suspects: rank(found, graph, layout) }
}
