import { entry, groupBy } from '../collections.js'
import type { Deviation } from '../deviations/deviation.js'
import type { Scan } from '../deviations/scan.js'
import { TRAITS, weightOf } from '../deviations/traits.js'
import type { Signal } from '../series/signal.js'
import { ramp } from '../statistics.js'
import { keyOf } from '../summaries/merge.js'
import { blameLinks } from './links.js'
import { combined, type Suspect } from './suspect.js'

/**
 * The weight of a signal that has a better twin: a latency that spans split into self time and wire time, or the use of
 * a resource that is also reported as a share of its limit.
 */
const SECOND_BEST = 0.3

/** Harm is comparable within each of these kinds. */
function harmKind({ modality, role, scale }: Signal): string | undefined {
  if (role === 'latency') return 'delay'
  return scale === 'share' && TRAITS[role].spreads === 'failure' && role !== 'log-line'
    ? keyOf('failure', modality === 'metric')
    : undefined
}

/** A cause does about as much harm as any of its symptoms. A rarely used path that looks dreadful does not. */
function harmFactors(deviations: readonly Deviation[]): Map<Deviation, number> {
  const factors = new Map<Deviation, number>()
  const felt = ({ harm, strength }: Deviation): number => harm * strength
  for (const [kind, peers] of groupBy(deviations, ({ signal }) => harmKind(signal))) {
    if (kind === undefined) continue
    const most = Math.max(...peers.map(felt))
    for (const own of groupBy(peers, ({ signal }) => signal.owner).values()) {
      const share = Math.max(...own.map(felt)) / most
      for (const deviation of own) factors.set(deviation, Math.max(0.4, share ** 0.4))
    }
  }
  return factors
}

/**
 * A span that ends early, takes a new path or drops a step that it always took has broken. A shift between paths that
 * are both usual may only be other input.
 */
function breakFactor({ signal, direction, baseline }: Deviation): number {
  if (!signal.step) return 1
  const isBreak = direction === 'up' ? baseline <= 0.05 || signal.step.next === '' : baseline >= 0.95
  return isBreak ? 1 : SECOND_BEST
}

/** More CPU for more requests is work, not a fault. */
function loadFactor(deviation: Deviation, surges: ReadonlyMap<string, Deviation[]>): number {
  if (deviation.signal.role !== 'cpu' && deviation.signal.role !== 'cpu-throttling') return 1
  const surge = Math.max(0, ...(surges.get(deviation.signal.owner) ?? []).map(({ strength }) => strength))
  return (
    1 -
    0.6 *
      ramp(surge / deviation.strength, 0.3, 0.7) *
      (deviation.signal.scale === 'utilization' ? Math.max(0, 1 - deviation.observed) : 1)
  )
}

/** Hands each deviation to the service or node that it speaks against. */
export function gatherSigns({ deviations, examined }: Scan): Map<string, Suspect> {
  const traced = new Set(examined.filter((signal) => signal.role === 'self-time').map((signal) => signal.owner))
  // All that is seen of a database or an outside API is how long its callers wait.
  const isLink = ({ role, caller, owner }: Signal): boolean =>
    role === 'wire-time' || (role === 'duration' && caller !== undefined && !traced.has(owner))

  const suspects = new Map<string, Suspect>()
  const hold = (name: string, deviation: Deviation, factor: number): void => {
    const suspect = entry(suspects, name, () => ({ name, isNode: deviation.signal.ownerIsNode, signs: [], score: 0 }))
    const trouble = deviation.strength * weightOf(deviation.signal, deviation.direction) * factor
    suspect.signs.push({ deviation, trouble, explained: 0 })
  }

  const limited = new Set(
    examined.filter(({ scale }) => scale === 'utilization').map(({ owner, role }) => keyOf(owner, role)),
  )
  const surges = groupBy(
    deviations.filter(({ signal, direction }) => signal.role === 'traffic' && direction === 'up'),
    ({ signal }) => signal.owner,
  )
  const harm = harmFactors(deviations)
  for (const deviation of deviations.filter(({ signal }) => !isLink(signal))) {
    const { owner, role, scale } = deviation.signal
    const undivided = (role === 'latency' || role === 'duration') && traced.has(owner)
    const outranked = scale === 'amount' && limited.has(keyOf(owner, role))
    hold(
      owner,
      deviation,
      (harm.get(deviation) ?? 1) *
        breakFactor(deviation) *
        loadFactor(deviation, surges) *
        (undivided || outranked ? SECOND_BEST : 1),
    )
  }
  const ownTrouble = (service: string): number =>
    combined(
      suspects.get(service)?.signs.filter(({ deviation }) => deviation.signal.role === 'cpu') ?? [],
      (sign) => sign.trouble,
    )
  const slowLinks = deviations.filter(({ signal }) => isLink(signal))
  for (const { service, deviation, coverage } of blameLinks(slowLinks, examined.filter(isLink), ownTrouble)) {
    hold(service, deviation, 0.3 + 0.7 * coverage)
  }
  return suspects
}
