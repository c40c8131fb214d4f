import type { ObjectOf } from '../../schemas/cluster-objects.js'
import { unique } from '../collections.js'
import type { Cluster } from './cluster.js'
import { eventFact, type Fact, type Finding, fact, kubectl, ofWorkload, quote, spellList } from './finding.js'
import { createdMs, HOUR, MINUTE, msOf, type Service, updatedMs } from './objects.js'
import type { Reason } from './reasons.js'
import { routesIn } from './routes.js'

/** A controller that keeps failing tries again at least this often. */
const RETRY_MS = 20 * MINUTE

type Entrance = ObjectOf<'Service' | 'Ingress' | 'HTTPRoute'>
type Verdict = { reason: Reason; confidence: number; facts: Fact[]; nextSteps: string[]; sinceMs: number }

/** Having no address is no fault by itself: many clusters have nothing that would give one. */
function failedProvisioning(object: ObjectOf<'Service' | 'Ingress'>, cluster: Cluster): Verdict | undefined {
  const failure = cluster.eventsOf(object).find(({ type, reason }) => type === 'Warning' && !/Endpoint/.test(reason))
  if (object.status.loadBalancer.ingress.length || !failure || cluster.ageOf(msOf(failure.lastTimestamp)) > RETRY_MS)
    return undefined
  return {
    reason: 'load-balancer-failed',
    confidence: failure.count > 1 ? 0.8 : 0.45,
    facts: [eventFact(object, failure), fact(object, 'status.loadBalancer', 'has no address')],
    nextSteps: [`Correct the annotation, quota or permission that the event names: ${kubectl('describe', object)}`],
    sinceMs: msOf(failure.firstTimestamp),
  }
}

function missingClass(ingress: ObjectOf<'Ingress'>, cluster: Cluster): Verdict | undefined {
  const { ingressClassName: name } = ingress.spec
  if (!name || !cluster.lacks('IngressClass', '', name)) return undefined
  const isNew = cluster.ageOf(updatedMs(ingress)) < HOUR
  // A controller may serve a class that has no object, and then it has given the Ingress an address.
  if (ingress.status.loadBalancer.ingress.length) return undefined
  const classes = cluster.all('IngressClass').map(({ metadata }) => metadata.name)
  const hint = classes.length ? `; there is ${spellList(classes)}` : ''
  return {
    reason: 'route-rejected',
    confidence: isNew ? 0.8 : 0.45,
    facts: [fact(ingress, 'spec.ingressClassName', `has ingressClassName ${name}, which does not exist${hint}`)],
    nextSteps: [`Correct ingressClassName: ${kubectl('edit', ingress)}`],
    sinceMs: updatedMs(ingress),
  }
}

/** A backend that does not exist is the check of routes' to report. */
function refusedByGateway(route: ObjectOf<'HTTPRoute'>): Verdict | undefined {
  const refusal = route.status.parents
    .flatMap(({ conditions }) => conditions)
    .find(
      ({ type, status, reason }) =>
        status === 'False' && /^(Accepted|ResolvedRefs)$/.test(type) && reason !== 'BackendNotFound',
    )
  if (!refusal) return undefined
  const predicate = `is refused by its Gateway with ${refusal.reason}: ${quote(refusal.message)}`
  return {
    reason: 'route-rejected',
    confidence: 0.85,
    facts: [fact(route, `status.parents.conditions[${refusal.type}]`, predicate)],
    nextSteps: [`Make its parentRefs, hostnames and ReferenceGrants fit the Gateway: ${kubectl('edit', route)}`],
    sinceMs: msOf(refusal.lastTransitionTime) || createdMs(route),
  }
}

function servicesBehind(object: Entrance, cluster: Cluster): Service[] {
  if (object.kind === 'Service') return [object]
  return routesIn(cluster).flatMap(({ source, service }) => (source === object && service ? [service] : []))
}

/** Ways into the cluster that their controller has not set up. The subject is the workload that cannot be reached. */
export function checkLoadBalancers(cluster: Cluster): Finding[] {
  const balanced = cluster.all('Service').filter(({ spec }) => spec.type === 'LoadBalancer')
  const verdicts: [Entrance, Verdict | undefined][] = []
  for (const each of balanced) verdicts.push([each, failedProvisioning(each, cluster)])
  for (const each of cluster.all('Ingress'))
    verdicts.push([each, missingClass(each, cluster) ?? failedProvisioning(each, cluster)])
  for (const each of cluster.all('HTTPRoute')) verdicts.push([each, refusedByGateway(each)])
  return verdicts.flatMap(([object, verdict]) => {
    if (!verdict) return []
    const victims = unique(servicesBehind(object, cluster).flatMap((service) => cluster.backendOf(service) ?? []))
    return [{ ...verdict, subject: ofWorkload(victims[0] ?? object.metadata), victims, isOutage: true }]
  })
}
