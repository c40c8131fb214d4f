import type { ObjectOf, Peer } from '../../schemas/cluster-objects.js'
import { best } from '../collections.js'
import { addressesOf } from './addresses.js'
import type { Cluster } from './cluster.js'
import { type Finding, fact, kubectl, ofNamespace, ofWorkload } from './finding.js'
import { type Complaint, currentComplaints, logFact, UNREACHABLE } from './logs.js'
import { HOUR, portNumber, type Service, updatedMs } from './objects.js'
import { selects, spellSelector } from './selectors.js'
import type { Workload } from './workloads.js'

type Policy = ObjectOf<'NetworkPolicy'>
type Direction = 'Ingress' | 'Egress'
type Rule = { peers: Peer[]; ports: Policy['spec']['ingress'][number]['ports'] }

const labelsOf = ({ pods, labels }: Workload) => pods[0]?.metadata.labels ?? labels

function policiesOn(workload: Workload, direction: Direction, cluster: Cluster): Policy[] {
  return cluster.all('NetworkPolicy', workload.namespace).filter(({ spec }) => {
    const types = spec.policyTypes.length ? spec.policyTypes : ['Ingress', ...(spec.egress.length ? ['Egress'] : [])]
    return types.includes(direction) && selects(spec.podSelector, labelsOf(workload))
  })
}

function rulesOf({ spec }: Policy, direction: Direction): Rule[] {
  return direction === 'Ingress'
    ? spec.ingress.map(({ from, ports }) => ({ peers: from, ports }))
    : spec.egress.map(({ to, ports }) => ({ peers: to, ports }))
}

/** What cannot be told, such as an ipBlock or the labels of a namespace that is not known, counts as allowed. */
function admits(
  { podSelector, namespaceSelector, ipBlock }: Peer,
  other: Workload,
  home: string,
  cluster: Cluster,
): boolean {
  if (ipBlock) return true
  const namespace = cluster.get('Namespace', '', other.namespace)
  const isInScope = namespaceSelector
    ? !namespace || selects(namespaceSelector, namespace.metadata.labels)
    : other.namespace === home
  return isInScope && (!podSelector || selects(podSelector, labelsOf(other)))
}

function opens({ ports }: Rule, number: number | undefined, callee?: Workload): boolean {
  if (!ports.length || number === undefined) return true
  return ports.some(({ port, endPort }) => {
    const first = port === undefined ? number : callee ? portNumber(callee.spec, port) : Number(port) || number
    return first !== undefined && number >= first && number <= (endPort ?? first)
  })
}

/** The newest of the policies that isolate a workload, unless one of them lets the traffic through. */
function blocker(
  workload: Workload,
  direction: Direction,
  allows: (rule: Rule) => boolean,
  cluster: Cluster,
): Policy | undefined {
  const policies = policiesOn(workload, direction, cluster)
  return policies.some((policy) => rulesOf(policy, direction).some(allows)) ? undefined : best(policies, updatedMs)
}

function finding(
  policy: Policy,
  isolated: Workload,
  victims: Workload[],
  traffic: string,
  complaint: Complaint | undefined,
  cluster: Cluster,
): Finding[] {
  const isNew = cluster.ageOf(updatedMs(policy)) < HOUR
  if (!complaint && !isNew) return []
  const selector = spellSelector(policy.spec.podSelector)
  return [
    {
      subject: selector === 'every pod' ? ofNamespace(isolated.namespace) : ofWorkload(isolated),
      reason: 'network-policy',
      confidence: complaint ? 0.92 : 0.65,
      facts: [
        fact(policy, 'spec.podSelector', `isolates ${selector}, and no rule allows ${traffic}`),
        ...(complaint ? [logFact(complaint)] : []),
      ],
      nextSteps: [`Allow that traffic, or remove the policy: ${kubectl('edit', policy)}`],
      sinceMs: updatedMs(policy),
      victims,
      isOutage: true,
    },
  ]
}

function checkCall(caller: Workload, service: Service, dialled: number | undefined, cluster: Cluster): Finding[] {
  const callee = cluster.backendOf(service)
  const servicePort =
    service.spec.ports.find(({ port }) => port === dialled) ??
    (service.spec.ports.length === 1 ? service.spec.ports[0] : undefined)
  if (!callee || callee === caller) return []
  const port = servicePort && portNumber(callee.spec, servicePort.targetPort ?? servicePort.port)
  const allowing = (other: Workload, home: string) => (rule: Rule) =>
    opens(rule, port, callee) && (!rule.peers.length || rule.peers.some((peer) => admits(peer, other, home, cluster)))
  const egress = blocker(caller, 'Egress', allowing(callee, caller.namespace), cluster)
  const policy = egress ?? blocker(callee, 'Ingress', allowing(caller, callee.namespace), cluster)
  if (!policy) return []
  const complaint = currentComplaints(caller, cluster).find(
    (each) => each.service === service && UNREACHABLE.includes(each.kind),
  )
  const traffic = `${caller.name} to reach ${callee.name}${port ? ` on port ${port}` : ''}`
  return finding(policy, egress ? caller : callee, [caller], traffic, complaint, cluster)
}

function checkWorkload(workload: Workload, cluster: Cluster): Finding[] {
  const complaints = currentComplaints(workload, cluster)
  const calls = [...addressesOf(workload, cluster), ...complaints.map(({ service }) => ({ service, port: undefined }))]
  const findings = calls.flatMap(({ service, port }) => (service ? checkCall(workload, service, port, cluster) : []))
  const lookups = complaints.find(({ kind }) => kind === 'dns')
  const noDns = blocker(workload, 'Egress', (rule) => opens(rule, 53), cluster)
  if (noDns && (lookups || calls.length || workload.ready < workload.desired))
    findings.push(...finding(noDns, workload, [workload], 'DNS lookups on port 53', lookups, cluster))
  // Callers are often not to be seen in the settings, but a workload has a Service in order to be called.
  const closed = cluster.servicesOf(workload).length ? blocker(workload, 'Ingress', () => true, cluster) : undefined
  return closed
    ? [...findings, ...finding(closed, workload, [workload], `any call to ${workload.name}`, undefined, cluster)]
    : findings
}

export function checkNetworkPolicies(cluster: Cluster): Finding[] {
  if (!cluster.all('NetworkPolicy').length) return []
  return cluster.workloads.filter(({ desired }) => desired > 0).flatMap((workload) => checkWorkload(workload, cluster))
}
