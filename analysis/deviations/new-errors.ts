import type { Reading } from '../../schemas/series.js'
import type { Series } from '../../schemas/series-query.js'
import { sumOf } from '../collections.js'
import type { History } from '../history.js'
import type { Deviation } from './deviation.js'
import { occurrence } from './events.js'

/** The sentinel looks this far back for an error's first line, because a failure may be retried only now and then. */
export const NEW_FOR_MS = 5 * 60_000
/** How many earlier lines of an entity it takes before an error's absence from them counts for half. */
const TELLING_LINES = 30

export const linesIn = (readings: readonly Reading[]): number =>
  Math.round(sumOf(readings, ({ value, count }) => value * count))

/** An error that its entity had never logged. It counts by its lines, however many routine ones surround them. */
export function newError(series: Series, history: History, knownGood: History, fromMs: number): Deviation[] {
  if (series.signal.role !== 'error-log') return []
  const { signal, readings } = series
  const firstMs = readings[0]?.endMs ?? 0
  if (firstMs <= fromMs || knownGood.stored(signal.key).length > 0) return []
  const whole = signal.whole ?? ''
  const before = [...knownGood.stored(whole), ...history.stored(whole).filter(({ endMs }) => endMs < firstMs)]
  const earlierLines = sumOf(before, ({ count }) => count)
  const lines = linesIn(readings)
  const strength = ((0.9 * (lines + 1)) / (lines + 3)) * (earlierLines / (earlierLines + TELLING_LINES))
  const historyMs = sumOf(before, ({ startMs, endMs }) => endMs - startMs)
  const latest = history.stored(whole).at(-1)?.endMs ?? 0
  const hasEnded = latest - (readings.at(-1)?.endMs ?? 0) > NEW_FOR_MS
  return occurrence(signal, readings, strength).map((each) => ({
    ...each,
    observed: lines,
    harm: lines,
    isNew: true,
    historyMs,
    hasEnded,
  }))
}
