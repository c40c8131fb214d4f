import { best, entry } from '../collections.js'
import { spreadOf } from '../deviations/traits.js'
import type { Layout } from './layout.js'
import { beganTogether } from './order.js'
import { blameOf, explain, MOST_EXPLAINED, type Sign, type Suspect } from './suspect.js'

/** A score that is more than background. */
const TROUBLED = 0.2
/** The share of a node's services that must be in trouble for the node to be blamed. */
const MOST_TENANTS = 0.6
/** The lesser of two alike scores is at least this share of the greater. */
const ALIKE = 0.7

function blameNode(node: Suspect, tenants: readonly Suspect[]): void {
  for (const sign of tenants.flatMap((tenant) => tenant.signs)) explain(sign, MOST_EXPLAINED, node.name)
}

/** A node's fault hits its services in the same way, about as hard, and at about the same time. */
function largestAlike(victims: readonly Suspect[]): Suspect[] {
  const areAlike = (a: Suspect, b: Suspect): boolean => {
    const [first, second] = [a.signs[0]?.deviation, b.signs[0]?.deviation]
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
export function weighNodes(suspects: Map<string, Suspect>, layout: Layout): void {
  const tenantsByNode = layout.tenants()
  const troubled = [...suspects.values()].filter((suspect) => !suspect.isNode && suspect.score >= TROUBLED)
  const nodesOf = new Map(
    troubled.map((suspect) => [suspect, layout.troubledPods(suspect).map((pod) => layout.nodeOf(suspect.name, pod))]),
  )
  for (const [name, tenants] of tenantsByNode) {
    // A service whose pods on other nodes suffer too is not this node's victim.
    const victims = troubled.filter(
      (suspect) =>
        nodesOf.get(suspect)?.includes(name) && nodesOf.get(suspect)?.every((node) => !node || node === name),
    )
    const own = suspects.get(name)
    const inTrouble = own?.isNode && own.score >= TROUBLED ? own : undefined
    const alike = largestAlike(victims)
    const isShared = alike.length >= 2 && alike.length >= MOST_TENANTS * tenants.size
    if (isShared && (inTrouble || tenantsByNode.size > 1)) {
      const node = entry(suspects, name, () => ({ name, isNode: true, signs: [], score: 0 }))
      node.signs.push(
        ...alike.flatMap(({ signs }) =>
          signs.slice(0, 1).map((sign): Sign => ({ ...sign, trouble: blameOf(sign), explained: 0 })),
        ),
      )
      blameNode(node, alike)
    } else if (inTrouble) {
      const roles = new Set(inTrouble.signs.map(({ deviation }) => deviation.signal.role))
      const hog = victims.find(({ signs }) =>
        signs.some(
          ({ deviation: { signal }, trouble }) =>
            trouble >= TROUBLED && roles.has(signal.role) && spreadOf(signal.role) === 'none',
        ),
      )
      if (hog) for (const sign of inTrouble.signs) explain(sign, MOST_EXPLAINED, hog.name)
      else
        blameNode(
          inTrouble,
          victims.filter((victim) => victim.score < 2 * inTrouble.score),
        )
    }
  }
}
