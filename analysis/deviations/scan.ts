import { collectedSince } from '../series/gaps.js'
import type { Reading, Series, Signal } from '../series/signal.js'
import type { Timeline } from '../series/timeline.js'
import { baselineOf } from './baseline.js'
import { type Deviation, deviationOf } from './deviation.js'
import { floorsOf } from './floors.js'
import { type Ruler, rulerFor } from './ruler.js'
import { type Direction, weightOf } from './traits.js'

const DIRECTIONS: Direction[] = ['up', 'down']
/** With fewer windows of its own, a signal is judged by the known-good recording alone, where there is one. */
const MIN_OWN_HISTORY = 5
const JUST_BEFORE_WINDOWS = 3
const JUST_BEFORE_MS = 60_000

export interface Scan {
  deviations: Deviation[]
  /** The signals that had readings in the range and a baseline to hold them against. */
  examined: Signal[]
  /** Those that had no baseline. */
  unjudged: Signal[]
}

/** A signal with nothing before the range is held against the range's own first quarter, failing anything better. */
function splitAt(readings: Reading[], fromMs: number, mayBorrow: boolean): [history: Reading[], current: Reading[]] {
  const before = readings.findLastIndex((reading) => reading.endMs <= fromMs) + 1
  const index = before === 0 && mayBorrow && readings.length > 1 ? Math.ceil(readings.length / 4) : before
  return [readings.slice(0, index), readings.slice(index)]
}

/** A cheap test that most signals pass: half of the history is as extreme as the most extreme reading now. */
function isOrdinary(
  history: readonly Reading[],
  current: readonly Reading[],
  ruler: Ruler,
  direction: Direction,
): boolean {
  const sign = direction === 'up' ? 1 : -1
  const extreme = sign * current.reduce((most, { value }) => Math.max(most, sign * value), Number.NEGATIVE_INFINITY)
  const bar = sign * ruler.position(extreme) - ruler.material
  let needed = history.length / 2
  for (const { value } of history) {
    if ((sign * value >= sign * extreme || sign * ruler.position(value) > bar) && --needed < 0) return true
  }
  return false
}

/** Holds every signal's readings from `fromMs` on against what came before, and against the known-good recording. */
export function scan(timeline: Timeline, knownGood: Timeline, fromMs: number): Scan {
  const goodReadings = ({ key, group }: Signal): Reading[] =>
    knownGood.series.get(key)?.readings ?? knownGood.zerosOf(group)
  const usualValue = ({ signal, readings }: Series): number | undefined =>
    (readings.findLast((reading) => reading.endMs <= fromMs) ?? goodReadings(signal).at(-1))?.value
  const floorOf = floorsOf(timeline.series.values(), usualValue)
  const unbrokenSinceMs = collectedSince(timeline.windows, fromMs)
  const result: Scan = { deviations: [], examined: [], unjudged: [] }

  for (const { signal, readings: all } of timeline.series.values()) {
    if ((all.at(-1)?.endMs ?? 0) <= fromMs) continue
    const good = goodReadings(signal)
    const [own, readings] = splitAt(all, fromMs, good.length === 0)
    const history = own.length >= MIN_OWN_HISTORY || good.length === 0 ? own : good
    const [first] = readings
    if (!first) continue
    result[history.length > 0 ? 'examined' : 'unjudged'].push(signal)
    if (history.length === 0) continue

    const ruler = rulerFor(signal, floorOf(signal))
    const directions = DIRECTIONS.filter(
      (way) => weightOf(signal, way) > 0 && !isOrdinary(history, readings, ruler, way),
    )
    if (directions.length === 0) continue
    const count = Math.max(JUST_BEFORE_WINDOWS, Math.ceil(JUST_BEFORE_MS / (first.endMs - first.startMs)))
    const justBefore = own.slice(-count).filter(({ startMs }) => startMs >= unbrokenSinceMs[signal.modality])
    const comparison = { signal, ruler, baseline: baselineOf(signal, history, ruler), readings, justBefore }
    for (const direction of directions) {
      const deviation = deviationOf(comparison, direction)
      if (deviation) result.deviations.push(deviation)
    }
  }
  return result
}
