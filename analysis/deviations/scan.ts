import type { Modality } from '../../schemas/diagnosis.js'
import type { Signal } from '../../schemas/series.js'
import type { Series } from '../../schemas/series-query.js'
import { best } from '../collections.js'
import { type History, historyWindows } from '../history.js'
import { Glance, latestOf } from '../memory/framed-series.js'
import { isUnremarkable, type LongMemory } from '../memory/recall.js'
import { isExcusable } from '../memory/usual-range.js'
import { isJudged, type Role } from '../signals/roles.js'
import { CLUSTER, presenceKey } from '../signals/sheet.js'
import { WEIGHTS } from '../weights.js'
import { baselineOf } from './baseline.js'
import { type Deviation, deviationOf } from './deviation.js'
import { eventDeviations, isChange, rollouts } from './events.js'
import { recallsNow, recallsSince, withMemory } from './from-memory.js'
import { failingFromStart, isFailureShare } from './from-start.js'
import { startUnderTest } from './gradual.js'
import { NEW_FOR_MS, newError } from './new-errors.js'
import { axesOf, needsPeers } from './scale.js'
import { isOrdinary, Track } from './screening.js'
import type { Direction } from './shape.js'

/** With fewer windows of its own, a signal is held against the known-good recording, where there is one. */
const MIN_OWN_HISTORY = 12
const JUST_BEFORE_WINDOWS = 3
/** A silence up to this long is only the time between two scrapes or two requests. */
const LONGEST_PAUSE_MS = 60_000
const MAX_SCRAPE_INTERVAL_MS = 3_600_000
/** The sentinel tests at least this many readings of a signal, however short its range. */
const LIVE_READINGS = 4
const LIVE_FAILURE_READINGS = 10
const DIRECTIONS: Record<Signal['harmful'], Direction[]> = { up: ['up'], down: ['down'], both: ['up', 'down'] }

export interface Scan {
  deviations: Deviation[]
  /** The signals that had readings in the range and a baseline to hold them against. */
  examined: Signal[]
  /** Those that had no baseline. */
  unjudged: Signal[]
}

export interface Range {
  history: History
  knownGood: History
  fromMs: number
  /** Set by the sentinel, whose range is short. It then looks further back at rare signals, and skips the lightest. */
  live?: boolean
  memory?: LongMemory
}

/** The time from one reading to the next: a window, or for a metric the time between scrapes if that is longer. */
function intervalOf({ modality }: Signal, { length, startsMs, endsMs }: Glance): number {
  const startMs = (back: number): number => startsMs[length - back] as number
  if (length < 3) return (endsMs[0] as number) - (startsMs[0] as number)
  if (modality !== 'metric') return (endsMs[length - 2] as number) - startMs(2)
  return Math.min(startMs(1) - startMs(2), startMs(2) - startMs(3), MAX_SCRAPE_INTERVAL_MS)
}

/** Since when a kind of telemetry had been arriving without a gap by `untilMs`. */
function collectedSince(history: History, modality: Modality, untilMs: number): number {
  const windows = history.windows(modality)
  let sinceMs = untilMs
  for (const { startMs, endMs } of windows.filter((window) => window.endMs <= untilMs).reverse()) {
    if (sinceMs - endMs > Math.max(LONGEST_PAUSE_MS, endMs - startMs)) break
    sinceMs = startMs
  }
  return sinceMs
}

/** The index of the first reading to test. */
function firstUnderTest(signal: Signal, own: Glance, hasKnownGood: boolean, { fromMs, live }: Range): number {
  const before = own.countThrough(fromMs)
  if (live) {
    // A low rate of failures shows only in many requests.
    if (signal.role === 'errors' && signal.sparse)
      return Math.min(before, Math.max(own.length - LIVE_FAILURE_READINGS, Math.ceil(own.length / 2)))
    const isRare = signal.modality === 'metric' || own.lastCount < LIVE_READINGS
    return isRare ? Math.min(before, Math.max(own.length - LIVE_READINGS, Math.ceil(own.length / 2))) : before
  }
  // A signal with nothing before the range is held against the range's own first quarter, failing anything better.
  return before > 0 || hasKnownGood || own.length < 2 ? before : Math.ceil(own.length / 4)
}

/** The lines and events beside a snapshot of a cluster have no baseline, and its audit has already read them. */
function isSnapshot({ history, fromMs, live }: Range): boolean {
  const [first] = history.stored(presenceKey('event', CLUSTER))
  if (!first || history.windows('metric').length + history.windows('trace').length > 0) return false
  return live ? history.windows().length < MIN_OWN_HISTORY : first.endMs > fromMs
}

