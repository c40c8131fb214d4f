import type { Signal } from '../../schemas/series.js'
import { DAY_MS, HOUR_MS, MEMORY_MS, type Rollup } from '../../schemas/series-query.js'
import { hasRole } from '../signals/roles.js'
import { median, quantileOfSorted } from '../statistics.js'

/** A signal is judged by its history once that spans a day, and has this many hours in it. */
const LEAST_HOURS = 12
/** A level is common if a tenth of the hours reach it, and rare if one in fifty does. */
const COMMON = 0.9
const RARE = 0.98
/** A rare level must be passed by this share of itself. Failures come in bursts, whose size varies more. */
const RARE_MARGIN = { failures: 0.3, other: 0.15 }
/** A job on a clock may vary by this share. */
const CLOCK_MARGIN = 0.25
/** However steady a signal has been, its common peaks count as this share above its median. */
const LEAST_SPREAD = 0.2
/** Of requests or lines. */
const SMALL_SHARE = 0.01
/** A signal has vanished when it is under this share of its lowest reading; for traffic, at this time of day. */
const VANISHED = 0.5

/** Of the usual traffic. */
const OUTAGE = 0.02

const FAILURE_ROLES = new Set(['errors', 'network-errors', 'error-log', 'no-answer', 'restarts', 'oom'])
const LATENCY_ROLES = new Set(['latency', 'duration'])

export const showsFailure = ({ role }: Signal): boolean => FAILURE_ROLES.has(role)
export const isTraffic = ({ role }: Signal): boolean => role === 'traffic' || role === 'call-rate'
/** Whether callers feel it when this signal goes wrong. */
export const showsHarm = (signal: Signal): boolean => showsFailure(signal) || LATENCY_ROLES.has(signal.role)

/** Failed requests and outages are harm however often they happen. A meaning that is only guessed is not sure enough. */
export const isExcusable = (signal: Signal): boolean =>
  signal.scale === 'share'
    ? !hasRole(signal, 'errors', 'no-answer', 'rejected', 'consumption')
    : signal.guessed === true || !hasRole(signal, 'up', 'oom', 'restarts')

/** What a signal has reached in one direction. Values are multiplied by the direction's sign, so more is always worse. */
export interface Levels {
  /** How far beyond the median a common hour's peak is. */
  spread: number
  /** What a job on a clock reaches in this hour, with a margin. Nothing up to here is unusual. */
  scheduled: number
  /** Beyond this a reading is rare. */
  limit: number
}

export interface Side {
  sign: 1 | -1
  /** For one reading, and for two in a row. */
  single: Levels
  sustained: Levels
}

/** What is usual for a signal during one hour of the clock. */
export interface UsualRange {
  median: number
  sides: Side[]
  /** Under this, it has all but vanished. */
  vanishedBelow: number
  /** How much history this rests on. */
  spanMs: number
}

/** The hours before `hourMs`, with a sparse signal's empty ones. One before an incident's counts as part of it. */
function hoursBefore(signal: Signal, rollups: readonly Rollup[], hourMs: number): Rollup[] {
  const known = rollups.filter(({ startMs }) => startMs < hourMs && startMs >= hourMs - MEMORY_MS)
  const hours: Rollup[] = []
  for (let index = 0; index < known.length; index++) {
    const [rollup, next] = [known[index] as Rollup, known[index + 1]]
    const followsMs = rollup.startMs + HOUR_MS
    hours.push(next?.troubled && next.startMs === followsMs ? { ...rollup, troubled: true } : rollup)
    for (let startMs = followsMs; signal.sparse && startMs < (next?.startMs ?? hourMs); startMs += HOUR_MS)
      hours.push({ startMs, readings: 0, min: 0, max: 0, median: 0, low: 0, high: 0, troubled: false })
  }
  return hours
}

/** For each of the days before, the latest first: the same hour and its neighbours, which allows for daylight saving. */
function sameTimeOfDay(hours: readonly Rollup[], hourMs: number): Rollup[][] {
  const days: Rollup[][] = Array.from({ length: MEMORY_MS / DAY_MS }, () => [])
  for (const hour of hours) {
    const daysAgo = Math.round((hourMs - hour.startMs) / DAY_MS)
    if (Math.abs(hourMs - daysAgo * DAY_MS - hour.startMs) <= HOUR_MS) days[daysAgo - 1]?.push(hour)
  }
  return days
}

