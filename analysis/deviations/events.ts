import type { Reading, Signal } from '../../schemas/series.js'
import type { Series } from '../../schemas/series-query.js'
import { groupBy, sumOf } from '../collections.js'
import type { History } from '../history.js'
import { hasRole } from '../signals/roles.js'
import { keyOf } from '../summaries/merge.js'
import { type Deviation, exampleIn } from './deviation.js'

/** A change made up to this long before a fault may have caused it. */
export const CHANGE_REACH_MS = 15 * 60_000

export const isChange = (signal: Pick<Signal, 'role'>): boolean => hasRole(signal, 'deploy', 'change', 'rollback')

/** Occurrences of something, as a deviation from having none. */
export function occurrence(signal: Signal, stretch: Reading[], strength: number): Deviation[] {
  const [first, latest] = [stretch[0], stretch.at(-1)]
  if (!first || !latest) return []
  const observed = sumOf(stretch, ({ value }) => value)
  const deviation: Deviation = {
    signal,
    direction: 'up',
    baseline: 0,
    observed,
    effect: observed,
    // An event is no measurement, so there is no noise to doubt it by.
    sigmas: Number.MAX_VALUE,
    harm: observed,
    strength,
    novelty: 1,
    stretch,
    latest,
    intervalMs: latest.endMs - latest.startMs,
    // What an event did outlives it.
    hasEnded: false,
    sinceMs: first.atMs ?? first.startMs,
    shape: stretch.length === 1 ? 'single spike' : 'multiple spikes',
    threshold: 0,
    volume: 1,
    historyMs: Number.POSITIVE_INFINITY,
    sample: (signal.modality === 'log' ? exampleIn(stretch) : first)?.sample,
  }
  return [deviation]
}

/** The events of the range, changes shortly before it, and the faults that the cluster's objects show. */
export function eventDeviations({ signal, readings }: Series, fromMs: number): Deviation[] {
  const sinceMs = fromMs - (isChange(signal) ? CHANGE_REACH_MS : 0)
  if ((readings.at(-1)?.endMs ?? 0) <= sinceMs) return []
  const stretch = readings.filter(({ endMs }) => endMs > sinceMs)
  const last = stretch.at(-1)
  if (last?.fault)
    return occurrence(signal, stretch, last.value).map((each) => ({
      ...each,
      shape: 'level shift up',
      sinceMs: last.fault?.sinceMs ?? 0,
    }))
  const count = sumOf(stretch, ({ value }) => value)
  return occurrence(signal, stretch, (count + 1) / (count + 2))
}

/** Pods of a version or ReplicaSet that a service was not running show a rollout, whether or not anybody reported one. */
export function rollouts(history: History, fromMs: number): Deviation[] {
  const placements = history.series.filter(({ signal }) => signal.role === 'placement' && signal.revision)
  return [...groupBy(placements, ({ signal }) => keyOf(signal.entity, signal.name)).values()].flatMap((own) => {
    if (own.every(({ signal }) => signal.revision === own[0]?.signal.revision)) return []
    const byWindow = groupBy(
      own.flatMap(({ signal, readings }) => readings.map((reading) => ({ signal, reading }))),
      ({ reading }) => reading.endMs,
    )
    const lastSeen = new Map<string | undefined, number>()
    const found: Deviation[] = []
    let previous: string | undefined
    for (const [index, [endMs, running]] of [...byWindow].sort(([a], [b]) => a - b).entries()) {
      for (const { signal, reading } of running) {
        const { revision, entity, name } = signal
        const seenAt = lastSeen.get(revision)
        const isBack = seenAt !== undefined && revision !== previous && index - seenAt > 2
        lastSeen.set(revision, index)
        if (index === 0) previous = revision
        if (index === 0 || (seenAt !== undefined && !isBack)) continue
        const role = isBack ? 'rollback' : 'deploy'
        const sample = isBack
          ? `it went back to ${name} ${revision}`
          : `${name} ${revision} appeared, after ${previous}`
        const change: Signal = { ...signal, key: keyOf('rollout', entity, revision ?? '', role), role, name: role }
        // A release that was taken back before the range cannot be behind its trouble.
        if (isBack && reading.endMs <= fromMs) found.length = 0
        if (endMs > fromMs - CHANGE_REACH_MS)
          found.push(...occurrence(change, [{ ...reading, value: 1, sample }], 2 / 3))
        previous = revision
      }
    }
    return found
  })
}
