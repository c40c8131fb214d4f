import type { PodSpec } from '../../schemas/cluster-pod.js'
import { best, unique } from '../collections.js'
import { addressesTo, callersOf } from './addresses.js'
import type { Cluster } from './cluster.js'
import { checkExternalName, checkLocalTraffic, checkStrangers, type ServiceVerdict } from './endpoints.js'
import { type Fact, type Finding, fact, kubectl, ofWorkload } from './finding.js'
import { complaintsAbout, logFact } from './logs.js'
import { isNearly, stemOf } from './names.js'
import { containersOf, createdMs, HOUR, isReady, portNumber, type Service, updatedMs } from './objects.js'
import { countCharge, quotaFinding, shortageIn } from './quotas.js'
import { spellLabels } from './selectors.js'
import { isBatch, type Workload } from './workloads.js'

/** The ports that a pod declares, probes, or names in its settings. It may listen on others too. */
export function listeningPorts(spec: PodSpec, { withProbes = true } = {}): number[] {
  const ports = containersOf(spec).flatMap(({ ports, env, args, livenessProbe, readinessProbe, startupProbe }) => [
    ...ports.map(({ containerPort }) => containerPort),
    ...env.filter(({ name }) => /PORT$|LISTEN/i.test(name)).map(({ value }) => Number(/\d+$/.exec(value ?? '')?.[0])),
    ...args.map((arg) => Number(/(?:^|[:=])(\d{2,5})$/.exec(arg)?.[1])),
    ...(withProbes ? [livenessProbe, readinessProbe, startupProbe] : []).map((probe) =>
      Number((probe?.httpGet ?? probe?.grpc ?? probe?.tcpSocket)?.port),
    ),
  ])
  return unique(ports.filter(Boolean))
}

function hasEndpoints({ metadata: { name, namespace } }: Service, cluster: Cluster): boolean {
  const slices = cluster
    .all('EndpointSlice', namespace)
    .filter(({ metadata }) => metadata.labels['kubernetes.io/service-name'] === name)
  const subsets = cluster.get('Endpoints', namespace, name)?.subsets ?? []
  return (
    slices.some(({ endpoints, ports }) => ports.length > 0 && endpoints.some(({ conditions }) => conditions.ready)) ||
    subsets.some(({ addresses }) => addresses.length > 0)
  )
}

/** Istio takes a port's protocol from its appProtocol or its name, and the pod's probes show what it really speaks. */
function meshMismatch(
  { name, appProtocol }: Service['spec']['ports'][number],
  number: number,
  workload: Workload,
): string | undefined {
  if (!workload.pods.some(({ spec }) => containersOf(spec).some((container) => container.name === 'istio-proxy')))
    return undefined
  const stated = (appProtocol || name).split('-')[0] ?? ''
  const probes = workload.spec.containers.flatMap(({ livenessProbe, readinessProbe }) => [
    livenessProbe,
    readinessProbe,
  ])
  if (stated === 'http' && probes.some((probe) => probe?.grpc?.port === number))
    return 'http, but the pods speak gRPC there'
  const isPlainHttp = probes.some((probe) => probe?.httpGet?.port === number && probe.httpGet.scheme === 'HTTP')
  return isPlainHttp && ['mysql', 'mongo', 'redis'].includes(stated)
    ? `${stated}, but the pods speak HTTP there`
    : undefined
}

/** The workload that a Service is evidently meant for, and whether that is beyond doubt. */
function intendedBy(service: Service, cluster: Cluster): { workload: Workload; isSure: boolean } | undefined {
  const { metadata, spec } = service
  const candidates = cluster.workloadsIn(metadata.namespace).filter((each) => each.ready > 0 && !isBatch(each))
  const namesake = candidates.find(({ name }) => stemOf(name) === stemOf(metadata.name))
  if (namesake) return { workload: namesake, isSure: true }
  const wanted = Object.entries(spec.selector)
  const likeness = ({ name, labels }: Workload): number =>
    Number(metadata.name.startsWith(`${name}-`)) +
    wanted.filter(([key, value]) => labels[key] === value || isNearly(labels[key] ?? '', value) || name === value)
      .length /
      wanted.length
  const workload = best(candidates, likeness)
  if (!workload || likeness(workload) < 0.5) return undefined
  return { workload, isSure: likeness(workload) >= 1 && spec.type !== 'ClusterIP' }
}

