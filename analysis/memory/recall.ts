import type { Reading, Signal } from '../../schemas/series.js'
import { DAY_MS, type Rollup, type Series } from '../../schemas/series-query.js'
import { hourOf } from './rollup.js'
import { isTraffic, type Levels, type Side, type UsualRange, usualRange } from './usual-range.js'

/** A reading this long after the one before speaks for enough time to count without a second one. */
const SELDOM_MS = 300_000
/** The score of any move in a signal that has nearly always been zero, and so has no spread to measure by. */
const SCORE_FROM_ZERO = 3
/** The score of traffic that has vanished. */
const SCORE_VANISHED = 4

/** How the current readings of a signal compare with its history. */
export interface Recall {
  signal: Signal
  /** False while it has under a day of history. It is then never unusual. */
  ready: boolean
  /** The time between its last two readings. */
  stepMs: number
  /** Its median, and the levels that it rarely passes at this time. A side that does no harm is infinite. */
  usual?: { median: number; low: number; high: number }
  /** Its distance from the median, in units of that of a common hour's peak; 0 for what it always does at this time. */
  score: number
  /** Set if it is outside `usual`. */
  beyond?: {
    direction: 'up' | 'down'
    value: number
    /** The start of the first of the readings in a row that are. */
    sinceMs: number
    /** Whether that is more than one brief reading. */
    confirmed: boolean
    /** For example "higher than is usual in the last 14 days". */
    summary: string
  }
  /** Set if it is inside `usual` only because an incident lasted so long, or came so often, that it became normal. */
  newNormal?: boolean
}

const scoreOf = (value: number, median: number, { spread, scheduled }: Levels): number => {
  if (value <= scheduled || value <= median) return 0
  return spread ? (value - median) / spread : SCORE_FROM_ZERO
}

/** The readings in a row, up to the last, that pass a test. A sparse signal's run ends at a window without one. */
function runOf({ signal, readings }: Series, passes: (value: number) => boolean): Reading[] {
  const breaks = (reading: Reading, index: number): boolean =>
    !passes(reading.value) || (signal.sparse === true && reading.endMs < (readings[index + 1]?.startMs ?? 0))
  return readings.slice(readings.findLastIndex(breaks) + 1)
}

function describe(direction: 'up' | 'down', vanished: boolean, signal: Signal, spanMs: number): string {
  const days = Math.round(spanMs / DAY_MS)
  const period = days === 1 ? 'the last day' : `the last ${days} days`
  if (vanished) return `under half of its lowest ${isTraffic(signal) ? 'at this time of day ' : ''}in ${period}`
  return direction === 'up' ? `above its usual peaks of ${period}` : `below its usual lows of ${period}`
}

function compare(series: Series, range: UsualRange | undefined, nowMs: number): Recall {
  const { signal, readings } = series
  const [last, previous] = [readings.at(-1), readings.at(-2)]
  const windowMs = last ? last.endMs - last.startMs : 0
  const stepMs = last && previous && !signal.sparse ? last.endMs - previous.endMs : windowMs
  if (!range) return { signal, ready: false, stepMs, score: 0 }

  const limitOf = (sign: number): number => range.sides.find((side) => side.sign === sign)?.single.limit ?? Infinity
  const usual = { median: range.median, low: Math.max(-limitOf(-1), range.vanishedBelow), high: limitOf(1) }
  const recalled: Recall = { signal, ready: true, stepMs, usual, score: 0 }
  // A reading stands until the next is overdue.
  if (!last || nowMs - last.endMs > (signal.sparse ? 0 : stepMs)) return recalled

  const { value } = last
  const before = !previous || (signal.sparse && previous.endMs < last.startMs) ? range.median : previous.value
  const sideScore = ({ sign, single, sustained }: Side): number =>
    Math.max(
      scoreOf(sign * value, sign * range.median, single),
      scoreOf(Math.min(sign * value, sign * before), sign * range.median, sustained),
    )
  const vanished = value < range.vanishedBelow
  for (const side of range.sides) recalled.score = Math.max(recalled.score, sideScore(side))
  if (value >= usual.low && value <= usual.high) {
    if (range.sides.some(({ sign, single }) => sign * value > single.limitOutsideIncidents)) recalled.newNormal = true
    return recalled
  }

  const direction = value > usual.high ? 'up' : 'down'
  const run = runOf(series, (each) => (direction === 'up' ? each > usual.high : each < usual.low))
  const confirmed = run.length > 1 || stepMs >= (vanished ? 6 * SELDOM_MS : SELDOM_MS)
  if (vanished && confirmed && isTraffic(signal)) recalled.score = Math.max(recalled.score, SCORE_VANISHED)
  const summary = describe(direction, vanished, signal, range.spanMs)
  recalled.beyond = { direction, value, sinceMs: (run[0] ?? last).startMs, confirmed, summary }
  return recalled
}

/** Judges the readings of the window that ends at `nowMs` by the hours before that window's. */
export function recall(series: Series, rollups: readonly Rollup[], nowMs: number): Recall {
  return compare(series, usualRange(series.signal, rollups, hourOf(nowMs - 1)), nowMs)
}

/** `recall` for the series of a `SeriesBuffer`, window after window. It reads a signal's rollups once an hour. */
export class LongMemory {
  private readonly ranges = new WeakMap<Series, { hourMs: number; signal: Signal; range: UsualRange | undefined }>()

  constructor(private readonly rollupsOf: (key: string) => readonly Rollup[]) {}

  recall(series: Series, nowMs: number): Recall {
    const { signal } = series
    const hourMs = hourOf(nowMs - 1)
    let known = this.ranges.get(series)
    if (known?.hourMs !== hourMs || known.signal !== signal) {
      known = { hourMs, signal, range: usualRange(signal, this.rollupsOf(signal.key), hourMs) }
      this.ranges.set(series, known)
    }
    return compare(series, known.range, nowMs)
  }
}
