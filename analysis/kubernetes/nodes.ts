import { best, groupBy, unique } from '../collections.js'
import type { Cluster } from './cluster.js'
import { eventFact, type Finding, fact, kubectl, ofNode, type PodCheck, quote, spellList } from './finding.js'
import { conditionOf, createdMs, isReady, MINUTE, msOf, type Node, type Pod, statusesOf } from './objects.js'
import type { Reason } from './reasons.js'
import type { Workload } from './workloads.js'

const JOINING_MS = 5 * MINUTE
const LEAVING = /ToBeDeletedByClusterAutoscaler|karpenter\.sh\/disrupt|cloudprovider\.kubernetes\.io\/shutdown/
const RUNTIME_DOWN =
  /container runtime (is down|status check)|PLEG is not healthy|(containerd|crio|docker|cri-dockerd)\.sock|Cannot connect to the Docker daemon/i
const NETWORK_DOWN =
  /NetworkPluginNotReady|cni (plugin|config)|failed to (setup|set up) (pod )?network|network is not ready|failed to (assign|allocate) .*(IP|range)/i
const NETWORK_AGENT =
  /^(kube-proxy|calico-node|cilium|(kube-)?flannel(-ds)?|aws-node|weave-net|kube-router|antrea-agent|node-local-dns)$/

const runtimeStep = (node: string): string =>
  `On ${node}, check the kubelet and the container runtime: systemctl status kubelet containerd; journalctl -u kubelet -u containerd --since -15m`
export const networkStep = (node: string): string =>
  `Check kube-proxy and the network plugin on ${node}: kubectl -n kube-system get pods -o wide --field-selector spec.nodeName=${node}`

const BAD_WHEN_TRUE: [type: string, reason: Reason, step: (node: string) => string][] = [
  ['NetworkUnavailable', 'node-networking', networkStep],
  ['DiskPressure', 'node-disk-pressure', (node) => `Free disk space on ${node}: df -h; crictl rmi --prune`],
  [
    'MemoryPressure',
    'node-memory-pressure',
    (node) => `Find what uses the memory of ${node}: kubectl top pods -A --sort-by=memory`,
  ],
  [
    'PIDPressure',
    'node-pid-pressure',
    (node) => `Find what leaks processes on ${node}: ps -eo nlwp,pid,cmd --sort=-nlwp`,
  ],
  // The conditions of node-problem-detector.
  [
    'ReadonlyFilesystem',
    'node-disk-pressure',
    (node) => `Check the disks of ${node}: dmesg | grep -i 'remount\\|I/O error'`,
  ],
  ['KernelDeadlock', 'node-runtime', runtimeStep],
  ['ContainerRuntimeUnhealthy', 'node-runtime', runtimeStep],
  ['KubeletUnhealthy', 'node-runtime', runtimeStep],
]

export const isDown = (node: Node): boolean => (conditionOf(node, 'Ready')?.status ?? 'True') !== 'True'

function workloadsOf(pods: Pod[], cluster: Cluster): Workload[] {
  return unique(pods.flatMap((pod) => cluster.ownerOf(pod) ?? [])).filter(({ kind }) => kind !== 'DaemonSet')
}

function checkNode(node: Node, cluster: Cluster): Finding | undefined {
  const { name } = node.metadata
  const pods = cluster.podsOn(name)
  const residents = workloadsOf(pods, cluster)
  const isLeaving = node.spec.unschedulable || node.spec.taints.some(({ key }) => LEAVING.test(key))
  if (!residents.length && (isLeaving || cluster.ageOf(createdMs(node)) < JOINING_MS)) return undefined
  const [type, reason, step] = isDown(node)
    ? (['Ready', 'node-not-ready', runtimeStep] as const)
    : (BAD_WHEN_TRUE.find(([each]) => conditionOf(node, each)?.status === 'True') ?? [])
  const condition = type && conditionOf(node, type)
  if (!condition || !reason || !step) {
    const failure = cluster.eventsOf(node).find(({ message }) => RUNTIME_DOWN.test(message))
    if (!failure || cluster.ageOf(msOf(failure.lastTimestamp)) > MINUTE) return undefined
    const [facts, sinceMs] = [[eventFact(node, failure)], msOf(failure.firstTimestamp)]
    const nextSteps = [runtimeStep(name)]
    return { subject: ofNode(name), reason: 'node-runtime', confidence: 0.7, facts, nextSteps, sinceMs, victims: [] }
  }
  const facts = [
    fact(
      node,
      `status.conditions[${type}]`,
      `has ${type}=${condition.status}: ${quote(condition.message || condition.reason)}`,
    ),
  ]
  if (residents.length) {
    facts.push(fact(node, 'pods', `holds pods of ${spellList(residents.map((workload) => workload.name))}`))
  }
  return {
    subject: ofNode(name),
    reason,
    confidence: isDown(node) ? 0.97 : 0.85,
    facts,
    nextSteps: [
      NETWORK_DOWN.test(condition.message) ? networkStep(name) : step(name),
      `If it cannot be mended soon, move its pods: ${kubectl('drain', node, '--ignore-daemonsets --delete-emptydir-data')}`,
    ],
    sinceMs: msOf(condition.lastTransitionTime),
    victims: isDown(node)
      ? residents
      : workloadsOf(
          pods.filter((pod) => !isReady(pod)),
          cluster,
        ),
  }
}

