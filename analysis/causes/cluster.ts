// What a cluster's own parts explain in the workloads that they serve.
import type { Topology } from '../entities/topology.js'
import { WEIGHTS } from '../weights.js'
import { beganTogether } from './order.js'
import { blameOf, explain, type Suspect } from './suspect.js'

const DNS_SERVER = /\b(core|kube-|node-local-)dns\b/

/** The cluster's objects say outright which workloads a fault has reached. */
function explainByObjects(suspects: ReadonlyMap<string, Suspect>): void {
  for (const { id, findings } of suspects.values()) {
    for (const { name } of findings.flatMap(({ deviation }) => deviation.latest.fault?.affected ?? [])) {
      const symptoms = name === id ? [] : (suspects.get(name)?.findings ?? [])
      for (const symptom of symptoms.filter(({ deviation }) => !deviation.latest.fault))
        explain(symptom, WEIGHTS.explained, id)
    }
  }
}

/** Calls to the pods of a dead node fail without saying which pod they were for. */
function explainByDeadNode(
  { id, findings }: Suspect,
  suspects: ReadonlyMap<string, Suspect>,
  topology: Topology,
): void {
  const outage = findings.find(
    (finding) => finding.deviation.signal.role === 'up' && blameOf(finding) >= WEIGHTS.convincing,
  )
  if (!outage) return
  for (const finding of topology
    .tenants()
    .get(id)
    ?.flatMap((tenant) => suspects.get(tenant)?.findings ?? []) ?? []) {
    if (!finding.deviation.latest.fault && beganTogether(outage.deviation, finding.deviation))
      explain(finding, WEIGHTS.explained, id)
  }
}

/** No call to the cluster's DNS shows in spans, so the failed lookups are the link. */
function explainByDns(server: Suspect, suspects: ReadonlyMap<string, Suspect>): void {
  if (!server.findings.some((finding) => blameOf(finding) >= WEIGHTS.troubled)) return
  const findings = [...suspects.values()].flatMap((suspect) => (suspect === server ? [] : suspect.findings))
  const lookups = findings.filter(({ failure }) => failure.reason === 'dns-failure')
  const isOfLookup = ({ entity, deviation: { signal } }: (typeof findings)[number]): boolean =>
    lookups.some((lookup) => lookup.entity === entity || lookup.entity === signal.caller)
  for (const finding of findings.filter(isOfLookup)) explain(finding, WEIGHTS.explained, server.id)
}

export function explainByCluster(suspects: ReadonlyMap<string, Suspect>, topology: Topology): void {
  explainByObjects(suspects)
  for (const suspect of suspects.values()) {
    if (topology.kindOf(suspect.id) === 'node') explainByDeadNode(suspect, suspects, topology)
    else if (DNS_SERVER.test(suspect.id)) explainByDns(suspect, suspects)
  }
}