/** The level reached at this time on each of the last seven days, or in each of the last two weeks. */
function scheduledLevel(signal: Signal, days: Rollup[][], peakOf: (hour: Rollup) => number): number {
  const reachedOnAll = (chosen: Rollup[][]): number => {
    const seen = chosen.filter((hours) => hours.length)
    // An incident is excused only by having recurred, and never if it did harm.
    const counts = ({ troubled }: Rollup): boolean => !troubled || (seen.length > 1 && !showsHarm(signal))
    return seen.length ? Math.min(...seen.map((hours) => Math.max(...hours.filter(counts).map(peakOf)))) : -Infinity
  }
  const weeks = days.filter((hours, index) => index % 7 === 6 && hours.length)
  return Math.max(reachedOnAll(days.slice(0, 7)), weeks.length > 1 ? reachedOnAll(weeks) : -Infinity)
}

/** The lowest reading outside incidents, or the level that has been normal for the last day if that is lower. */
function lowestOf(hours: readonly Rollup[], hourMs: number): number {
  let [lowest, ofLastDay] = [Infinity, -Infinity]
  for (const { startMs, min, troubled } of hours) {
    if (!troubled) lowest = Math.min(lowest, min)
    if (startMs >= hourMs - DAY_MS - HOUR_MS) ofLastDay = Math.max(ofLastDay, min)
  }
  return ofLastDay === -Infinity ? lowest : Math.min(lowest, ofLastDay)
}

/** The lowest traffic at this time a week ago, even if that was taken for an incident. Next to none was an outage. */
function lowestAWeekAgo(days: Rollup[][], usual: number): number {
  const lowest = Math.min(...(days[6] ?? []).map(({ min }) => min))
  return lowest > OUTAGE * usual ? lowest : Infinity
}

/** Undefined while the signal is warming up. */
export function usualRange(signal: Signal, rollups: readonly Rollup[], hourMs: number): UsualRange | undefined {
  const hours = hoursBefore(signal, rollups, hourMs)
  const spanMs = hourMs - (hours[0]?.startMs ?? hourMs)
  if (spanMs < DAY_MS || hours.length < LEAST_HOURS) return undefined
  const usual = median(hours.map((hour) => hour.median))
  const days = sameTimeOfDay(hours, hourMs)
  const floor = signal.floor ?? (signal.scale === 'share' ? SMALL_SHARE : 0)
  const rareMargin = showsFailure(signal) ? RARE_MARGIN.failures : RARE_MARGIN.other

  const weekAgo = isTraffic(signal) ? lowestAWeekAgo(days, usual) : Infinity
  const peaks = new Float64Array(hours.length)
  const levelsOf = (sign: number, peakOf: (hour: Rollup) => number): Levels => {
    const beyond = (level: number, margin: number): number =>
      level === -Infinity ? level : level + Math.max(floor, margin * Math.max(Math.abs(level), Math.abs(usual)))
    let record = -Infinity
    hours.forEach((hour, at) => {
      const peak = peakOf(hour)
      peaks[at] = peak
      if (!hour.troubled) record = Math.max(record, peak)
    })
    const common = quantileOfSorted(peaks.sort(), COMMON)
    const scheduled = beyond(
      Math.max(scheduledLevel(signal, days, peakOf), sign < 0 ? -weekAgo : -Infinity),
      CLOCK_MARGIN,
    )
    const rare = Math.max(common, Math.min(record, quantileOfSorted(peaks, RARE)))
    return {
      spread: Math.max(common - sign * usual, LEAST_SPREAD * Math.abs(usual), floor),
      scheduled,
      limit: Math.max(beyond(rare, rareMargin), scheduled),
    }
  }
  const sides: Side[] = []
  if (signal.harmful !== 'down')
    sides.push({ sign: 1, single: levelsOf(1, ({ max }) => max), sustained: levelsOf(1, ({ high }) => high) })
  if (signal.harmful !== 'up')
    sides.push({ sign: -1, single: levelsOf(-1, ({ min }) => -min), sustained: levelsOf(-1, ({ low }) => -low) })

  const lowest = Math.min(weekAgo, lowestOf(isTraffic(signal) ? days.flat() : hours, hourMs))
  const canVanish = lowest > floor && lowest < Infinity && !showsFailure(signal)
  return { median: usual, sides, vanishedBelow: canVanish ? VANISHED * lowest : -Infinity, spanMs }
}
