import type { Signal } from '../../schemas/series.js'
import { HOUR_MS, type RolledUpHour, type Rollup, type Series, type SeriesWindow } from '../../schemas/series-query.js'
import { hasRole, isJudged } from '../signals/roles.js'
import { median } from '../statistics.js'
import { Glance } from './framed-series.js'

/** A window is at least a second long. */
export const MOST_WINDOWS_AN_HOUR = 3600

/** Whether the long memory judges a signal. Two weeks of one take 11 kB, and over half of all signals are sequences. */
export const isRolledUp = (signal: Signal): boolean =>
  isJudged(signal) && signal.modality !== 'event' && !hasRole(signal, 'call-sequence', 'log-sequence')

/** The start of the clock hour that a time is in. */
export const hourOf = (timeMs: number): number => Math.floor(timeMs / HOUR_MS) * HOUR_MS

/** The starts of the hours that a window completes: that of the window before, which ended at `throughMs`, and its own. */
export function hoursEnded(throughMs: number, endMs: number): number[] {
  if (hourOf(endMs) === hourOf(throughMs)) return []
  const ownMs = endMs - HOUR_MS
  return hourOf(endMs) === endMs && ownMs > hourOf(throughMs) ? [hourOf(throughMs), ownMs] : [hourOf(throughMs)]
}

function sustained(values: readonly number[]): Pick<Rollup, 'low' | 'high'> {
  let [low, high] = [Infinity, -Infinity]
  for (let index = Math.min(1, values.length - 1); index < values.length; index++) {
    const value = values[index] ?? 0
    const before = values[index - 1] ?? value
    low = Math.min(low, Math.max(before, value))
    high = Math.max(high, Math.min(before, value))
  }
  return { low, high }
}

/** Sums up the series that the long memory judges. They hold only the hour from `startMs`, and `windows` include its own. */
export function rollUpHour(startMs: number, windows: readonly SeriesWindow[], all: Iterable<Series>): RolledUpHour {
  const ofHour = windows.filter(({ endMs }) => endMs > startMs && endMs <= startMs + HOUR_MS)
  const troubled = new Set<string | undefined>(ofHour.flatMap((window) => window.troubled ?? []))
  const glance = new Glance()
  function valueAt({ endMs }: SeriesWindow): number {
    const at = glance.countThrough(endMs) - 1
    return at >= 0 && glance.endsMs[at] === endMs ? (glance.values[at] as number) : 0
  }
  const rollups: RolledUpHour['rollups'] = []
  for (const series of all) {
    const { signal } = series
    if (!isRolledUp(signal) || glance.at(series).length === 0) continue
    const values = signal.sparse ? ofHour.map(valueAt) : Array.from(glance.values.subarray(0, glance.length))
    const { low, high } = sustained(values)
    const rollup: Rollup = {
      startMs,
      readings: values.length,
      min: Math.fround(Math.min(...values)),
      max: Math.fround(Math.max(...values)),
      median: Math.fround(median(values)),
      low: Math.fround(low),
      high: Math.fround(high),
      troubled: troubled.has(signal.entity) || troubled.has(signal.caller),
    }
    rollups.push({ signal, rollup })
  }
  return { startMs, rollups }
}
