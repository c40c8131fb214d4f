import { collectedSince } from '../series/gaps.js'
import type { Reading, Series, Signal } from '../series/signal.js'
import type { Timeline } from '../series/timeline.js'
import { compareText } from '../summaries/merge.js'
import { baselineOf } from './baseline.js'
import { type Deviation, deviationOf } from './deviation.js'
import { eventDeviations } from './events.js'
import { floorsOf } from './floors.js'
import { type Ruler, rulerFor } from './ruler.js'
import { type Direction, weightOf } from './traits.js'

const DIRECTIONS: Direction[] = ['up', 'down']
/** With fewer windows of its own, a signal is held against the known-good recording, where there is one. */
const MIN_OWN_HISTORY = 12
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
function firstUnderTest(readings: readonly Reading[], fromMs: number, hasKnownGood: boolean): number {
  const before = readings.findLastIndex((reading) => reading.endMs <= fromMs) + 1
  return before > 0 || hasKnownGood || readings.length < 2 ? before : Math.ceil(readings.length / 4)
}

/** A cheap test that most signals pass: half the history is nearly as extreme as the most extreme reading now. */
function isOrdinary(
  history: readonly Reading[],
  length: number,
  now: readonly Reading[],
  ruler: Ruler,
  direction: Direction,
): boolean {
  const sign = direction === 'up' ? 1 : -1
  let extreme = Number.NEGATIVE_INFINITY
  for (const { value } of now) extreme = Math.max(extreme, sign * value)
  const bar = Math.min(extreme, sign * ruler.valueAt(ruler.position(sign * extreme) - sign * ruler.material))
  let needed = length / 2
  for (let index = 0; index < length && needed >= 0; index++) if (sign * (history[index]?.value ?? 0) >= bar) needed--
  return needed < 0
}

/**
 * Holds every signal's readings from `fromMs` on against what came before. Moves whose role weighs less than
 * `minWeight` are not looked for.
 */
export function scan(timeline: Timeline, knownGood: Timeline, fromMs: number, minWeight: number): Scan {
  const goodReadings = ({ key, group }: Signal): Reading[] =>
    knownGood.series.get(key)?.readings ?? knownGood.zerosOf(group)
  const usualValue = ({ signal, readings }: Series): number | undefined =>
    (readings.findLast((reading) => reading.endMs <= fromMs) ?? goodReadings(signal).at(-1) ?? readings[0])?.value
  const floorOf = floorsOf(timeline.series.values(), usualValue)
  const unbrokenSinceMs = collectedSince(timeline.windows, fromMs)
  const result: Scan = { deviations: eventDeviations(timeline.windows, fromMs), examined: [], unjudged: [] }

  for (const { signal, readings: all } of timeline.series.values()) {
    if ((all.at(-1)?.endMs ?? 0) <= fromMs) continue
    const good = goodReadings(signal)
    const split = firstUnderTest(all, fromMs, good.length > 0)
    const [history, length] = split >= Math.min(MIN_OWN_HISTORY, good.length) ? [all, split] : [good, good.length]
    result[length > 0 ? 'examined' : 'unjudged'].push(signal)
    if (length === 0) continue

    const readings = all.slice(split)
    const ruler = rulerFor(signal, floorOf)
    const directions = DIRECTIONS.filter(
      (direction) =>
        weightOf(signal, direction) > minWeight && !isOrdinary(history, length, readings, ruler, direction),
    )
    const [first] = readings
    if (!first || directions.length === 0) continue
    const recent = Math.max(JUST_BEFORE_WINDOWS, Math.ceil(JUST_BEFORE_MS / (first.endMs - first.startMs)))
    const justBefore = all
      .slice(Math.max(0, split - recent), split)
      .filter(({ startMs }) => startMs >= unbrokenSinceMs[signal.modality])
    const comparison = {
      signal,
      ruler,
      baseline: baselineOf(signal, history.slice(0, length), ruler),
      readings,
      justBefore,
    }
    for (const direction of directions) {
      const deviation = deviationOf(comparison, direction)
      if (deviation) result.deviations.push(deviation)
    }
  }
  // Series are held in the order that they first appeared, which a restart changes.
  result.deviations.sort((a, b) => compareText(a.signal.key, b.signal.key))
  return result
}
