import type { PodSpec } from '../../schemas/cluster-pod.js'
import { best, sumOf, unique } from '../collections.js'
import type { Cluster } from './cluster.js'
import { type Fact, fact, kubectl, ofNode, type PodCheck, type PodFinding, quote, spellList } from './finding.js'
import { isDown } from './nodes.js'
import { conditionOf, containersOf, createdMs, isControlPlane, MINUTE, msOf, type Node, type Pod } from './objects.js'
import { podAmount, quantity, spellQuantity } from './quantity.js'
import type { Reason } from './reasons.js'
import { hasLabels, selectsNode, spellLabels, spellNodeSelector, spellSelector } from './selectors.js'
import { checkClaims } from './volumes.js'
import type { Workload } from './workloads.js'

const SCALE_UP_MS = 10 * MINUTE
const GATED_MS = 10 * MINUTE

interface Pending {
  pod: Pod
  /** The pod's own, with its template's placement rules where an export left them out. */
  spec: PodSpec
  workload: Workload
  cluster: Cluster
  message: string
}

const found = (reason: Reason, facts: Fact[], ...nextSteps: string[]): PodFinding => ({
  reason,
  confidence: 0.93,
  facts,
  nextSteps,
})

function ruleOf({ workload }: Pending, reason: Reason, field: string, predicate: string): PodFinding {
  return found(
    reason,
    [fact(workload.object, field, predicate)],
    `Relax or correct ${field}: ${kubectl('edit', workload.object)}`,
  )
}

function podRule(pending: Pending, reason: Reason, field: 'podAffinity' | 'podAntiAffinity'): PodFinding {
  const terms = pending.spec.affinity?.[field]?.requiredDuringSchedulingIgnoredDuringExecution ?? []
  const rules = terms.map(
    ({ labelSelector, topologyKey }) => `${labelSelector ? spellSelector(labelSelector) : 'no pod'} by ${topologyKey}`,
  )
  if (!rules.length)
    return found(
      reason,
      [],
      `Find the pods whose rules keep it out: kubectl -n ${pending.workload.namespace} get pods -o yaml | grep -A12 ${field}`,
    )
  return ruleOf(
    pending,
    reason,
    `affinity.${field}`,
    `has a required ${field} for ${rules.join('; ')}, which no free node meets`,
  )
}

function shortOfResource({ spec, workload, cluster, message }: Pending): PodFinding {
  const nodes = cluster.all('Node').filter((node) => !node.spec.unschedulable && !isDown(node))
  const largest = (resource: string): number =>
    Math.max(0, ...nodes.map(({ status }) => quantity(status.allocatable[resource])))
  const fitsNowhere = (resource: string): boolean => nodes.length > 0 && podAmount(spec, resource) > largest(resource)
  const shortages = [...message.matchAll(/(\d+) Insufficient ([\w./-]*\w)/g)]
  const resource =
    best(shortages, ([, count, name = '']) => Number(count) + (fitsNowhere(name) ? 1e6 : 0))?.[2] ?? 'pods'
  const reason =
    resource === 'cpu' || resource === 'memory' ? (`insufficient-${resource}` as const) : 'insufficient-resource'
  const free = (node: Node): number =>
    quantity(node.status.allocatable[resource]) -
    sumOf(cluster.podsOn(node.metadata.name), (pod) => podAmount(pod.spec, resource))
  const room = fitsNowhere(resource)
    ? `, and the largest node has ${spellQuantity(resource, largest(resource))}`
    : nodes.length
      ? `, and no node has more than ${spellQuantity(resource, Math.max(0, ...nodes.map(free)))} free`
      : ''
  const asked = `requests ${resource}=${spellQuantity(resource, podAmount(spec, resource))} for each pod${room}`
  const finding = found(
    reason,
    resource === 'pods' ? [] : [fact(workload.object, `resources.requests.${resource}`, asked)],
    ...(resource === 'pods'
      ? []
      : [`Lower the request: ${kubectl('set resources', workload.object, `--requests=${resource}=…`)}`]),
    'Or add a node, or free one: kubectl describe nodes | grep -A8 "Allocated resources"',
  )
  if (fitsNowhere(resource)) return finding
  // A pod that would fit an empty node is short of room because the cluster is full, or has lost a node.
  const lost = cluster.all('Node').find((node) => isDown(node) && !node.spec.unschedulable && !isControlPlane(node))
  return lost ? onLostNode(lost) : { ...finding, confidence: 0.88, sharedCause: `full of ${resource}` }
}

