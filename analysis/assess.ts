import { type Scan, scan } from './deviations/scan.js'
import { CallGraph } from './ranking/call-graph.js'
import { rank } from './ranking/rank.js'
import type { Suspect } from './ranking/suspect.js'
import type { Timeline } from './series/timeline.js'

export interface Assessment {
  scan: Scan
  graph: CallGraph
  /** The likeliest cause first. */
  suspects: Suspect[]
}

/** What changed from `fromMs` to the timeline's end, and who is behind it. The sentinel and the agents share it. */
export function assess(timeline: Timeline, knownGood: Timeline, fromMs: number): Assessment {
  const found = scan(timeline, knownGood, fromMs)
  const graph = new CallGraph([...knownGood.windows, ...timeline.windows])
  return { scan: found, graph, suspects: rank(found, graph) }
}
