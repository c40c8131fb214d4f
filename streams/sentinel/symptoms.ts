import { sumOf } from '../../analysis/collections.js'
import { type Deviation, isDisturbed, MIN_REQUESTS } from '../../analysis/deviations/deviation.js'
import type { Finding } from '../../analysis/findings/rule.js'
import type { History } from '../../analysis/history.js'
import { hasRole } from '../../analysis/signals/roles.js'
import type { Symptom } from '../../schemas/incident.js'
import type { Reading } from '../../schemas/series.js'

/** Kubernetes waits up to five minutes before it starts a crashed container again. */
const BETWEEN_CRASHES_MS = 6 * 60_000
/** Failing has stopped once so many requests have succeeded that this many would have failed. */
const EXPECTED_FAILURES = 8
/** A finding with less than this share of the worst one's trouble, such as memory not yet given back, may linger. */
const MAIN_FINDING = 2 / 3
const REMOVED_MS = 10 * 60_000
const MAX_SYMPTOMS = 12

function kindOf({ signal }: Deviation): Symptom['kind'] {
  if (signal.scale === 'share' && hasRole(signal, 'errors', 'no-answer', 'rejected')) return 'failure'
  return hasRole(signal, 'up', 'cluster-fault', 'consumption') ||
    (signal.exhaustedAt !== undefined && signal.role === 'disk')
    ? 'outage'
    : 'level'
}

/** How long after it last showed the next occurrence may still come. */
function holdOf({ signal, stretch, isNew, intervalMs }: Deviation): number {
  if (hasRole(signal, 'restarts', 'oom')) return BETWEEN_CRASHES_MS
  const spanMs = (stretch.at(-1)?.endMs ?? 0) - (stretch[0]?.startMs ?? 0)
  if (isNew) return 2 * (spanMs / stretch.length - intervalMs)
  return signal.modality === 'metric' ? intervalMs - ((stretch[0]?.endMs ?? 0) - (stretch[0]?.startMs ?? 0)) : 0
}

/**
 * The symptoms of these findings after those that are known, which keep their thresholds. `isCrippling` says that
 * users' requests are critically slow.
 */
export function withSymptoms(known: readonly Symptom[], findings: readonly Finding[], isCrippling = false): Symptom[] {
  const worst = Math.max(...findings.map(({ trouble }) => trouble))
  const main = findings.filter(
    ({ trouble, deviation }) => trouble >= (kindOf(deviation) === 'level' ? MAIN_FINDING : MAIN_FINDING / 2) * worst,
  )
  const added = main.flatMap(({ deviation }): Symptom[] => {
    const { signal, direction, threshold, observed } = deviation
    // The reason for a container's last exit stays as it is for ever.
    const isPermanent = signal.role === 'oom' && signal.modality === 'metric' && main.length > 1
    if (isPermanent || known.some(({ key }) => key === signal.key)) return []
    const { key, whole } = signal
    const expiry = signal.modality === 'metric' &&
      !signal.sparse && { expiresMs: REMOVED_MS + 2 * deviation.intervalMs }
    const kind = isCrippling && signal.unit === 'ms' && !signal.tail ? 'outage' : kindOf(deviation)
    return [{ key, whole, direction, threshold, observed, kind, holdMs: holdOf(deviation), ...expiry }]
  })
  return [...known, ...added].slice(0, MAX_SYMPTOMS)
}

/** `unknown`: it was failing, and too few requests have come since to say that it has stopped. */
export type Presence = 'present' | 'unknown' | 'gone'

const readingsOf = ({ key, whole, kind }: Symptom, history: History): readonly Reading[] =>
  history.readings({ key, whole, scale: kind === 'failure' ? 'share' : 'amount', harmful: 'up' })

export const lastShownMs = (symptom: Symptom, history: History, byMs: number): number | undefined =>
  readingsOf(symptom, history).findLast(({ value, endMs }) => endMs <= byMs && isDisturbed(symptom, value))?.endMs

export function presenceOf(symptom: Symptom, history: History, nowMs: number): Presence {
  const { kind, observed, holdMs, expiresMs = Number.POSITIVE_INFINITY } = symptom
  const readings = readingsOf(symptom, history)
  const last = readings.findLastIndex(({ value }) => isDisturbed(symptom, value))
  const lastMs = readings[last]?.endMs
  if (lastMs === undefined) return 'gone'
  if (lastMs === nowMs) return 'present'
  const since = readings.slice(last + 1)
  if (nowMs - lastMs <= holdMs) return since.length === 0 ? 'present' : 'unknown'
  const lastMetricMs = history.windows('metric').at(-1)?.endMs ?? 0
  if (kind === 'level' || (kind === 'outage' && lastMetricMs - lastMs > expiresMs)) return 'gone'
  const isCounted = kind === 'failure' && (readings[last]?.count ?? 0) > 0
  const needed = Math.max(MIN_REQUESTS, EXPECTED_FAILURES / observed)
  return (isCounted ? sumOf(since, ({ count }) => count) < needed : since.length === 0) ? 'unknown' : 'gone'
}
