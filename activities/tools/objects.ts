// Objects as a person looks them over, whether or not the audit finds a fault in them.

import { unique } from '../../analysis/collections.js'
import type { Cluster } from '../../analysis/kubernetes/cluster.js'
import { quote } from '../../analysis/kubernetes/finding.js'
import { containersOf, hasEnded, isControlPlane, isReady, statusesOf } from '../../analysis/kubernetes/objects.js'
import { spellLabels } from '../../analysis/kubernetes/selectors.js'
import { isController, type Workload } from '../../analysis/kubernetes/workloads.js'
import type { ClusterObject } from '../../schemas/cluster-objects.js'
import type { Container, ContainerStatus } from '../../schemas/cluster-pod.js'
import { isObject } from '../../schemas/json.js'

const MAX_WARNINGS = 2
const MAX_FIELDS_CHARS = 300

/** Without the fields that are empty, and the uid. */
export function withoutDefaults(value: unknown): unknown {
  if (Array.isArray(value)) return value.length ? value.map((item) => withoutDefaults(item) ?? item) : undefined
  if (!isObject(value)) return value === '' ? undefined : value
  const kept = Object.entries(value)
    // An empty selector selects everything.
    .map(([key, field]) => [key, withoutDefaults(field) ?? (/^(pod|namespace)Selector$/.test(key) ? {} : undefined)])
    .filter(([key, field]) => field !== undefined && key !== 'uid')
  return kept.length ? Object.fromEntries(kept) : undefined
}

/** Whether a workload's pods name a ConfigMap, Secret, claim or account. */
function uses({ spec, pods }: Workload, { kind, metadata: { name } }: ClusterObject): boolean {
  const volumes = [spec, ...pods.map((pod) => pod.spec)].flatMap((each) => each.volumes)
  const sources = containersOf(spec).flatMap(({ env, envFrom }) => [...envFrom, ...env.map((each) => each.valueFrom)])
  if (kind === 'ServiceAccount') return spec.serviceAccountName === name
  const isMounted = ['ConfigMap', 'Secret', 'PersistentVolumeClaim'].includes(kind)
  return isMounted && new RegExp(`[nN]ame":"${name.replace(/\W/g, '\\$&')}"`).test(JSON.stringify([volumes, sources]))
}

/** The workload that an object is part of, selects or serves. */
export function workloadOf(object: ClusterObject, cluster: Cluster): Workload | undefined {
  const { name, namespace, labels } = object.metadata
  const near = cluster.workloadsIn(namespace)
  if (object.kind === 'Pod') return cluster.ownerOf(object)
  if (isController(object)) return near.find(({ controllers }) => controllers.includes(object))
  if (object.kind === 'Event') return cluster.workloadNamed(object.involvedObject.name, namespace)
  if (object.kind === 'HorizontalPodAutoscaler')
    return cluster.workloadNamed(object.spec.scaleTargetRef.name, namespace)
  if (object.kind === 'Node' || object.kind === 'Namespace') return undefined
  const users = near.filter((workload) => uses(workload, object))
  const service = cluster.get('Service', namespace, labels['kubernetes.io/service-name'] ?? name)
  return (
    (users.length === 1 ? users[0] : undefined) ??
    (service && cluster.backendOf(service)) ??
    (namespace ? cluster.workloadNamed(name, namespace) : undefined)
  )
}

/** The objects of a workload, node or namespace, and for a workload the rules of its namespace too. */
export function relatedTo(name: string, namespace: string | undefined, cluster: Cluster): ClusterObject[] | undefined {
  const workload = cluster.workloadNamed(name, namespace)
  if (!workload) {
    const node = cluster.get('Node', '', name)
    const all = cluster.workloadsIn(name).map(({ object }) => object)
    return node ? [node, ...cluster.podsOn(name)] : all.length ? all : undefined
  }
  const within = (...kinds: ClusterObject['kind'][]): ClusterObject[] =>
    kinds.flatMap((kind) => cluster.all(kind, workload.namespace))
  return unique([
    workload.object,
    ...workload.pods,
    ...within('Service', 'Endpoints', 'HorizontalPodAutoscaler', 'VirtualService', 'DestinationRule', 'Event').filter(
      (object) => workloadOf(object, cluster) === workload,
    ),
    ...within('ConfigMap', 'Secret', 'PersistentVolumeClaim').filter((object) => uses(workload, object)),
    ...workload.controllers,
    ...within('NetworkPolicy', 'ResourceQuota', 'LimitRange'),
  ])
}

