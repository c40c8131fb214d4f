import type { Assessment } from '../../analysis/assess.js'
import type { Deviation } from '../../analysis/deviations/deviation.js'
import type { Signal } from '../../analysis/series/signal.js'
import type { Severity } from '../../schemas/diagnosis.js'

const MIN_STRENGTH = 0.15
// The rise in the share of failed requests, and the factor by which latency grew, at which each severity begins.
const CRITICAL = { failed: 0.2, slower: 10 }
const MAJOR = { failed: 0.01, slower: 2 }

/** 1 at the level where a move is critical. */
function gravity({ signal, baseline, observed }: Deviation, limits = CRITICAL): number {
  if (signal.scale === 'share') return (observed - baseline) / limits.failed
  return signal.role === 'errors'
    ? 0
    : Math.log(observed / Math.max(baseline, observed / 1000)) / Math.log(limits.slower)
}

/**
 * The errors and delays that users met, worst first. With traces, those are of the operations that begin them, or
 * failing that of the calls that those services make, since a gateway's own figures blend all its routes. Without, they are of the
 * services that nothing is known to call.
 */
export function userImpact({ scan, graph }: Assessment): Deviation[] {
  const entrances = new Set(scan.examined.filter((signal) => signal.userFacing).map((signal) => signal.owner))
  const facesUsers = ({ userFacing, caller = '', owner }: Signal): boolean =>
    entrances.size > 0 ? userFacing || entrances.has(caller) : graph.callersOf(owner).size === 0
  const felt = scan.deviations.filter(
    ({ signal, strength }) =>
      strength >= MIN_STRENGTH && ['errors', 'latency', 'duration'].includes(signal.role) && facesUsers(signal),
  )
  const direct = felt.filter(({ signal }) => signal.userFacing)
  return (direct.length > 0 ? direct : felt).sort((a, b) => gravity(b) - gravity(a))
}

export function severityOf(impact: readonly Deviation[]): Severity {
  if (impact.some((deviation) => gravity(deviation) >= 1)) return 'critical'
  return impact.some((deviation) => gravity(deviation, MAJOR) >= 1) ? 'major' : 'minor'
}
