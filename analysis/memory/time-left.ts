import type { Reading, Signal } from '../../schemas/series.js'
import { DAY_MS, HOUR_MS, type Rollup, type Series } from '../../schemas/series-query.js'
import { historyWindows } from '../history.js'
import { hasRole } from '../signals/roles.js'
import { median } from '../statistics.js'

/** The periods over which a trend is sought, the shortest first. */
const SPANS_MS = [0.3 * HOUR_MS, HOUR_MS, 2 * HOUR_MS, 6 * HOUR_MS, DAY_MS]
/** Further ahead than this, it is nothing to wake anybody for. */
const HORIZON_MS = DAY_MS
const PARTS = 6
/** A trend is trusted this many times as far ahead as it has held. */
const REACH = 4
/** In a steady trend, each part uses up at least this share of what the typical part does. */
const STEADY = 0.4
/** With less than this share of its most headroom left, a signal had run out, and what followed was no routine release. */
const RAN_OUT = 0.02

export interface Forecast {
  leftMs: number
  /** The signal's value when the trend began. */
  from: number
  /** The change in the signal's value. */
  perHour: number
  /** For example "and runs out in about 40 minutes at this rate". */
  summary: string
}

/** The headroom during a window or an hour. */
interface Headroom {
  endMs: number
  most: number
  least: number
  troubled: boolean
}

/** Hours up to where the recent readings begin, and then those. */
function headroomOf(
  readings: readonly Reading[],
  rollups: readonly Rollup[],
  left: (value: number) => number,
): Headroom[] {
  const firstMs = readings[0]?.endMs ?? Infinity
  const hours = rollups
    .filter(({ startMs }) => startMs + HOUR_MS < firstMs)
    .map(({ startMs, min, max, troubled }) => {
      const [a, b] = [left(min), left(max)]
      return { endMs: startMs + HOUR_MS, most: Math.max(a, b), least: Math.min(a, b), troubled }
    })
  const recent = readings.map(({ endMs, value }) => ({ endMs, most: left(value), least: left(value), troubled: false }))
  return [...hours, ...recent]
}

/** The headroom used up in a millisecond, if each part of the period has less than the one before. */
function steadyRate(history: Headroom[], fromMs: number, spanMs: number): number | undefined {
  const partMs = spanMs / PARTS
  // The most in each part, which for a collected heap is what a collection leaves.
  const parts = new Array<number>(PARTS).fill(Number.NaN)
  for (const { endMs, most } of history) {
    const index = Math.ceil((endMs - fromMs) / partMs) - 1
    if (index >= 0 && !((parts[index] ?? 0) >= most)) parts[index] = most
  }
  const losses = parts.slice(1).map((most, index) => (parts[index] ?? 0) - most)
  const typical = median(losses)
  const isSlowing = (losses.at(-1) ?? 0) < (losses[0] ?? 0) / 2
  return typical > 0 && !isSlowing && losses.every((loss) => loss >= STEADY * typical) ? typical / partMs : undefined
}

/** Whether the last half of a part has hardly moved, where readings are frequent enough to say. */
function hasLevelledOff(history: Headroom[], nowMs: number, halfMs: number, rate: number): boolean {
  const latest = history.filter(({ endMs }) => endMs > nowMs - halfMs).map(({ most }) => most)
  return latest.length > 2 && Math.max(...latest) - Math.min(...latest) < (STEADY * rate * halfMs) / 2
}

/** The least headroom that was later doubled again without an incident, as by a cleanup or a collection. */
function leastRecoveredFrom(history: Headroom[], beforeMs: number): number {
  const ranOut = RAN_OUT * history.reduce((most, each) => Math.max(most, each.most), 0)
  let [least, mostLater] = [Infinity, 0]
  for (const each of history.toReversed()) {
    if (each.troubled || each.least <= ranOut) mostLater = 0
    else {
      mostLater = Math.max(mostLater, each.most)
      if (each.endMs <= beforeMs && mostLater >= 1.5 * each.least) least = Math.min(least, each.least)
    }
  }
  return least
}

function inWords(durationMs: number): string {
  const minutes = Math.max(1, Math.round(durationMs / 60_000))
  if (minutes < 120) return minutes === 1 ? 'a minute' : `${minutes} minutes`
  return durationMs < 2 * DAY_MS
    ? `${Math.round(durationMs / HOUR_MS)} hours`
    : `${Math.round(durationMs / DAY_MS)} days`
}

export const canRunOut = (signal: Signal): boolean =>
  signal.exhaustedAt !== undefined && hasRole(signal, 'disk', 'memory', 'pool', 'saturation')

/** When a signal with a limit will reach it, if it is heading there steadily and has not turned back from near here before. */
export function timeLeft(series: Series, rollups: readonly Rollup[]): Forecast | undefined {
  const { exhaustedAt, harmful } = series.signal
  const last = series.readings.at(-1)
  if (exhaustedAt === undefined || !last) return undefined
  const sign = harmful === 'down' || exhaustedAt === 0 ? -1 : 1
  const left = (value: number): number => sign * (exhaustedAt - value)
  const headroom = left(last.value)
  if (headroom <= 0) return undefined

  const history = headroomOf(series.readings.slice(-historyWindows(last.endMs - last.startMs)), rollups, left)
  for (const spanMs of SPANS_MS) {
    const sinceMs = last.endMs - spanMs
    const rate = steadyRate(history, sinceMs, spanMs)
    if (!rate || headroom / rate > Math.min(HORIZON_MS, REACH * spanMs)) continue
    if (hasLevelledOff(history, last.endMs, spanMs / PARTS / 2, rate)) return undefined
    if (headroom > leastRecoveredFrom(history, sinceMs) / 2) return undefined
    const leftMs = headroom / rate
    return {
      leftMs,
      from: last.value - sign * rate * spanMs,
      perHour: sign * rate * HOUR_MS,
      summary: `and runs out in about ${inWords(leftMs)} at this rate`,
    }
  }
  return undefined
}
