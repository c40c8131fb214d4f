import type { ClusterReport } from '../../schemas/cluster-report.js'
import type { ClusterState } from '../../schemas/cluster-state.js'
import { checkAdmission } from './admission.js'
import { checkCalls } from './calls.js'
import { faultsFrom } from './causes.js'
import { Cluster } from './cluster.js'
import { checkControllerManager, checkScheduler, checkStaticPod } from './control-plane.js'
import { checkCrashes, checkEviction, checkInitContainers } from './crashes.js'
import { type Finding, ofWorkload, type PodCheck } from './finding.js'
import { checkImages } from './images.js'
import { checkLoadBalancers } from './load-balancers.js'
import { checkNetworkPolicies } from './network-policies.js'
import { blameCommonNode, checkNodes, checkPodsNode, isDown } from './nodes.js'
import { createdMs, hasEnded, isActive, msOf, type Pod, statusesOf, unreadySinceMs } from './objects.js'
import { checkFlapping, checkReadiness } from './probes.js'
import { checkReplicas } from './replicas.js'
import { checkRollouts, checkTerminating, checkUnexplained } from './rollouts.js'
import { checkRoutes } from './routes.js'
import { checkScheduling } from './scheduling.js'
import { checkServices } from './services.js'
import { checkStartup } from './startup.js'
import type { Workload } from './workloads.js'
import { checkAddresses } from './wrong-addresses.js'

/** In the order of a pod's life. The first that finds anything explains the pod. */
const POD_CHECKS: PodCheck[] = [
  checkStaticPod,
  checkScheduler,
  checkScheduling,
  checkPodsNode,
  checkImages,
  checkStartup,
  checkCrashes,
  checkInitContainers,
  checkReadiness,
  checkUnexplained,
  checkFlapping,
]

const CLUSTER_CHECKS: ((cluster: Cluster) => Finding[])[] = [
  checkNodes,
  checkControllerManager,
  checkAdmission,
  checkServices,
  checkAddresses,
  checkRoutes,
  checkLoadBalancers,
  checkNetworkPolicies,
  checkReplicas,
  checkRollouts,
  checkCalls,
]

const MAX_FAULTS = 100

/** A pod that restarts is ready in between, so its first warning tells better when its trouble began. */
function troubledSinceMs(pod: Pod, cluster: Cluster): number {
  const restarts = statusesOf(pod).flatMap(({ lastState }) => msOf(lastState.terminated?.finishedAt) || [])
  if (!restarts.length) return unreadySinceMs(pod)
  const warnings = cluster.eventsOf(pod, /^BackOff$/).map(({ firstTimestamp }) => msOf(firstTimestamp))
  return Math.max(createdMs(pod), Math.min(Math.max(...restarts), ...warnings))
}

function checkPod(pod: Pod, workload: Workload, cluster: Cluster): Finding[] {
  const node = cluster.get('Node', '', pod.spec.nodeName)
  // What a pod on a lost node says of itself is stale, and the node has a finding of its own.
  if (node && isDown(node)) return []
  const checks = isActive(pod) ? POD_CHECKS : [hasEnded(pod) ? checkEviction : checkTerminating]
  for (const check of checks) {
    const found = check(pod, workload, cluster)
    if (found)
      return [{ subject: ofWorkload(workload), victims: [workload], sinceMs: troubledSinceMs(pod, cluster), ...found }]
  }
  return []
}

export interface AuditOptions {
  teamLabel: string
}

/** Finds what is wrong in a cluster at one moment. The same state gives the same report, in any order of its objects. */
export function audit(state: ClusterState, { teamLabel }: AuditOptions): ClusterReport {
  const cluster = new Cluster(state)
  const ofPods = cluster.workloads.flatMap((workload) =>
    workload.pods.flatMap((pod) => checkPod(pod, workload, cluster)),
  )
  const findings = [...blameCommonNode(ofPods, cluster), ...CLUSTER_CHECKS.flatMap((check) => check(cluster))]
  const pods = cluster.workloads.flatMap(({ name: workload, namespace, object, pods }) =>
    pods
      .filter((pod) => !hasEnded(pod))
      .map((pod) => {
        const labelled = [pod, object, cluster.get('Namespace', '', namespace)]
        const team = labelled.map((each) => each?.metadata.labels[teamLabel]).find(Boolean) ?? ''
        return { name: pod.metadata.name, namespace, workload, node: pod.spec.nodeName, ip: pod.status.podIP, team }
      }),
  )
  const services = cluster.all('Service').map((service) => {
    const { name, namespace } = service.metadata
    const ip = service.spec.clusterIP === 'None' ? '' : service.spec.clusterIP
    return { name, namespace, ip, workload: cluster.backendOf(service)?.name ?? '' }
  })
  return { faults: faultsFrom(findings, cluster).slice(0, MAX_FAULTS), pods, services }
}