/** Holds every signal's readings from `fromMs` on against what came before. */
export function scan(range: Range): Scan {
  const { history, knownGood, fromMs, live, memory } = range
  const result: Scan = { deviations: rollouts(history, fromMs), examined: [], unjudged: [] }
  const onlyFaults = isSnapshot(range)
  const judged = history.series.filter(({ signal }) =>
    onlyFaults ? signal.role === 'cluster-fault' || isChange(signal) : isJudged(signal),
  )
  const [track, goodTrack, glance] = [new Track(history), new Track(knownGood), new Glance()]
  const axisOf = axesOf(
    judged
      .filter(({ signal }) => needsPeers(signal))
      .map((series) => {
        const { signal } = series
        const before = glance.at(series).countThrough(fromMs)
        const usual = before > 0 ? undefined : knownGood.stored(signal.key).at(-1)?.value
        return [signal, usual ?? (glance.length > 0 ? (glance.values[Math.max(0, before - 1)] as number) : 0)] as const
      }),
  )
  const measured = judged.filter(({ signal }) => signal.modality !== 'event')
  const nowMs = history.lastEndMs ?? fromMs
  const recalls = memory && (live ? recallsNow(measured, memory, nowMs) : recallsSince(measured, memory, fromMs, nowMs))
  const unbrokenSinceMs = new Map<Modality, number>()

  function compare(series: Series): Deviation[] {
    const { signal } = series
    const { times } = track.at(signal, series)
    if (times.length === 0) return []
    const latestMs = times.endsMs[times.length - 1] as number
    const windowMs = latestMs - (times.startsMs[times.length - 1] as number)
    const intervalMs = intervalOf(signal, times)
    if (latestMs + (live && signal.modality === 'metric' ? intervalMs - windowMs : 0) <= fromMs) return []
    const goodTimes = goodTrack.at(signal).times
    const split = firstUnderTest(signal, times, goodTimes.length > 0, range)
    const oldest = Math.max(0, split - historyWindows(windowMs))
    const isOwn = split >= Math.min(MIN_OWN_HISTORY, goodTimes.length)
    const isYoung = live ? times.length <= historyWindows(windowMs) / 2 : times.countThrough(fromMs) === 0
    if (isYoung && goodTimes.length === 0 && isFailureShare(signal)) {
      const failing = failingFromStart(signal, history.readings(signal), axisOf(signal), intervalMs)
      if (failing.length) {
        result.examined.push(signal)
        return failing
      }
    }
    result[isOwn && split === 0 ? 'unjudged' : 'examined'].push(signal)
    if (isOwn && split === 0) return []

    const axis = axisOf(signal)
    const earlier = isOwn ? track.part(oldest, split) : goodTrack.part(0, goodTimes.length)
    const now = track.part(split, times.length)
    const directions = DIRECTIONS[signal.harmful].filter((direction) => !isOrdinary(earlier, now, axis, direction))
    if (directions.length === 0) return []
    const own = history.readings(signal)
    const { modality } = signal
    if (!unbrokenSinceMs.has(modality)) unbrokenSinceMs.set(modality, collectedSince(history, modality, fromMs))
    const recent = Math.max(JUST_BEFORE_WINDOWS, Math.ceil(LONGEST_PAUSE_MS / intervalMs))
    const from = live && isOwn ? startUnderTest(signal, own, axis, split, oldest) : split
    const [before, readings] = [isOwn ? own.slice(oldest, from) : knownGood.readings(signal), own.slice(from)]
    const justBefore = own
      .slice(Math.max(0, from - recent), from)
      .filter(({ startMs }) => startMs >= (unbrokenSinceMs.get(modality) ?? 0))
    const baseline = baselineOf(signal, before, axis)
    const historyMs = before.length * intervalMs
    const comparison = { signal, axis, baseline, readings, justBefore, intervalMs, historyMs }
    return directions.flatMap((direction) => deviationOf(comparison, direction) ?? [])
  }

  for (const series of judged) {
    const { signal } = series
    if (signal.modality === 'event') {
      result.deviations.push(...eventDeviations(series, fromMs))
      continue
    }
    if (live && WEIGHTS.roles[signal.role as Role] < WEIGHTS.troubled && !/^(traffic|call-rate)$/.test(signal.role))
      continue
    const isAbsent =
      signal.sparse &&
      signal.harmful === 'up' &&
      (latestOf(series, 1)[0]?.endMs ?? 0) <= fromMs - (live ? NEW_FOR_MS : 0)
    const recall = live ? recalls?.get(signal.key) : undefined
    if (isAbsent || (recall && isUnremarkable(recall) && isExcusable(signal))) {
      result.examined.push(signal)
      continue
    }
    const found = compare(series)
    const asNew = newError(series, history, knownGood, fromMs - (live ? NEW_FOR_MS : 0))
    result.deviations.push(
      ...(asNew.length ? [best([...found, ...asNew], ({ strength }) => strength) as Deviation] : found),
    )
  }
  return memory && recalls
    ? { ...result, deviations: withMemory(result.deviations, measured, recalls, memory) }
    : result
}
