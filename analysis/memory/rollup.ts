import type { Reading, Signal } from '../../schemas/series.js'
import { HOUR_MS, type Rollup, type SeriesWindow } from '../../schemas/series-query.js'
import { hasRole, isJudged } from '../signals/roles.js'
import { median } from '../statistics.js'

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

/** Returns a function that sums up a signal's readings of the hour from `startMs`. `windows` must include that hour's. */
export function rollUpHour(
  startMs: number,
  windows: readonly SeriesWindow[],
): (series: { signal: Signal; readings: readonly Reading[] }) => Rollup {
  const ofHour = windows.filter(({ endMs }) => endMs > startMs && endMs <= startMs + HOUR_MS)
  const troubled = new Set<string | undefined>(ofHour.flatMap((window) => window.troubled ?? []))
  return ({ signal, readings }) => {
    const byEnd = signal.sparse && new Map(readings.map(({ endMs, value }) => [endMs, value]))
    const values = byEnd ? ofHour.map(({ endMs }) => byEnd.get(endMs) ?? 0) : readings.map(({ value }) => value)
    const { low, high } = sustained(values)
    return {
      startMs,
      readings: values.length,
      min: Math.fround(Math.min(...values)),
      max: Math.fround(Math.max(...values)),
      median: Math.fround(median(values)),
      low: Math.fround(low),
      high: Math.fround(high),
      troubled: troubled.has(signal.entity) || troubled.has(signal.caller),
    }
  }
}
