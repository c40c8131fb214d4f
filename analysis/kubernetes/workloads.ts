import { type ClusterObject, keyOf, objectKey } from '../../schemas/cluster-objects.js'
import type { Labels, PodSpec } from '../../schemas/cluster-pod.js'
import { best, entry } from '../collections.js'
import { type Controller, createdMs, isActive, isReady, type Pod, revisionOf } from './objects.js'

/** The top of a chain of owners, with all that is below it. */
export interface Workload {
  /** "Deployment", "CronJob", an operator's own kind, or "Pod" for one that nothing owns. */
  kind: string
  namespace: string
  name: string
  /** The highest object of the chain that is known; of several, the newest. */
  object: Controller | Pod
  /** Its own object, its ReplicaSets and its Jobs. */
  controllers: Controller[]
  pods: Pod[]
  /** Those of its pod template. */
  spec: PodSpec
  labels: Labels
  desired: number
  ready: number
}

const CONTROLLERS = new Set(['Deployment', 'ReplicaSet', 'StatefulSet', 'DaemonSet', 'Job'])
export const isController = (object: ClusterObject): object is Controller => CONTROLLERS.has(object.kind)
export const isBatch = ({ kind }: Workload): boolean => kind === 'Job' || kind === 'CronJob'

type Owner = { kind: string; name: string }

function topOwner(object: Controller | Pod, objects: Map<string, ClusterObject>): Owner {
  const { name, namespace, labels, ownerReferences } = object.metadata
  const [owner] = ownerReferences
  if (!owner) return { kind: object.kind, name }
  // An operator's Deployment or StatefulSet is still the thing that people name.
  if (!['Pod', 'ReplicaSet', 'Job'].includes(object.kind)) return { kind: object.kind, name }
  // A static pod is named after its node.
  if (owner.kind === 'Node') return { kind: 'Pod', name: name.replace(`-${owner.name}`, '') }
  const known = object.kind === 'Pod' ? objects.get(keyOf(owner.kind, namespace, owner.name)) : undefined
  if (known && isController(known)) return topOwner(known, objects)
  const hash = labels['pod-template-hash']
  return owner.kind === 'ReplicaSet' && hash ? { kind: 'Deployment', name: owner.name.replace(`-${hash}`, '') } : owner
}

function toWorkload({ kind, name }: Owner, members: (Controller | Pod)[]): Workload[] {
  const controllers = members.filter(isController)
  const pods = members.filter((member) => member.kind === 'Pod')
  const object =
    controllers.find((controller) => controller.kind === kind) ??
    best(controllers, (controller) => revisionOf(controller) || createdMs(controller)) ??
    best(pods, createdMs)
  if (!object) return []
  const { spec, metadata } = object.kind === 'Pod' ? object : object.spec.template
  let desired = pods.filter(isActive).length
  let ready = pods.filter(isReady).length
  if (object.kind !== 'Pod' && object.kind !== 'Job') {
    desired = object.kind === 'DaemonSet' ? object.status.desiredNumberScheduled : object.spec.replicas
    if (!pods.length) ready = object.status.readyReplicas || object.status.numberReady
  }
  const { namespace } = object.metadata
  return [{ kind, namespace, name, object, controllers, pods, spec, labels: metadata.labels, desired, ready }]
}

export function workloadsIn(objects: Map<string, ClusterObject>): Workload[] {
  const groups = new Map<string, { owner: Owner; members: (Controller | Pod)[] }>()
  for (const object of objects.values()) {
    if (object.kind !== 'Pod' && !isController(object)) continue
    const owner = topOwner(object, objects)
    const key = keyOf(owner.kind, object.metadata.namespace, owner.name)
    entry(groups, key, () => ({ owner, members: [] })).members.push(object)
  }
  return [...groups.values()].flatMap(({ owner, members }) => toWorkload(owner, members))
}

/** In the order of their keys, so that the order of arrival cannot matter. */
export function byKey(objects: ClusterObject[]): Map<string, ClusterObject> {
  const pairs = objects.map((object): [string, ClusterObject] => [objectKey(object), object])
  return new Map(pairs.sort(([a], [b]) => (a < b ? -1 : Number(a > b))))
}
