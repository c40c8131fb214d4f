import type { Cluster } from './cluster.js'
import {
  type Finding,
  fact,
  kubectl,
  ofNamespace,
  ofNode,
  type PodCheck,
  type Subject,
  spellDuration,
} from './finding.js'
import { isDown } from './nodes.js'
import { conditionOf, createdMs, isControlPlane, isReady, MINUTE, SECOND, updatedMs } from './objects.js'
import type { Reason } from './reasons.js'

/** A scheduler answers within a second, and a standby takes over within 15. */
const SCHEDULER_SILENCE_MS = 30 * SECOND
const CONTROLLER_SILENCE_MS = MINUTE

const STATIC_PODS = new Map<string, Reason>([
  ['kube-scheduler', 'scheduler-down'],
  ['kube-controller-manager', 'controller-manager-down'],
  ['kube-apiserver', 'control-plane-down'],
  ['etcd', 'control-plane-down'],
])

/** A managed cluster shows no control-plane node. */
function controlPlane(cluster: Cluster): Subject {
  const nodes = cluster.all('Node').filter(isControlPlane)
  const node = nodes.find(isDown) ?? nodes[0]
  return node ? ofNode(node.metadata.name) : ofNamespace('kube-system')
}

const stepsFor = (program: string): string[] => [
  `See whether ${program} runs and holds its lease: kubectl -n kube-system get pods,leases | grep ${program}`,
  `On the control-plane node: crictl ps -a --name ${program}, or systemctl status ${program}. On a managed cluster, ask the provider.`,
]

/** A failing static pod of the control plane is a fault of its node. */
export const checkStaticPod: PodCheck = (pod, { name, namespace }, cluster) => {
  const reason = namespace === 'kube-system' && STATIC_PODS.get(name)
  if (!reason || isReady(pod) || cluster.ageOf(createdMs(pod)) < MINUTE) return undefined
  return {
    subject: pod.spec.nodeName ? ofNode(pod.spec.nodeName) : controlPlane(cluster),
    reason,
    confidence: 0.9,
    facts: [fact(pod, 'status.conditions[Ready]', 'is not ready')],
    nextSteps: [kubectl('logs', pod, '--previous'), ...stepsFor(name)],
  }
}

/** A pod about which no scheduler has said anything. */
export const checkScheduler: PodCheck = (pod, workload, cluster) => {
  const { nodeName, schedulerName, schedulingGates } = pod.spec
  const waitedMs = cluster.ageOf(createdMs(pod))
  const wasSeen = nodeName || conditionOf(pod, 'PodScheduled') || cluster.eventsOf(pod, /Schedul/).length
  if (wasSeen || schedulingGates.length || waitedMs < SCHEDULER_SILENCE_MS) return undefined
  const ignored = fact(
    pod,
    'spec.nodeName',
    `has had no node for ${spellDuration(waitedMs)}, and no scheduler has looked at it`,
  )
  const wanted = [schedulerName, workload.spec.schedulerName].find((name) => name !== 'default-scheduler')
  if (wanted) {
    return {
      reason: 'unschedulable',
      confidence: 0.9,
      facts: [fact(workload.object, 'schedulerName', `has schedulerName ${wanted}, which does not answer`), ignored],
      nextSteps: [`Start that scheduler, or remove schedulerName: ${kubectl('edit', workload.object)}`],
    }
  }
  const laterOneIsPlaced = cluster
    .all('Pod')
    .some(
      (other) =>
        createdMs(other) > createdMs(pod) + SCHEDULER_SILENCE_MS && cluster.eventsOf(other, /^Scheduled$/).length,
    )
  return {
    subject: controlPlane(cluster),
    reason: 'scheduler-down',
    confidence: laterOneIsPlaced ? 0.5 : 0.9,
    facts: [ignored],
    nextSteps: stepsFor('kube-scheduler'),
  }
}

/** Controllers whose latest change nothing has acted on. */
export function checkControllerManager(cluster: Cluster): Finding[] {
  return cluster.workloads.flatMap((workload): Finding[] => {
    const { object } = workload
    if (object.kind === 'Pod' || object.kind === 'Job' || object.metadata.deletionTimestamp) return []
    const { generation = 0 } = object.metadata
    const { observedGeneration, conditions, replicas } = object.status
    const isBehind = observedGeneration !== undefined && observedGeneration < generation
    const wasNeverSeen =
      object.kind === 'Deployment' &&
      observedGeneration === undefined &&
      !conditions.length &&
      !replicas &&
      !workload.ready &&
      !workload.pods.length &&
      workload.controllers.length === 1 &&
      workload.desired > 0
    const waitedMs = cluster.ageOf(updatedMs(object))
    if ((!isBehind && !wasNeverSeen) || !updatedMs(object) || waitedMs < CONTROLLER_SILENCE_MS) return []
    // Without managedFields, the change may have come a moment before the snapshot.
    const isDated = wasNeverSeen || object.metadata.updatedAt !== undefined
    const state = isBehind
      ? `is at generation ${generation}, but its controller has seen only ${observedGeneration}`
      : `has had no ReplicaSet and no status for ${spellDuration(waitedMs)}`
    return [
      {
        subject: controlPlane(cluster),
        reason: 'controller-manager-down',
        confidence: isDated ? 0.8 : 0.45,
        facts: [fact(object, 'status.observedGeneration', state)],
        nextSteps: stepsFor('kube-controller-manager'),
        sinceMs: updatedMs(object),
        victims: [workload],
      },
    ]
  })
}
