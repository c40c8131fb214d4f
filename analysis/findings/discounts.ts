import type { Signal } from '../../schemas/series.js'
import { groupBy } from '../collections.js'
import type { Deviation } from '../deviations/deviation.js'
import { linesIn } from '../deviations/new-errors.js'
import type { Scan } from '../deviations/scan.js'
import type { Topology } from '../entities/topology.js'
import { isExcusable } from '../memory/usual-range.js'
import { alarmingWords } from '../signals/logs.js'
import { hasRole, spreadOf } from '../signals/roles.js'
import { ramp } from '../statistics.js'
import { keyOf } from '../summaries/merge.js'
import { WEIGHTS } from '../weights.js'

/** A reason to take a deviation less seriously than its size suggests. It gives a factor from 0 to 1. */
type Discount = (scan: Scan, topology: Topology) => (deviation: Deviation) => number

/** A step that is taken this rarely, or missed this rarely, is not a usual alternative. */
const RARE_SHARE = 0.05
/** An alarming word that stands in this many of a system's everyday lines is just how that system talks. */
const EVERYDAY_TEMPLATES = 3

const countsFailures = ({ scale, role }: Signal): boolean =>
  scale === 'share' && spreadOf(role) === 'failure' && role !== 'log-line'

/** Harm can be compared within each of these kinds. */
function harmKind({ signal, isNew }: Deviation): string | undefined {
  if (signal.role === 'latency') return keyOf('delay', signal.guessed ?? '', signal.tail ?? '')
  return countsFailures(signal) && !isNew
    ? keyOf('failure', signal.modality === 'metric', signal.guessed ?? '')
    : undefined
}

/** A cause does about as much harm as any of its symptoms, so a bad move on a rarely used path counts for less. */
const littleHarm: Discount = ({ deviations }) => {
  const factors = new Map<Deviation, number>()
  const worstOf = (some: Deviation[]): number =>
    some.reduce((most, { harm, strength }) => Math.max(most, harm * strength), 0)
  for (const [kind, peers] of groupBy(deviations, harmKind)) {
    if (kind === undefined) continue
    const worst = worstOf(peers)
    for (const own of groupBy(peers, ({ signal }) => signal.entity).values()) {
      const factor = Math.max(WEIGHTS.discounted, (worstOf(own) / worst) ** WEIGHTS.harmExponent)
      for (const deviation of own) factors.set(deviation, factor)
    }
  }
  return (deviation) => factors.get(deviation) ?? 1
}

/** A share of failures also rises when successes go missing, as under tail sampling. Then no more fail than before. */
export const isNoMoreFailures = ({ signal, stretch, usualCount = 0, volume, isNew }: Deviation): boolean =>
  countsFailures(signal) &&
  !signal.step &&
  !isNew &&
  signal.modality !== 'metric' &&
  linesIn(stretch) < 1.5 * usualCount + 4 * Math.sqrt(usualCount) &&
  volume < 0.5

const sameFailures: Discount = () => (deviation) => (isNoMoreFailures(deviation) ? 0 : 1)

/**
 * A span that ends early, takes a new path or drops a step that it always took has broken. A shift between paths that
 * are both usual may only be other input.
 */
const usualPath: Discount =
  () =>
  ({ signal: { step }, direction, baseline }) => {
    if (!step) return 1
    const isBreak = direction === 'up' ? baseline <= RARE_SHARE || step.next === '' : baseline >= 1 - RARE_SHARE
    return isBreak ? 1 : WEIGHTS.discounted
  }

/** More CPU for more requests is work, not a fault, as long as there is room for it. */
const moreWork: Discount = ({ deviations }) => {
  const surges = groupBy(
    deviations.filter(({ signal, direction }) => signal.role === 'traffic' && direction === 'up'),
    ({ signal }) => signal.entity,
  )
  return ({ signal, strength, observed }) => {
    if (!hasRole(signal, 'cpu', 'cpu-throttling')) return 1
    const surge = Math.max(0, ...(surges.get(signal.entity) ?? []).map((traffic) => traffic.strength))
    const room = signal.scale === 'utilization' ? ramp(1 - observed, 0, 0.3) : 1
    return 1 - (1 - WEIGHTS.discounted) * ramp(surge / strength, 0.3, 0.7) * room
  }
}

