import type { Topology } from '../entities/topology.js'
import { hasRole } from '../signals/roles.js'
import { WEIGHTS } from '../weights.js'
import { overlap } from './order.js'
import type { Suspect } from './suspect.js'

/** Whether its main finding is one that no other entity can have caused. */
function failsByItself({ findings: [lead], score }: Suspect): boolean {
  if (!lead || score < WEIGHTS.convincing) return false
  return hasRole(
    lead.deviation.signal,
    'cpu',
    'cpu-throttling',
    'memory',
    'disk',
    'oom',
    'restarts',
    'up',
    'cluster-fault',
  )
}

const faultsOf = ({ findings }: Suspect): string[] =>
  findings.flatMap(({ deviation }) => deviation.latest.fault?.affected.map(({ name }) => name) ?? [])

/**
 * Whether two suspects may be parts of one problem: one calls, feeds or hosts the other, or a caller of both is in trouble.
 * Where nothing is known of their calls they may be, unless each plainly has a different failure of its own.
 */
export function areConnected(a: Suspect, b: Suspect, suspects: readonly Suspect[], topology: Topology): boolean {
  if (a.id === b.id || a.explainedBy === b.id || b.explainedBy === a.id) return true
  if (faultsOf(a).includes(b.id) || faultsOf(b).includes(a.id)) return true
  const [aboveA, aboveB] = [topology.upstreamOf(a.id), topology.upstreamOf(b.id)]
  const areBothOwn = failsByItself(a) && failsByItself(b)
  if (areBothOwn && [a, b].every(({ findings }) => findings[0]?.deviation.latest.fault)) return false
  if (aboveA.has(b.id) || aboveB.has(a.id)) return true
  const placed = [a, b].filter(({ id }) => topology.isInGraph(id))
  if (placed.length === 0)
    return !areBothOwn || a.findings[0]?.deviation.signal.role === b.findings[0]?.deviation.signal.role
  const isTroubled = ({ id, findings }: Suspect): boolean =>
    aboveA.has(id) && aboveB.has(id) && findings.some(({ trouble }) => trouble >= WEIGHTS.troubled / 2)
  return suspects.some(isTroubled)
}

/** Whether two suspects are two faults, and not two theories of one. */
export function areSeparate(a: Suspect, b: Suspect, topology: Topology): boolean {
  const [first, second] = [a.findings[0]?.deviation, b.findings[0]?.deviation]
  if (a === b || !first || !second) return false
  const lesser = Math.min(a.score, b.score)
  if (!overlap(first, second)) return lesser >= (WEIGHTS.troubled + WEIGHTS.convincing) / 2
  if (lesser < WEIGHTS.convincing) return false
  if (failsByItself(a) && failsByItself(b)) return true
  const isRelated = topology.upstreamOf(a.id).has(b.id) || topology.upstreamOf(b.id).has(a.id)
  const areBothPlaced = topology.isInGraph(a.id) && topology.isInGraph(b.id)
  return (
    areBothPlaced &&
    !isRelated &&
    (first.signal.role !== second.signal.role || hasRole(first.signal, 'errors', 'no-answer'))
  )
}
