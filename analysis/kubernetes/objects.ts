import type { ClusterObject, ObjectOf } from '../../schemas/cluster-objects.js'
import type { Condition, Container, ContainerStatus, PodSpec } from '../../schemas/cluster-pod.js'

export type Pod = ObjectOf<'Pod'>
export type Node = ObjectOf<'Node'>
export type Service = ObjectOf<'Service'>
export type Event = ObjectOf<'Event'>
export type Controller = ObjectOf<'Deployment' | 'ReplicaSet' | 'StatefulSet' | 'DaemonSet' | 'Job'>

export const SECOND = 1000
export const MINUTE = 60 * SECOND
export const HOUR = 60 * MINUTE

/** 0 for a time that is not set. */
export const msOf = (time = ''): number => Math.max(0, Date.parse(time) || 0)
export const createdMs = ({ metadata }: ClusterObject): number => msOf(metadata.creationTimestamp)
export const updatedMs = (object: ClusterObject): number => msOf(object.metadata.updatedAt) || createdMs(object)

export function conditionOf(object: { status: { conditions: Condition[] } }, type: string): Condition | undefined {
  return object.status.conditions.find((condition) => condition.type === type)
}

export function revisionOf({ metadata }: ClusterObject): number {
  return Number(metadata.annotations['deployment.kubernetes.io/revision'] ?? 0)
}

export const hasEnded = ({ status }: Pod): boolean => status.phase === 'Succeeded' || status.phase === 'Failed'
export const isActive = (pod: Pod): boolean => !hasEnded(pod) && !pod.metadata.deletionTimestamp

export function isReady(pod: Pod): boolean {
  const ready = conditionOf(pod, 'Ready')
  const { phase, containerStatuses } = pod.status
  return (
    isActive(pod) && (ready ? ready.status === 'True' : phase === 'Running' && containerStatuses.every((c) => c.ready))
  )
}

/** When a pod that is not ready last was, or else when it was created. */
export function unreadySinceMs(pod: Pod): number {
  return msOf(conditionOf(pod, 'Ready')?.lastTransitionTime) || createdMs(pod)
}

export const containersOf = (spec: PodSpec): Container[] => [...spec.containers, ...spec.initContainers]
export const statusesOf = ({ status }: Pod): ContainerStatus[] => [
  ...status.initContainerStatuses,
  ...status.containerStatuses,
]

export function containerNamed(spec: PodSpec, name: string): Container | undefined {
  return containersOf(spec).find((container) => container.name === name)
}

/** The number that a port's name stands for in a pod. */
export function portNumber(spec: PodSpec, port: number | string): number | undefined {
  if (Number(port)) return Number(port)
  return containersOf(spec)
    .flatMap(({ ports }) => ports)
    .find(({ name }) => name === port)?.containerPort
}

export function isControlPlane({ metadata: { labels } }: Node): boolean {
  return (
    'node-role.kubernetes.io/control-plane' in labels ||
    'node-role.kubernetes.io/master' in labels ||
    labels['kubernetes.io/role'] === 'master'
  )
}

/** The latest time that the object states, apart from a deletion's deadline, which lies ahead. */
export function latestMsIn(object: ClusterObject): number {
  const times = [object.metadata.creationTimestamp, object.metadata.updatedAt]
  if (object.kind === 'Event') times.push(object.lastTimestamp)
  if ('status' in object && 'conditions' in object.status) {
    for (const each of object.status.conditions) {
      times.push(each.lastTransitionTime, each.lastHeartbeatTime, each.lastUpdateTime)
    }
  }
  for (const { state, lastState } of object.kind === 'Pod' ? statusesOf(object) : []) {
    times.push(state.running?.startedAt, state.terminated?.finishedAt, lastState.terminated?.finishedAt)
  }
  return Math.max(...times.map(msOf))
}
