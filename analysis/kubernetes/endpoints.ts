import { serviceAt } from './addresses.js'
import type { Cluster } from './cluster.js'
import { type Finding, fact, kubectl } from './finding.js'
import { containersOf, HOUR, isActive, isReady, portNumber, type Service, updatedMs } from './objects.js'
import { spellLabels } from './selectors.js'
import type { Workload } from './workloads.js'

// Services that have endpoints, but the wrong ones for some or all of their callers.

export type ServiceVerdict = Pick<Finding, 'reason' | 'confidence' | 'facts' | 'nextSteps'> & { workload?: Workload }

const declaredPorts = ({ spec }: Workload): number[] =>
  containersOf(spec).flatMap(({ ports }) => ports.map(({ containerPort }) => containerPort))

/** A selector so wide that a share of the calls goes to pods that serve other ports. A named port leaves those out. */
export function checkStrangers(service: Service, cluster: Cluster): ServiceVerdict | undefined {
  const [first] = service.spec.ports
  const target = Number(first?.targetPort ?? first?.port)
  const backends = cluster.backendsOf(service).filter(({ ready }) => ready > 0)
  const workload = backends.find((each) => declaredPorts(each).includes(target))
  const stranger = backends.find(
    (each) =>
      declaredPorts(each).length > 0 &&
      service.spec.ports.every(({ port, targetPort = port }) => {
        return !declaredPorts(each).includes(portNumber(each.spec, targetPort) ?? 0)
      }),
  )
  if (!workload || !stranger || service.spec.clusterIP === 'None') return undefined
  const predicate =
    `selects ${spellLabels(service.spec.selector)}, which also matches the pods of ${stranger.name}; ` +
    `they serve port ${declaredPorts(stranger).join(', ')}, not ${target}`
  const changedMs = Math.max(updatedMs(service), updatedMs(stranger.object))
  return {
    workload,
    reason: 'service-selector',
    confidence: cluster.ageOf(changedMs) < HOUR ? 0.75 : 0.5,
    facts: [fact(service, 'spec.selector', predicate)],
    nextSteps: [`Narrow the selector to the pods of ${workload.name}: ${kubectl('edit', service)}`],
  }
}

/** With internalTrafficPolicy Local, kube-proxy drops the calls from a node that has no ready pod of the Service. */
export function checkLocalTraffic(service: Service, callers: Workload[], cluster: Cluster): ServiceVerdict | undefined {
  const workload = cluster.backendOf(service)
  if (service.spec.internalTrafficPolicy !== 'Local' || !workload?.ready || workload.kind === 'DaemonSet')
    return undefined
  const serving = cluster.backendsOf(service).flatMap(({ pods }) => pods.filter(isReady))
  const nodes = new Set(serving.map(({ spec }) => spec.nodeName))
  const stranded = callers
    .flatMap(({ pods }) => pods.filter(isActive))
    .find(({ spec }) => spec.nodeName && !nodes.has(spec.nodeName))
  if (!stranded) return undefined
  const { nodeName } = stranded.spec
  const patch = `-p '{"spec":{"internalTrafficPolicy":"Cluster"}}'`
  return {
    workload,
    reason: 'service-traffic-policy',
    confidence: 0.8,
    facts: [
      fact(service, 'spec.internalTrafficPolicy', `has internalTrafficPolicy Local, and no ready pod on ${nodeName}`),
      fact(stranded, 'spec.nodeName', `calls it from ${nodeName}`),
    ],
    nextSteps: [`Let calls leave their node: ${kubectl('patch', service, patch)}`],
  }
}

/** An alias for a Service of the cluster that does not exist. */
export function checkExternalName(service: Service, isCalled: boolean, cluster: Cluster): ServiceVerdict | undefined {
  const { externalName } = service.spec
  const { name, namespace } = serviceAt(cluster, externalName.replace(/\.$/, ''), service.metadata.namespace)
  if (!isCalled || !name || !externalName.includes('.svc') || !cluster.lacks('Service', namespace, name))
    return undefined
  return {
    reason: 'wrong-address',
    confidence: 0.8,
    facts: [fact(service, 'spec.externalName', `stands for ${externalName}, but ${namespace} has no Service ${name}`)],
    nextSteps: [`Correct externalName: ${kubectl('edit', service)}`],
  }
}