function describeContainer({ image, ports, resources }: Container): string {
  const numbers = ports.map(({ containerPort }) => containerPort).join(' ')
  const limits = spellLabels(resources.limits)
  return [image, numbers && `ports ${numbers}`, Object.keys(resources.limits).length && `limits ${limits}`]
    .filter(Boolean)
    .join(' ')
}

function describeStatus({ name, state, lastState, restartCount }: ContainerStatus): string[] {
  const ended = lastState.terminated ?? (state.terminated?.exitCode ? state.terminated : undefined)
  const parts = [
    state.waiting && `is waiting (${state.waiting.reason})`,
    restartCount > 0 && `restarted ${restartCount} times`,
    ended && `last ended with ${ended.reason} (${ended.exitCode})`,
  ].filter(Boolean)
  return parts.length ? [`${name} ${parts.join(', ')}`] : []
}

function ownState(object: ClusterObject, cluster: Cluster): { parts: string[]; isTroubled: boolean } {
  if (object.kind === 'Pod') {
    const { phase } = object.status
    const isTroubled = hasEnded(object) ? phase === 'Failed' : !isReady(object)
    const state = `${phase}${isTroubled ? ', not ready' : ''}${object.spec.nodeName && ` on ${object.spec.nodeName}`}`
    return { parts: [state, ...statusesOf(object).flatMap(describeStatus)], isTroubled }
  }
  if (isController(object) && object.kind !== 'Job') {
    const { spec, status } = object
    const desired = object.kind === 'DaemonSet' ? status.desiredNumberScheduled : spec.replicas
    const ready = status.readyReplicas || status.numberReady
    const containers = spec.template.spec.containers.map(describeContainer)
    return { parts: [`${ready} of ${desired} ready`, ...containers], isTroubled: ready < desired }
  }
  if (object.kind === 'Service') {
    const { selector, ports } = object.spec
    const backends = cluster.backendsOf(object).map(({ name }) => name)
    const mapped = ports.map(({ port, targetPort = port, protocol }) => `${port}→${targetPort}/${protocol}`)
    const isSelecting = Object.keys(selector).length > 0
    const selects = isSelecting ? [`${spellLabels(selector)} selects ${backends.join(', ') || 'nothing'}`] : []
    return { parts: [`ports ${mapped.join(' ')}`, ...selects], isTroubled: isSelecting && backends.length === 0 }
  }
  if (object.kind === 'Node') {
    const bad = object.status.conditions.filter(({ type, status }) => (type === 'Ready') !== (status === 'True'))
    const parts = [
      ...bad.map(({ type, status }) => `${type}=${status}`),
      ...object.spec.taints.map(({ key, effect }) => `taint ${key}:${effect}`),
      `${cluster.podsOn(object.metadata.name).length} pods`,
    ]
    return { parts, isTroubled: bad.length > 0 || (object.spec.unschedulable && !isControlPlane(object)) }
  }
  if (object.kind === 'Event') {
    const { type, reason, involvedObject, message } = object
    return { parts: [`${reason} of ${involvedObject.name}: ${quote(message)}`], isTroubled: type === 'Warning' }
  }
  const { kind: _, metadata: __, ...rest } = object
  const fields = JSON.stringify(withoutDefaults(rest)) ?? ''
  return {
    parts: [fields.length > MAX_FIELDS_CHARS ? `${fields.slice(0, MAX_FIELDS_CHARS)}…` : fields],
    isTroubled: object.kind === 'PersistentVolumeClaim' && object.status.phase !== 'Bound',
  }
}

/** An object's main fields and its latest warnings, on one line. */
export function stateOf(object: ClusterObject, cluster: Cluster): { text: string; isTroubled: boolean } {
  const { parts, isTroubled } = ownState(object, cluster)
  const warnings = cluster.eventsOf(object).filter(({ type }) => type === 'Warning')
  const quoted = warnings
    .slice(0, MAX_WARNINGS)
    .map(({ reason, message, count, lastTimestamp }) => `${reason} ×${count} until ${lastTimestamp}: ${quote(message)}`)
  return { text: [...parts, ...quoted].filter(Boolean).join('; '), isTroubled }
}
