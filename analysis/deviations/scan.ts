import { collectedSince } from '../series/gaps.js'
import type { Readings, Series } from '../series/readings.js'
import type { Signal } from '../series/signal.js'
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
const MAX_SCRAPE_INTERVAL_MS = 300_000

export interface Scan {
  deviations: Deviation[]
  /** The signals that had readings in the range and a baseline to hold them against. */
  examined: Signal[]
  /** Those that had no baseline. */
  unjudged: Signal[]
}

export interface ScanOptions {
  /** Moves whose role weighs no more than this are not looked for. */
  minWeight?: number
  /** A metric that is scraped less often than windows close has this many points tested, however short the range. */
  minPoints?: number
}

/** The time from one reading to the next: a window, or for a metric the time between scrapes if that is longer. */
function intervalOf({ signal, readings: { times } }: Series): number {
  const [third, second, last] = [times.at(-3), times.at(-2), times.at(-1)]
  if (!third || !second || !last) return (times[0]?.endMs ?? 0) - (times[0]?.startMs ?? 0)
  if (signal.modality !== 'metric') return second.endMs - second.startMs
  return Math.min(last.startMs - second.startMs, second.startMs - third.startMs, MAX_SCRAPE_INTERVAL_MS)
}

const countThrough = ({ times }: Readings, untilMs: number): number =>
  times.findLastIndex(({ endMs }) => endMs <= untilMs) + 1

/** A signal with nothing before the range is held against the range's own first quarter, failing anything better. */
function firstUnderTest(readings: Readings, fromMs: number, hasKnownGood: boolean): number {
  const before = countThrough(readings, fromMs)
  return before > 0 || hasKnownGood || readings.length < 2 ? before : Math.ceil(readings.length / 4)
}

/** A cheap test that most signals pass: half the history is nearly as extreme as the most extreme reading now. */
function isOrdinary(
  history: readonly number[],
  length: number,
  now: readonly number[],
  ruler: Ruler,
  direction: Direction,
): boolean {
  const sign = direction === 'up' ? 1 : -1
  let extreme = Number.NEGATIVE_INFINITY
  for (const value of now) extreme = Math.max(extreme, sign * value)
  const bar = Math.min(extreme, sign * ruler.valueAt(ruler.position(sign * extreme) - sign * ruler.material))
  let needed = length / 2
  for (let index = 0; index < length && needed >= 0; index++) if (sign * (history[index] ?? 0) >= bar) needed--
  return needed < 0
}

/** Holds every signal's readings from `fromMs` on against what came before. */
export function scan(
  timeline: Timeline,
  knownGood: Timeline,
  fromMs: number,
  { minWeight = 0, minPoints = 0 }: ScanOptions = {},
): Scan {
  const goodReadings = ({ key, group }: Signal): Readings =>
    knownGood.series.get(key)?.readings ?? knownGood.zerosOf(group)
  const usualValue = ({ signal, readings }: Series): number | undefined =>
    readings.values[countThrough(readings, fromMs) - 1] ?? goodReadings(signal).values.at(-1) ?? readings.values[0]
  const floorOf = floorsOf(timeline.series.values(), usualValue)
  const unbrokenSinceMs = collectedSince(timeline.windows, fromMs)
  const result: Scan = { deviations: eventDeviations(timeline.windows, fromMs), examined: [], unjudged: [] }

  for (const series of timeline.series.values()) {
    const { signal, readings: own } = series
    const latest = own.times.at(-1)
    const intervalMs = intervalOf(series)
    const isSparse = minPoints > 0 && latest !== undefined && intervalMs > latest.endMs - latest.startMs
    const ownFromMs = isSparse ? Math.min(fromMs, latest.endMs - minPoints * intervalMs) : fromMs
    if (!latest || latest.endMs + (isSparse ? intervalMs : 0) <= fromMs) continue
    const good = goodReadings(signal)
    const split = firstUnderTest(own, ownFromMs, good.length > 0)
    const [history, length] = split >= Math.min(MIN_OWN_HISTORY, good.length) ? [own, split] : [good, good.length]
    result[length > 0 ? 'examined' : 'unjudged'].push(signal)
    if (length === 0) continue

    const now = own.values.slice(split)
    const ruler = rulerFor(signal, floorOf)
    const directions = DIRECTIONS.filter(
      (direction) =>
        weightOf(signal, direction) > minWeight && !isOrdinary(history.values, length, now, ruler, direction),
    )
    if (directions.length === 0) continue
    const all = own.all()
    const recent = Math.max(JUST_BEFORE_WINDOWS, Math.ceil(JUST_BEFORE_MS / intervalMs))
    const justBefore = all
      .slice(Math.max(0, split - recent), split)
      .filter(({ startMs }) => startMs >= unbrokenSinceMs[signal.modality])
    const comparison = {
      signal,
      ruler,
      baseline: baselineOf(signal, (history === own ? all : history.all()).slice(0, length), ruler),
      readings: all.slice(split),
      justBefore,
      intervalMs,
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
