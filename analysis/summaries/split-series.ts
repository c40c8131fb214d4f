import type { MetricRow } from '../../schemas/summary.js'
import { addBuckets } from './buckets.js'
import { type Rise, rise } from './counters.js'

const lastUsOf = ({ ends, firstUs }: MetricRow): number => ends.at(-1)?.timeUs ?? firstUs

function joinedEnds(earlier: MetricRow, later: MetricRow): MetricRow['ends'] {
  if (later.kind === 'gauge')
    return later.points > 1 ? later.ends : [{ timeUs: later.firstUs, value: later.value, observations: 0 }]
  const [start, end] = [earlier.ends[0], later.ends.at(-1)]
  return start && end ? [start, end] : []
}

/**
 * Two rows of one series in one window, as when an upgrade or an added partition moves it to another summarizer. If one
 * follows the other they are joined. If they overlap they may share points, so the fuller one is kept.
 */
export function mergeSplitSeries(a: MetricRow, b: MetricRow): MetricRow {
  const [earlier, later] = a.firstUs <= b.firstUs ? [a, b] : [b, a]
  if (lastUsOf(earlier) >= later.firstUs)
    return (b.points - a.points || a.firstUs - b.firstUs || a.value - b.value) < 0 ? a : b
  const [before, after] = [earlier.ends.at(-1), later.ends[0]]
  const between: Rise[] = later.kind === 'cumulative' && before && after ? [rise(before, after)] : []
  const row = { ...earlier, points: a.points + b.points, ends: joinedEnds(earlier, later) }
  for (const { value, observations, buckets } of [...between, later]) {
    row.value += value
    row.observations += observations
    if (buckets) row.buckets = addBuckets(row.buckets, buckets)
  }
  return row
}