function onLostNode(node: Node): PodFinding {
  return {
    ...found('node-not-ready', [], kubectl('describe', node)),
    subject: ofNode(node.metadata.name),
    confidence: 0.6,
  }
}

/** The scheduler gives each node's first objection, so the latest of its filters in the message is the nearest miss. */
const LATE_FILTERS: [RegExp, (pending: Pending) => PodFinding][] = [
  [/anti-affinity rules/, (pending) => podRule(pending, 'pod-anti-affinity', 'podAntiAffinity')],
  [/pod affinity rules/, (pending) => podRule(pending, 'pod-affinity', 'podAffinity')],
  [
    /topology spread/,
    (pending) => {
      const rules = pending.spec.topologySpreadConstraints.map(
        ({ maxSkew, topologyKey }) => `maxSkew ${maxSkew} over ${topologyKey}`,
      )
      return ruleOf(
        pending,
        'topology-spread',
        'topologySpreadConstraints',
        `must spread its pods with ${rules.join('; ') || 'a skew'}, which no node allows`,
      )
    },
  ],
  [
    /volume node affinity|PersistentVolume's node affinity|no available volume zone|max volume count|ReadWriteOncePod/,
    ({ workload }) =>
      found(
        'volume-node-conflict',
        [],
        `See where its volumes can be attached: kubectl -n ${workload.namespace} get pvc; kubectl describe pv`,
      ),
  ],
  [/Insufficient |Too many pods/, shortOfResource],
  [
    /free ports/,
    (pending) => {
      const ports = containersOf(pending.spec).flatMap((container) =>
        container.ports.flatMap(({ hostPort }) => hostPort ?? []),
      )
      return ruleOf(
        pending,
        'host-port-conflict',
        'ports.hostPort',
        `asks for hostPort ${ports.join(', ')}, which is taken on every node that it may use`,
      )
    },
  ],
]

function untolerated({ tolerations }: PodSpec, node: Node): Node['spec']['taints'] {
  return node.spec.taints.filter(
    ({ key, value, effect }) =>
      effect !== 'PreferNoSchedule' &&
      key !== 'node.kubernetes.io/unschedulable' &&
      !tolerations.some(
        (each) =>
          (!each.effect || each.effect === effect) &&
          (each.operator === 'Exists' ? !each.key || each.key === key : each.key === key && each.value === value),
      ),
  )
}

function unmatchedLabels(pending: Pending, nodes: Node[]): PodFinding | undefined {
  const { nodeSelector, affinity } = pending.spec
  const required = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution
  const selected = nodes.filter(({ metadata }) => hasLabels(metadata.labels, nodeSelector))
  const listNodes = 'Compare it with the labels of the nodes: kubectl get nodes --show-labels'
  let finding: PodFinding | undefined
  if (Object.keys(nodeSelector).length && !selected.length) {
    const values = Object.keys(nodeSelector).flatMap((key) =>
      nodes.flatMap(({ metadata: { labels } }) => (key in labels ? [`${key}=${labels[key]}`] : [])),
    )
    const hint = values.length ? `; they have ${spellList(unique(values))}` : ''
    finding = ruleOf(
      pending,
      'node-selector',
      'nodeSelector',
      `has the nodeSelector ${spellLabels(nodeSelector)}, which no usable node matches${hint}`,
    )
  } else if (required && !selected.some((node) => selectsNode(required, node))) {
    finding = ruleOf(
      pending,
      'node-affinity',
      'affinity.nodeAffinity',
      `has a nodeAffinity for ${spellNodeSelector(required)}, which no usable node matches`,
    )
  }
  return finding && { ...finding, nextSteps: [...finding.nextSteps, listNodes] }
}

