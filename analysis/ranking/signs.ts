import { entry, groupBy } from '../collections.js'
import type { Deviation } from '../deviations/deviation.js'
import type { Scan } from '../deviations/scan.js'
import { weightOf } from '../deviations/traits.js'
import { type Signal, UNCOUNTED } from '../series/signal.js'
import { ramp, totalWeight } from '../statistics.js'
import { keyOf } from '../summaries/merge.js'
import { blameLinks } from './links.js'
import { combined, type Suspect } from './suspect.js'

/** Where spans split a delay into self time and wire time, the undivided figures add little. */
const UNDIVIDED_DELAY = 0.3

/** Seconds lost or requests failed, in all. */
export function harmOf({ observed, baseline, stretch }: Deviation): number {
  return Math.abs(observed - baseline) * totalWeight(stretch)
}

/** A cause does about as much harm as any of its symptoms. A rarely used path that looks dreadful does not. */
function harmFactors(deviations: readonly Deviation[]): Map<Deviation, number> {
  const counted = deviations.filter(
    ({ signal, stretch }) =>
      signal.modality === 'metric' &&
      (signal.role === 'latency' || signal.role === 'errors') &&
      stretch[0]?.weight !== UNCOUNTED,
  )
  const factors = new Map<Deviation, number>()
  for (const peers of groupBy(counted, ({ signal }) => keyOf(signal.role, signal.name)).values()) {
    const most = Math.max(...peers.map(harmOf))
    for (const peer of peers)
      factors.set(peer, 0.4 + 0.6 * ramp(Math.log(harmOf(peer) / most), Math.log(0.05), Math.log(0.5)))
  }
  return factors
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

  const harm = harmFactors(deviations)
  for (const deviation of deviations.filter(({ signal }) => !isLink(signal))) {
    const { owner, role } = deviation.signal
    const undivided = (role === 'latency' || role === 'duration') && traced.has(owner)
    hold(owner, deviation, (harm.get(deviation) ?? 1) * (undivided ? UNDIVIDED_DELAY : 1))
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
