import { best, entry } from '../collections.js'
import type { Topology } from '../entities/topology.js'
import type { Finding } from '../findings/rule.js'
import { hasRole } from '../signals/roles.js'
import { WEIGHTS } from '../weights.js'
import { beganTogether } from './order.js'
import { blameOf, explain, type Suspect, troubledPods } from './suspect.js'

/** The share of a node's services that must be in trouble for the node to be blamed. */
const MOST_TENANTS = 0.6
/** The lesser of two alike scores is at least this share of the greater. */
const ALIKE = 0.7

function blameNode(node: Suspect, tenants: readonly Suspect[]): void {
  for (const finding of tenants.flatMap((tenant) => tenant.findings)) explain(finding, WEIGHTS.explained, node.id)
}

/** A node's fault hits its services in the same way, about as hard, and at about the same time. */
function largestAlike(victims: readonly Suspect[]): Suspect[] {
  const areAlike = (a: Suspect, b: Suspect): boolean => {
    const [first, second] = [a.findings[0]?.deviation, b.findings[0]?.deviation]
    if (!first || !second || first.signal.role !== second.signal.role) return false
    return beganTogether(first, second) && Math.min(a.score, b.score) >= ALIKE * Math.max(a.score, b.score)
  }
  return (
    best(
      victims.map((one) => victims.filter((other) => areAlike(one, other))),
      (group) => group.length,
    ) ?? []
  )
}

/** Settles, for each node, whether it troubles its services or one of them troubles it. */
export function weighNodes(suspects: Map<string, Suspect>, topology: Topology): void {
  // The audit of a cluster has already settled this for its own faults.
  const troubled = [...suspects.values()].filter(
    ({ id, score, findings }) =>
      !topology.isPlace(id) && score >= WEIGHTS.troubled && !findings[0]?.deviation.latest.fault,
  )
  if (troubled.length === 0) return
  const tenantsByNode = topology.tenants()
  const nodesOf = new Map(troubled.map((suspect) => [suspect, troubledPods(suspect, topology).map((pod) => pod.node)]))
  for (const [name, tenants] of tenantsByNode) {
    // A service whose pods on other nodes suffer too is not this node's victim.
    const victims = troubled.filter(
      (suspect) =>
        nodesOf.get(suspect)?.includes(name) && nodesOf.get(suspect)?.every((node) => !node || node === name),
    )
    const own = suspects.get(name)
    const inTrouble = own && own.score >= WEIGHTS.troubled ? own : undefined
    const alike = largestAlike(victims)
    const isShared = alike.length >= 2 && alike.length >= MOST_TENANTS * tenants.length
    if (isShared && (inTrouble || tenantsByNode.size > 1)) {
      const node = entry(suspects, name, () => ({ id: name, findings: [], score: 0 }))
      node.findings.push(
        ...alike.flatMap(({ findings }) =>
          findings
            .slice(0, 1)
            .map((finding): Finding => ({ ...finding, entity: name, trouble: blameOf(finding), explained: 0 })),
        ),
      )
      blameNode(node, alike)
    } else if (inTrouble) {
      const roles = new Set(inTrouble.findings.map(({ deviation }) => deviation.signal.role))
      const hog = victims.find(({ findings }) =>
        findings.some(
          ({ deviation: { signal }, trouble, spreads }) =>
            trouble >= WEIGHTS.troubled &&
            roles.has(signal.role) &&
            spreads === 'none' &&
            !hasRole(signal, 'up', 'reporting'),
        ),
      )
      if (hog) for (const finding of inTrouble.findings) explain(finding, WEIGHTS.explained, hog.id)
      else
        blameNode(
          inTrouble,
          victims.filter((victim) => victim.score < 2 * inTrouble.score),
        )
    }
  }
}