/** Why the nodes that the pod may use do not take it. */
function closedNodes(pending: Pending): PodFinding | undefined {
  const { spec, cluster, workload } = pending
  const required = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution
  const matching = cluster
    .all('Node')
    .filter((node) => hasLabels(node.metadata.labels, spec.nodeSelector) && selectsNode(required, node))
  const workers = matching.filter((node) => !isControlPlane(node))
  // The control plane is closed to most pods, so it is no help that it matches, unless it is what they ask for.
  const allWorkers = cluster.all('Node').filter((node) => !isControlPlane(node))
  const asksForIt = /control-plane|master/.test(JSON.stringify([spec.nodeSelector, required]))
  if (!matching.length) return unmatchedLabels(pending, cluster.all('Node'))
  if (!workers.length && allWorkers.length && !asksForIt) return unmatchedLabels(pending, allWorkers)
  const nodes = workers.length ? workers : matching
  const down = nodes.find(isDown)
  if (down) return onLostNode(down)
  const node = nodes.find((each) => !untolerated(spec, each).length) ?? nodes[0]
  if (!node) return undefined
  const { name } = node.metadata
  const pinned = [spellLabels(spec.nodeSelector), required && spellNodeSelector(required)].filter(Boolean).join(' and ')
  const limited = pinned ? [fact(workload.object, 'nodeSelector', `may run only on nodes with ${pinned}`)] : []
  const [taint] = untolerated(spec, node)
  if (taint) {
    const spelt = `${taint.key}${taint.value ? `=${taint.value}` : ''}:${taint.effect}`
    const finding = found(
      'untolerated-taint',
      [fact(node, 'spec.taints', `has the taint ${spelt}, which ${workload.name} does not tolerate`), ...limited],
      `Add a toleration for ${spelt}: ${kubectl('edit', workload.object)}`,
      `Or remove the taint: kubectl taint node ${name} ${spelt}-`,
    )
    // Kubernetes sets these taints itself, from the node's conditions.
    const isCondition = taint.key.startsWith('node.kubernetes.io/')
    return isCondition
      ? { ...finding, subject: ofNode(name), confidence: 0.6 }
      : { ...finding, ifWidespread: ofNode(name) }
  }
  if (!node.spec.unschedulable) return undefined
  const cordoned = fact(node, 'spec.unschedulable', `is cordoned, and no other node can take ${workload.name}`)
  return {
    ...found('node-cordoned', [cordoned, ...limited], `Once its maintenance is over: kubectl uncordon ${name}`),
    ifWidespread: ofNode(name),
  }
}

/** For a snapshot that has no nodes. */
function fromMessage({ message, spec, pod }: Pending): PodFinding {
  const selector = Object.keys(spec.nodeSelector).length ? 'node-selector' : 'node-affinity'
  const rules: [RegExp, Reason][] = [
    [/node affinity|node selector/, selector],
    [/untolerated taint|had taint/, 'untolerated-taint'],
    [/were unschedulable/, 'node-cordoned'],
  ]
  const reason = rules.find(([pattern]) => pattern.test(message))?.[1] ?? 'unschedulable'
  return { ...found(reason, [], kubectl('describe', pod)), confidence: 0.75 }
}

/** A pod that the scheduler has turned down. */
export const checkScheduling: PodCheck = (pod, workload, cluster) => {
  if (pod.spec.nodeName) return undefined
  const gates = pod.spec.schedulingGates.map(({ name }) => name).join(', ')
  if (gates) {
    if (cluster.ageOf(createdMs(pod)) < GATED_MS) return undefined
    const gated = fact(pod, 'spec.schedulingGates', `is held by the scheduling gate ${gates}`)
    return { ...found('unschedulable', [gated], 'Check the controller that should lift the gate.'), confidence: 0.5 }
  }
  const condition = conditionOf(pod, 'PodScheduled')
  const [event] = cluster.eventsOf(pod, /^FailedScheduling$/)
  if (condition?.status !== 'False' && !event) return undefined
  const [scaleUp] = cluster.eventsOf(pod, /^(TriggeredScaleUp|Nominated)$/)
  if (scaleUp && cluster.ageOf(msOf(scaleUp.firstTimestamp)) < SCALE_UP_MS) return undefined

  const message = (condition?.message || event?.message || '').replace(/\.? (preemption:|no new claims).*/s, '')
  const { affinity = workload.spec.affinity } = pod.spec
  const pending = { pod, spec: { ...pod.spec, affinity }, workload, cluster, message }
  const finding =
    checkClaims(pod, workload, cluster, message) ??
    LATE_FILTERS.find(([pattern]) => pattern.test(message))?.[1](pending) ??
    (cluster.all('Node').length ? closedNodes(pending) : undefined) ??
    fromMessage(pending)
  const refused = fact(
    pod,
    'status.conditions[PodScheduled]',
    `cannot be scheduled${message ? `: ${quote(message)}` : ''}`,
  )
  return { ...finding, facts: [...finding.facts, refused] }
}
