import { groupBy } from '../collections.js'
import type { Deviation } from '../deviations/deviation.js'
import type { Scan } from '../deviations/scan.js'
import { spreadOf } from '../deviations/traits.js'
import { alarmingWords } from '../series/lexicon.js'
import type { Signal } from '../series/signal.js'
import { ramp } from '../statistics.js'
import { keyOf } from '../summaries/merge.js'

/** A reason to take a deviation less seriously than its size suggests. It gives a factor from 0 to 1. */
type Discount = (scan: Scan) => (deviation: Deviation) => number

/** What is left of a deviation to which a discount applies in full. */
const DISCOUNTED = 0.35
const BLIP = 0.6
/** A suspect that did a tenth of the harm keeps 40% of its weight. */
const HARM_EXPONENT = 0.4
/** A step that is taken this rarely, or missed this rarely, is not a usual alternative. */
const RARE_SHARE = 0.05
/** An alarming word that stands in this many of a system's everyday lines is just how that system talks. */
const EVERYDAY_TEMPLATES = 3

/** The services that report spans of their own. */
export function tracedServices({ examined }: Scan): Set<string> {
  return new Set(examined.filter((signal) => signal.role === 'self-time').map((signal) => signal.owner))
}

/** Harm can be compared within each of these kinds. */
function harmKind({ modality, role, scale }: Signal): string | undefined {
  if (role === 'latency') return 'delay'
  const countsFailures = scale === 'share' && spreadOf(role) === 'failure' && role !== 'log-line'
  return countsFailures ? keyOf('failure', modality === 'metric') : undefined
}

/** A cause does about as much harm as any of its symptoms. A rarely used path that looks dreadful does not. */
const littleHarm: Discount = ({ deviations }) => {
  const factors = new Map<Deviation, number>()
  const worstOf = (some: Deviation[]): number =>
    some.reduce((most, { harm, strength }) => Math.max(most, harm * strength), 0)
  for (const [kind, peers] of groupBy(deviations, ({ signal }) => harmKind(signal))) {
    if (kind === undefined) continue
    const worst = worstOf(peers)
    for (const own of groupBy(peers, ({ signal }) => signal.owner).values()) {
      const factor = Math.max(DISCOUNTED, (worstOf(own) / worst) ** HARM_EXPONENT)
      for (const deviation of own) factors.set(deviation, factor)
    }
  }
  return (deviation) => factors.get(deviation) ?? 1
}

/**
 * A span that ends early, takes a new path or drops a step that it always took has broken. A shift between paths that
 * are both usual may only be other input.
 */
const usualPath: Discount =
  () =>
  ({ signal: { step }, direction, baseline }) => {
    if (!step) return 1
    const isBreak = direction === 'up' ? baseline <= RARE_SHARE || step.next === '' : baseline >= 1 - RARE_SHARE
    return isBreak ? 1 : DISCOUNTED
  }

/** More CPU for more requests is work, not a fault, as long as there is room for it. */
const moreWork: Discount = ({ deviations }) => {
  const surges = groupBy(
    deviations.filter(({ signal, direction }) => signal.role === 'traffic' && direction === 'up'),
    ({ signal }) => signal.owner,
  )
  return ({ signal, strength, observed }) => {
    if (signal.role !== 'cpu' && signal.role !== 'cpu-throttling') return 1
    const surge = Math.max(0, ...(surges.get(signal.owner) ?? []).map((traffic) => traffic.strength))
    const room = signal.scale === 'utilization' ? ramp(1 - observed, 0, 0.3) : 1
    return 1 - (1 - DISCOUNTED) * ramp(surge / strength, 0.3, 0.7) * room
  }
}

/** A latency that spans split into self time and wire time, or a resource that is also given as a share of its limit. */
const betterTwin: Discount = (scan) => {
  const traced = tracedServices(scan)
  const limited = new Set(
    scan.examined.filter(({ scale }) => scale === 'utilization').map(({ owner, role }) => keyOf(owner, role)),
  )
  return ({ signal: { owner, role, scale } }) => {
    const isUndivided = (role === 'latency' || role === 'duration') && traced.has(owner)
    return isUndivided || (scale === 'amount' && limited.has(keyOf(owner, role))) ? DISCOUNTED : 1
  }
}

/** One odd window that has passed is what most systems call a normal day. */
const blip: Discount =
  () =>
  ({ stretch, hasEnded }) =>
    stretch.length === 1 && hasEnded ? BLIP : 1

/** This is how the lexicon adapts to each system. */
const everydayWords: Discount = ({ examined, deviations }) => {
  const moved = new Set(deviations.map(({ signal }) => signal.key))
  const everyday = examined.filter(({ role, key }) => role === 'warning-log' && !moved.has(key))
  const uses = groupBy(
    everyday.flatMap(({ name }) => [...new Set(alarmingWords(name))]),
    (word) => word,
  )
  return ({ signal }) => {
    const words = signal.role === 'warning-log' ? alarmingWords(signal.name) : []
    return words.length > 0 && words.every((word) => (uses.get(word)?.length ?? 0) >= EVERYDAY_TEMPLATES)
      ? DISCOUNTED
      : 1
  }
}

/** All the discounts together. */
export const discounts: Discount = (scan) => {
  const factors = [littleHarm, usualPath, moreWork, betterTwin, blip, everydayWords].map((discount) => discount(scan))
  return (deviation) => factors.reduce((product, factor) => product * factor(deviation), 1)
}