function checkSelector(service: Service, isCalled: boolean, cluster: Cluster): ServiceVerdict | undefined {
  const backends = cluster.backendsOf(service)
  const selector = spellLabels(service.spec.selector)
  const { name, namespace } = service.metadata
  if (backends.some((backend) => backend.name === name) || !cluster.workloadsIn(namespace).length) return undefined
  const nextSteps = [
    `Make the selector match the pods: ${kubectl('edit', service)}`,
    `kubectl -n ${namespace} get pods --show-labels`,
  ]
  const labelsOf = ({ object, labels }: Workload): Fact =>
    fact(object, 'template.metadata.labels', `labels its pods ${spellLabels(labels)}`)
  const [other] = backends
  if (other) {
    // It selects the pods of another Service, and its own namesake gets no traffic.
    const workload = cluster.workloadNamed(name, namespace)
    const isAstray =
      workload?.ready &&
      !cluster.servicesOf(workload).length &&
      cluster.servicesOf(other).some(({ metadata }) => metadata.name === other.name)
    if (!isAstray || other.name.startsWith(name)) return undefined
    const facts = [
      fact(service, 'spec.selector', `selects ${selector}, which are the pods of ${other.name}`),
      labelsOf(workload),
    ]
    return { workload, reason: 'service-selector', confidence: 0.8, facts, nextSteps }
  }
  const intended = intendedBy(service, cluster)
  if (!intended?.isSure && !isCalled) return undefined
  const facts = [fact(service, 'spec.selector', `selects ${selector}, which no pod has, so it has no endpoints`)]
  if (!intended)
    return {
      reason: 'service-selector',
      confidence: 0.5,
      facts,
      nextSteps: ['Deploy the workload behind it again, if it was deleted.', ...nextSteps],
    }
  const { workload, isSure } = intended
  return {
    workload,
    reason: 'service-selector',
    confidence: isSure ? 0.88 : 0.7,
    facts: [...facts, labelsOf(workload)],
    nextSteps,
  }
}

function checkPorts(service: Service, isCalled: boolean, cluster: Cluster): ServiceVerdict | undefined {
  const workload = cluster.backendOf(service)
  if (!workload?.ready) return undefined
  const { spec } = workload.pods.find(isReady) ?? workload
  const declared = containersOf(workload.spec).flatMap(({ ports }) => ports)
  const listening = listeningPorts(spec)
  const mistakes = service.spec.ports.map((servicePort): [string, string] | undefined => {
    const { port, targetPort = port, protocol } = servicePort
    const number = portNumber(spec, targetPort)
    // Kubernetes has found the name, and an export has left it out.
    if (number === undefined && hasEndpoints(service, cluster)) return undefined
    if (number === undefined)
      return ['targetPort', `sends port ${port} to the port named ${targetPort}, which ${workload.name} does not have`]
    const offered = declared.filter(({ containerPort }) => containerPort === number).map((each) => each.protocol)
    if (offered.length && !offered.includes(protocol))
      return [
        'protocol',
        `has protocol ${protocol} on port ${port}, but ${workload.name} serves ${number} over ${offered[0]}`,
      ]
    const misnamed = meshMismatch(servicePort, number, workload)
    if (misnamed) return ['appProtocol', `tells the mesh that port ${port} is ${misnamed}`]
    if (!declared.length || listening.includes(number) || service.spec.clusterIP === 'None') return undefined
    return [
      'targetPort',
      `sends port ${port} to targetPort ${number}, but ${workload.name} listens on ${unique(declared.map(({ containerPort }) => containerPort)).join(', ')}`,
    ]
  })
  // A pod need not declare its ports, so one odd port among several counts only if it is dialled.
  const dialled = addressesTo(service, cluster).map(({ port }) => port)
  const mistake = mistakes.every(Boolean)
    ? mistakes[0]
    : mistakes.find((each, index) => each && dialled.includes(service.spec.ports[index]?.port))
  const isMain =
    isCalled || service.spec.type !== 'ClusterIP' || stemOf(service.metadata.name) === stemOf(workload.name)
  if (!mistake || !isMain) return undefined
  const [field, predicate] = mistake
  const facts = [fact(service, `spec.ports.${field}`, predicate)]
  return {
    workload,
    reason: 'service-port',
    confidence: 0.8,
    facts,
    nextSteps: [`Correct its ${field}: ${kubectl('edit', service)}`],
  }
}

