import { best, entry, groupBy } from '../collections.js'
import { isChange } from '../deviations/events.js'
import type { Scan } from '../deviations/scan.js'
import type { Topology } from '../entities/topology.js'
import { weighChange } from '../findings/release.js'
import type { Finding } from '../findings/rule.js'
import { compareText } from '../summaries/merge.js'
import { WEIGHTS } from '../weights.js'
import { explainByCluster } from './cluster.js'
import type { Harm } from './harm.js'
import { blameLinks } from './links.js'
import { weighNodes } from './nodes.js'
import { weighSurges } from './surges.js'
import { blameOf, combined, type Suspect } from './suspect.js'
import { discountEchoes, explainSymptoms } from './symptoms.js'

// Suspects are weighed against each other finding by finding, so these bound the work when everything fails at once.
const MAX_SUSPECTS = 300
const MAX_FINDINGS_OF_A_ROLE = 12

function suspectsOf(findings: readonly Finding[]): Map<string, Suspect> {
  const worstFirst = findings.filter(({ trouble }) => trouble > 0).sort((a, b) => b.trouble - a.trouble)
  const suspects = [...groupBy(worstFirst, ({ entity }) => entity)]
    .slice(0, MAX_SUSPECTS)
    .map(([id, own]): [string, Suspect] => {
      const byRole = [...groupBy(own, ({ deviation }) => deviation.signal.role).values()]
      return [id, { id, findings: byRole.flatMap((same) => same.slice(0, MAX_FINDINGS_OF_A_ROLE)), score: 0 }]
    })
  return new Map(suspects)
}

function score(suspects: ReadonlyMap<string, Suspect>): void {
  for (const suspect of suspects.values()) {
    suspect.findings.sort((a, b) => blameOf(b) - blameOf(a))
    suspect.score = combined(suspect.findings, blameOf)
    const isSymptom = suspect.score < 0.6 * combined(suspect.findings, (finding) => finding.trouble)
    suspect.explainedBy = isSymptom
      ? best(suspect.findings, (finding) => finding.trouble * finding.explained)?.explainedBy
      : undefined
  }
}

/** Changes are weighed by the trouble that nothing else accounts for, and may then account for it themselves. */
function weighChanges(suspects: Map<string, Suspect>, changes: readonly Finding[], topology: Topology): void {
  for (const change of changes) weighChange(change, (id) => suspects.get(id)?.findings ?? [], topology)
  const counted = changes.filter(({ trouble }) => trouble > 0)
  for (const change of counted) {
    entry(suspects, change.entity, () => ({ id: change.entity, findings: [], score: 0 })).findings.push(change)
  }
  if (counted.length) explainSymptoms(suspects, topology, ({ deviation }) => isChange(deviation.signal))
}

/** Where users plainly suffer, a cause has to lie on the way of their requests. */
function weighConnections(suspects: readonly Suspect[], harm: readonly Harm[], topology: Topology): void {
  const felt = harm.filter(
    ({ severity, entity, deviation }) =>
      severity !== 'minor' && deviation.strength >= WEIGHTS.convincing && topology.isInGraph(entity),
  )
  if (felt.length === 0) return
  for (const suspect of suspects) {
    const upstream = topology.upstreamOf(suspect.id)
    const isHarm = harm.some(({ entity, severity }) => entity === suspect.id && severity !== 'minor')
    const explainsOthers = suspects.some(({ explainedBy }) => explainedBy === suspect.id)
    suspect.isUnconnected = !isHarm && !explainsOthers && !felt.some(({ entity }) => upstream.has(entity))
    if (suspect.isUnconnected) suspect.score *= WEIGHTS.unconnected
  }
}

/** The suspects, the likeliest cause first. Names only settle exact ties. */
export function rank(findings: readonly Finding[], harm: readonly Harm[], scan: Scan, topology: Topology): Suspect[] {
  blameLinks(findings, scan, topology)
  const suspects = suspectsOf(findings.filter(({ deviation }) => !isChange(deviation.signal)))
  if (suspects.size === 0) return []
  discountEchoes(suspects, topology)
  explainSymptoms(suspects, topology)
  explainByCluster(suspects, topology)
  weighChanges(
    suspects,
    findings.filter(({ deviation }) => isChange(deviation.signal)),
    topology,
  )
  weighSurges(suspects, topology)
  score(suspects)
  weighNodes(suspects, topology)
  score(suspects)
  const scored = [...suspects.values()].filter((suspect) => suspect.score > 0)
  weighConnections(scored, harm, topology)
  return scored.sort((a, b) => b.score - a.score || compareText(a.id, b.id))
}
