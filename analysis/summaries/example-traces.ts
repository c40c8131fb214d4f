import type { ExampleTrace } from '../../schemas/summary.js'
import { groupBy } from '../collections.js'

export type Candidate = Omit<ExampleTrace, 'spans'>

const MAX_FAILED = 4
const MAX_SLOW = 2

/** The same order as that in which rows choose their examples, so a kept trace is often the one that evidence names. */
export function betterFirst(a: Candidate, b: Candidate): number {
  const byId = a.traceId === b.traceId ? 0 : a.traceId > b.traceId ? -1 : 1
  return (a.failed ? 0 : b.durationUs - a.durationUs) || byId || b.durationUs - a.durationUs
}

/** A few failed traces and a few slow ones, each of another subject. Any order and any grouping give the same. */
export function chooseTraces<Trace extends Candidate>(traces: readonly Trace[]): Trace[] {
  const choose = (failed: boolean, most: number): Trace[] => {
    const ordered = traces.filter((trace) => trace.failed === failed).sort(betterFirst)
    return [...groupBy(ordered, ({ subject }) => subject).values()].slice(0, most).flatMap((same) => same.slice(0, 1))
  }
  return [...choose(true, MAX_FAILED), ...choose(false, MAX_SLOW)]
}
