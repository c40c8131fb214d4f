import { CallGraph } from '../../analysis/entities/call-graph.js'
import { spreadOf } from '../../analysis/signals/roles.js'
import type { CaseFile } from '../../schemas/case-file.js'
import { blamed, type Cause, type ChainLink, type Evidence } from '../../schemas/diagnosis.js'
import { cited } from './citations.js'

/** From the cause, up through the callers that it reached, to what users saw. */
export function causalChain(cause: Cause, caseFile: CaseFile): ChainLink[] {
  const graph = new CallGraph(caseFile.calls)
  const origin = blamed(cause)
  const reached = graph.dependentsOf(origin)
  const harms = cited(caseFile, caseFile.impact)
  // What was measured says more than a cluster's list of affected workloads.
  const impact =
    harms.find(
      (item) =>
        item.role !== 'cluster-fault' && (blamed(item) === origin || reached.has(blamed(item)) || !graph.has(origin)),
    ) ?? harms.find((item) => blamed(item) === origin)
  // Callers show the kind of trouble that users met, or else the kind that the cause itself shows.
  const passedOn =
    cited(caseFile, [impact?.id ?? '', ...cause.evidence])
      .map(({ role }) => spreadOf(role))
      .find((spread) => spread !== 'none') ?? 'delay'
  const signOf = (service: string): Evidence | undefined =>
    cited(caseFile, caseFile.candidates.find((other) => blamed(other) === service)?.evidence ?? []).find(
      (item) => item.direction === 'up' && spreadOf(item.role) === passedOn,
    )
  const furthest = impact ? blamed(impact) : [...reached].findLast(signOf)
  // Of several ways up, the one through troubled services is the one that the fault took.
  const path = furthest ? graph.pathUp(origin, furthest, (service) => signOf(service) !== undefined) : []

  const chain: ChainLink[] = [
    { stage: 'cause', component: origin, text: cause.type, evidence: cause.evidence.slice(0, 1) },
  ]
  for (const [index, service] of path.slice(1, impact ? -1 : undefined).entries()) {
    const sign = signOf(service)
    chain.push({
      stage: 'propagation',
      component: service,
      text: sign?.text ?? `calls ${path[index]}`,
      evidence: sign ? [sign.id] : [],
    })
  }
  if (impact) chain.push({ stage: 'impact', component: blamed(impact), text: impact.text, evidence: [impact.id] })
  return chain
}