export function checkNodes(cluster: Cluster): Finding[] {
  return cluster.all('Node').flatMap((node) => checkNode(node, cluster) ?? [])
}

/** A pod that its node fails to run: the runtime or the network plugin is down, or the kubelet does not act. */
export const checkPodsNode: PodCheck = (pod, workload, cluster) => {
  const { nodeName } = pod.spec
  if (!nodeName || isReady(pod)) return undefined
  const subject = ofNode(nodeName)
  if (NETWORK_AGENT.test(workload.name) && workload.ready > 0 && cluster.ageOf(createdMs(pod)) > 2 * MINUTE) {
    const facts = [fact(pod, 'status.conditions[Ready]', `is not ready, and Services on ${nodeName} depend on it`)]
    return {
      subject,
      reason: 'node-networking',
      confidence: 0.85,
      facts,
      nextSteps: [kubectl('logs', pod), networkStep(nodeName)],
    }
  }
  if (statusesOf(pod).some(({ state }) => state.running)) return undefined
  const events = cluster.eventsOf(pod).filter(({ reason }) => reason !== 'Scheduled' && reason !== 'FailedScheduling')
  const [latest] = events
  const isRuntime = RUNTIME_DOWN.test(latest?.message ?? '')
  if (latest && (isRuntime || NETWORK_DOWN.test(latest.message))) {
    // The kubelet tries again within seconds, and a single failure is common while a network plugin starts.
    const failures = events.filter(({ reason }) => reason === latest.reason)
    return {
      subject,
      reason: isRuntime ? 'node-runtime' : 'node-networking',
      confidence: latest.count > 1 || failures.length > 1 ? 0.85 : 0.5,
      facts: [eventFact(pod, latest)],
      nextSteps: [isRuntime ? runtimeStep(nodeName) : networkStep(nodeName)],
    }
  }
  const boundMs = msOf(conditionOf(pod, 'PodScheduled')?.lastTransitionTime) || createdMs(pod)
  if (latest || statusesOf(pod).length || pod.status.phase !== 'Pending' || cluster.ageOf(boundMs) < MINUTE)
    return undefined
  if (cluster.lacks('Node', '', nodeName)) {
    const facts = [fact(pod, 'spec.nodeName', `has nodeName ${nodeName}, and there is no such node`)]
    const nextSteps = [`Remove or correct nodeName: ${kubectl('edit', workload.object)}`]
    return { reason: 'node-selector', confidence: 0.9, facts, nextSteps }
  }
  const facts = [fact(pod, 'status', `is assigned to ${nodeName}, whose kubelet has reported nothing about it`)]
  return { subject, reason: 'node-runtime', confidence: 0.65, facts, nextSteps: [runtimeStep(nodeName)] }
}

const MIN_WORKLOADS = 3
const MIN_SHARE = 0.8

/** Gives a node the unexplained failures of several workloads, if nearly all are there and most of its pods fail. */
export function blameCommonNode(findings: Finding[], cluster: Cluster): Finding[] {
  const unexplained = findings.filter(({ mayBeSymptom, reason }) => mayBeSymptom || reason === 'registry-unreachable')
  const failing = unique(unexplained.flatMap(({ victims }) => victims)).flatMap(({ pods }) =>
    pods.filter((pod) => !isReady(pod)),
  )
  const [name = '', there = []] =
    best(
      groupBy(failing, ({ spec }) => spec.nodeName),
      ([, pods]) => pods.length,
    ) ?? []
  const node = cluster.get('Node', '', name)
  const victims = workloadsOf(there, cluster)
  const residents = workloadsOf(cluster.podsOn(name), cluster)
  const worksElsewhere = cluster.all('Pod').some((pod) => pod.spec.nodeName !== name && isReady(pod))
  const isCommon = there.length >= MIN_SHARE * failing.length && 2 * victims.length > residents.length
  if (!node || victims.length < MIN_WORKLOADS || !isCommon || !worksElsewhere) return findings
  const shared = fact(
    node,
    'pods',
    `holds ${there.length} of the ${failing.length} failing pods, from ${victims.length} workloads`,
  )
  return findings.map((finding) =>
    unexplained.includes(finding) && finding.victims.some((victim) => victims.includes(victim))
      ? {
          ...finding,
          subject: ofNode(name),
          reason: 'node-networking',
          confidence: 0.7,
          facts: [shared, ...finding.facts],
          nextSteps: [networkStep(name), `Keep new pods off it meanwhile: ${kubectl('cordon', node)}`],
          mayBeSymptom: false,
        }
      : finding,
  )
}