/** A Service without a selector, whose endpoints somebody has to list. */
function checkManualEndpoints(service: Service, isCalled: boolean, cluster: Cluster): ServiceVerdict | undefined {
  const { name, namespace } = service.metadata
  const isKnown = cluster.knows('EndpointSlice', namespace) || cluster.knows('Endpoints', namespace)
  const workload = cluster.workloadNamed(name, namespace)
  if (hasEndpoints(service, cluster) || !isKnown || !(isCalled || workload)) return undefined
  const facts = [fact(service, 'spec.selector', 'has no selector and no endpoints')]
  return {
    workload,
    reason: 'service-selector',
    confidence: 0.7,
    facts,
    nextSteps: [`Give it a selector, or an EndpointSlice: ${kubectl('edit', service)}`],
  }
}

function verdictOn(
  service: Service,
  callers: Workload[],
  isCalled: boolean,
  cluster: Cluster,
): ServiceVerdict | undefined {
  if (service.spec.type === 'ExternalName') return checkExternalName(service, isCalled, cluster)
  if (!Object.keys(service.spec.selector).length) return checkManualEndpoints(service, isCalled, cluster)
  return (
    checkSelector(service, isCalled, cluster) ??
    checkStrangers(service, cluster) ??
    checkPorts(service, isCalled, cluster) ??
    checkLocalTraffic(service, callers, cluster)
  )
}

function checkService(service: Service, cluster: Cluster): Finding[] {
  const callers = callersOf([service], cluster)
  const complaints = complaintsAbout([service], cluster)
  const isCalled = callers.length + complaints.length > 0
  const verdict = verdictOn(service, callers, isCalled, cluster)
  if (!verdict) return []
  const { workload, ...finding } = verdict
  return [
    {
      ...finding,
      subject: ofWorkload(workload ?? service.metadata),
      confidence: complaints.length ? Math.min(0.95, finding.confidence + 0.15) : finding.confidence,
      facts: [...finding.facts, ...complaints.slice(0, 1).map(logFact)],
      sinceMs: Math.max(updatedMs(service), workload ? createdMs(workload.object) : 0),
      victims: unique([
        ...(workload ? [workload] : []),
        ...callers,
        ...complaints.map((complaint) => complaint.workload),
      ]),
      isOutage: true,
    },
  ]
}

/** A Service that a quota refused leaves no event. The sign is a new workload that serves a port and has none. */
function checkRefusedServices(cluster: Cluster): Finding[] {
  return cluster.workloads.flatMap((workload): Finding[] => {
    const { object, namespace, spec, desired } = workload
    const isNew = cluster.ageOf(createdMs(object)) < HOUR
    const full = isNew && cluster.knows('Service', namespace) && shortageIn(cluster, namespace, countCharge('services'))
    const port = spec.containers.flatMap(({ ports }) => ports).find(({ name }) => !name.includes('metrics'))
    if (!full || !port || !desired || isBatch(workload) || cluster.servicesOf(workload).length) return []
    const facts = [fact(object, 'Service', `serves port ${port.containerPort} and has no Service`)]
    return [{ ...quotaFinding(full, facts, 0.65), sinceMs: createdMs(object), victims: [workload], isOutage: true }]
  })
}

/** Services that do not lead to the pods that they are for. */
export function checkServices(cluster: Cluster): Finding[] {
  return [
    ...cluster.all('Service').flatMap((service) => checkService(service, cluster)),
    ...checkRefusedServices(cluster),
  ]
}