/**
 * Something measures the same thing better: spans split a latency into self time and wire time, a resource is also given
 * as a share of its limit, or the catalogue knows a metric that did not move where a guessed one did.
 */
const betterMeasure: Discount = ({ examined, deviations }, topology) => {
  const keysOf = (signals: Signal[]): Set<string> => new Set(signals.map(({ entity, role }) => keyOf(entity, role)))
  const isKnown = ({ modality, guessed }: Signal): boolean => modality === 'metric' && !guessed
  const limited = keysOf(examined.filter(({ scale }) => scale === 'utilization'))
  const known = keysOf(examined.filter(isKnown))
  const confirmed = keysOf(deviations.map(({ signal }) => signal).filter(isKnown))
  const waiting = new Set(deviations.filter(({ signal }) => signal.unit === 'ms').map(({ signal }) => signal.caller))
  return ({ signal }) => {
    const key = keyOf(signal.entity, signal.role)
    if (signal.guessed && known.has(key) && !confirmed.has(key)) return WEIGHTS.discounted
    const isPlainlyOwn = isKnown(signal) && !signal.caller && !waiting.has(signal.entity)
    const isUndivided = hasRole(signal, 'latency', 'duration') && topology.isTraced(signal.entity) && !isPlainlyOwn
    return isUndivided || (signal.scale === 'amount' && signal.guessed && limited.has(key)) ? WEIGHTS.discounted : 1
  }
}

/** Scales down a deviation that lasted one window and has ended, and one of the slowest requests alone. */
const slight: Discount =
  () =>
  ({ stretch, hasEnded, signal }) =>
    (stretch.length === 1 && hasEnded ? WEIGHTS.brief : 1) * (signal.tail ? WEIGHTS.tail : 1)

/** Scales down a warning whose alarming words are all common in this system's everyday lines. */
const everydayWords: Discount = ({ examined, deviations }) => {
  const moved = new Set(deviations.map(({ signal }) => signal.key))
  const everyday = examined.filter(({ role, key }) => role === 'warning-log' && !moved.has(key))
  const uses = groupBy(
    everyday.flatMap(({ name }) => [...new Set(alarmingWords(name))]),
    (word) => word,
  )
  return ({ signal }) => {
    const words = signal.role === 'warning-log' ? alarmingWords(signal.name) : []
    const isEveryday = words.length > 0 && words.every((word) => (uses.get(word)?.length ?? 0) >= EVERYDAY_TEMPLATES)
    return isEveryday ? WEIGHTS.discounted : 1
  }
}

/** Where a service's telemetry is missing, its silence and the changed spans of its callers are no evidence. */
const blindSpot: Discount = ({ deviations }, topology) => {
  const unseen = deviations
    .filter(({ signal }) => signal.role === 'missing-telemetry')
    .map(({ signal }) => signal.entity)
  const affected = new Set(
    unseen.flatMap((id) => [id, ...topology.calls.callersOf(id), ...topology.queues.callersOf(id)]),
  )
  return ({ signal }) =>
    affected.has(signal.entity) &&
    hasRole(signal, 'call-sequence', 'log-sequence', 'self-time', 'consumption', 'call-rate', 'reporting')
      ? 0
      : 1
}

/** Scales down what a signal often does anyway, unless that is harm. */
const familiar: Discount =
  () =>
  ({ memory, signal }) =>
    memory === 'usual' && isExcusable(signal) ? WEIGHTS.discounted : 1

/** All the discounts together. */
export const discounts: Discount = (scan, topology) => {
  const all = [littleHarm, sameFailures, usualPath, moreWork, betterMeasure, slight, everydayWords, blindSpot, familiar]
  const factors = scan.deviations.length ? all.map((discount) => discount(scan, topology)) : []
  return (deviation) => factors.reduce((product, factor) => product * factor(deviation), 1)
}
