import type { Reading, Signal } from '../../schemas/series.js'
import { DAY_MS, type Rollup, type Series } from '../../schemas/series-query.js'
import { latestOf } from './framed-series.js'
import { hourOf, isRolledUp } from './rollup.js'
import { canRunOut, type Forecast, timeLeft } from './time-left.js'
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
  /** The reading that was judged. Unset if the last one is overdue. */
  reading?: Reading
  /** The time between its last two readings. */
  stepMs: number
  /**
   * Its median, and the levels that it rarely passes at this time. A side that does no harm is infinite.
   * Unset while it has under a day of history.
   */
  usual?: { median: number; low: number; high: number }
  /** Its distance from the median, in units of that of a common hour's peak; 0 for what it always does at this time. */
  score: number
  /** Set if it is outside `usual`. */
  beyond?: {
    /** How long it has been, without a break. */
    forMs: number
    /** Whether that is more than one brief reading. */
    confirmed: boolean
    /** For example "higher than is usual in the last 14 days". */
    summary: string
  }
}

/** Up to this score, a signal that is inside its range does nothing that it has not often done. */
export const LEAST_SCORE = 2

export const isUnremarkable = ({ beyond, score }: Recall): boolean => !beyond && score <= LEAST_SCORE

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
  const [{ signal }, readings] = [series, latestOf(series, 2)]
  const [last, previous] = [readings.at(-1), readings.at(-2)]
  const windowMs = last ? last.endMs - last.startMs : 0
  const stepMs = last && previous && !signal.sparse ? last.endMs - previous.endMs : windowMs
  if (!range) return { signal, stepMs, score: 0 }

  const limitOf = (sign: number): number => range.sides.find((side) => side.sign === sign)?.single.limit ?? Infinity
  const usual = { median: range.median, low: Math.max(-limitOf(-1), range.vanishedBelow), high: limitOf(1) }
  const recalled: Recall = { signal, stepMs, usual, score: 0 }
  // A reading stands until the next is overdue.
  if (!last || nowMs - last.endMs > (signal.sparse ? 0 : stepMs)) return recalled

  const { value } = last
  recalled.reading = last
  const before = !previous || (signal.sparse && previous.endMs < last.startMs) ? range.median : previous.value
  const sideScore = ({ sign, single, sustained }: Side): number =>
    Math.max(
      scoreOf(sign * value, sign * range.median, single),
      scoreOf(Math.min(sign * value, sign * before), sign * range.median, sustained),
    )
  const vanished = value < range.vanishedBelow
  for (const side of range.sides) recalled.score = Math.max(recalled.score, sideScore(side))
  if (value >= usual.low && value <= usual.high) return recalled

  const direction = value > usual.high ? 'up' : 'down'
  const run = runOf(series, (each) => (direction === 'up' ? each > usual.high : each < usual.low))
  const confirmed = run.length > 1 || stepMs >= (vanished ? 6 * SELDOM_MS : SELDOM_MS)
  if (vanished && confirmed && isTraffic(signal)) recalled.score = Math.max(recalled.score, SCORE_VANISHED)
  const summary = describe(direction, vanished, signal, range.spanMs)
  recalled.beyond = { forMs: nowMs - (run[0] ?? last).startMs, confirmed, summary }
  return recalled
}

interface Remembered {
  hourMs: number
  range: UsualRange | undefined
  /** Kept only for a signal that can run out. */
  rollups?: readonly Rollup[]
}

/** Judges signals by the hours before their current one. It reads a signal's rollups once an hour. */
export class LongMemory {
  private remembered = new Map<string, Remembered>()
  private latestHourMs = 0

  constructor(private readonly rollupsOf: (key: string) => readonly Rollup[]) {}

  /** How the last readings of a series compare, at the end of the window that ends at `nowMs`. */
  recall(series: Series, nowMs: number): Recall {
    return compare(series, this.of(series.signal, nowMs).range, nowMs)
  }

  /** Whether the signal has enough history to be judged by at this time. */
  knows(signal: Signal, nowMs: number): boolean {
    return isRolledUp(signal) && this.of(signal, nowMs).range !== undefined
  }

  forecast(series: Series): Forecast | undefined {
    if (!canRunOut(series.signal)) return undefined
    return timeLeft(series, this.of(series.signal, series.readings.at(-1)?.endMs ?? 0).rollups ?? [])
  }

  private of(signal: Signal, nowMs: number): Remembered {
    const hourMs = hourOf(nowMs - 1)
    if (hourMs > this.latestHourMs) [this.remembered, this.latestHourMs] = [new Map(), hourMs]
    const known = this.remembered.get(signal.key)
    if (known?.hourMs === hourMs) return known
    const rollups = this.rollupsOf(signal.key).filter(({ startMs }) => startMs < hourMs)
    const found = { hourMs, range: usualRange(signal, rollups, hourMs), ...(canRunOut(signal) && { rollups }) }
    this.remembered.set(signal.key, found)
    return found
  }
}
