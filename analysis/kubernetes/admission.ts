import { serviceAt } from './addresses.js'
import type { Cluster } from './cluster.js'
import {
  type Fact,
  type Finding,
  fact,
  kubectl,
  ofNamespace,
  ofWorkload,
  type PodFinding,
  quote,
  undoStep,
} from './finding.js'
import { type Controller, conditionOf, isActive, msOf, revisionOf, updatedMs } from './objects.js'
import { quantity } from './quantity.js'
import { countCharge, podCharge, quotaFinding, shortageIn } from './quotas.js'
import { spellLabels } from './selectors.js'
import type { Workload } from './workloads.js'

interface Refusal {
  message: string
  sinceMs: number
  fact: Fact
}

/** The controller that should be making pods now, if it has fewer than it wants. */
function shortController(
  { controllers, pods, desired, namespace }: Workload,
  cluster: Cluster,
): Controller | undefined {
  const makers = controllers.filter(({ kind }) => kind !== 'Deployment').sort((a, b) => revisionOf(b) - revisionOf(a))
  return (makers.length ? makers : controllers).find((maker) => {
    const { kind, metadata, spec, status } = maker
    const own = pods.filter((pod) => kind === 'Deployment' || pod.metadata.ownerReferences[0]?.name === metadata.name)
    if (kind === 'Job') return !spec.suspend && !own.length && !status.conditions.some((each) => each.status === 'True')
    const existing = cluster.knows('Pod', namespace) ? own.filter(isActive).length : status.replicas
    return desired > 0 && existing < (kind === 'ReplicaSet' ? spec.replicas : desired)
  })
}

/** Newest first. Events expire after an hour, and the condition stays. */
function refusalsOf(maker: Controller, workload: Workload, cluster: Cluster): Refusal[] {
  const refusal = (field: string, message: string, time?: string): Refusal => ({
    message,
    sinceMs: msOf(time),
    fact: fact(maker, field, `cannot create pods: ${quote(message.replace(/^Error creating: /, ''))}`),
  })
  const [failure] = [maker, workload.object].flatMap((each) => conditionOf(each, 'ReplicaFailure') ?? [])
  const events = cluster.eventsOf(maker, /^FailedCreate$/)
  const since = failure?.lastTransitionTime ?? events.at(-1)?.firstTimestamp
  return [
    ...(failure?.message ? [refusal('status.conditions[ReplicaFailure]', failure.message, since)] : []),
    ...events.map(({ message }) => refusal('event FailedCreate', message, since)),
  ]
}

function missingAccount({ object, namespace }: Workload, account: string, symptoms: Fact[]): PodFinding {
  return {
    reason: 'missing-service-account',
    confidence: 0.95,
    facts: [fact(object, 'serviceAccountName', `has serviceAccountName ${account}, which does not exist`), ...symptoms],
    nextSteps: [`Create it, or correct the name: kubectl -n ${namespace} create serviceaccount ${account}`],
    sharedCause: `account ${namespace}/${account}`,
  }
}

/** Undefined if what the message complains of has since been mended. */
function explain({ message, fact: refused }: Refusal, workload: Workload, cluster: Cluster): PodFinding | undefined {
  const { namespace, object } = workload
  const edit = kubectl('edit', object)
  const base = { confidence: 0.92, facts: [refused], ifWidespread: ofNamespace(namespace) }
  const account = /serviceaccount "([^"]+)" not found/.exec(message)?.[1]
  if (account)
    return cluster.get('ServiceAccount', namespace, account) ? undefined : missingAccount(workload, account, [refused])

  const [, quota, requested] = /exceeded quota: ([^,\s]+), requested: (\S+?),? used:/.exec(message) ?? []
  if (quota && requested) {
    const amounts = new Map(requested.split(',').map((pair) => pair.split('=') as [string, string]))
    const shortage = shortageIn(cluster, namespace, (resource) => quantity(amounts.get(resource)))
    if (shortage) return quotaFinding(shortage, [refused], 0.96)
    if (cluster.knows('ResourceQuota', namespace)) return undefined
    const nextSteps = [`Raise the quota, or free some of it: kubectl -n ${namespace} edit resourcequota/${quota}`]
    return { ...base, subject: ofNamespace(namespace), reason: 'quota-exceeded', nextSteps }
  }
  if (/failed quota: .*must specify/.test(message)) {
    const nextSteps = [
      `Set the requests and limits that the quota counts: ${kubectl('set resources', object, '--requests=… --limits=…')}`,
    ]
    return { ...base, subject: ofNamespace(namespace), reason: 'quota-exceeded', nextSteps }
  }
  if (/(maximum|minimum) \S+ usage per|limit to request ratio/.test(message)) {
    const ranges = cluster
      .all('LimitRange', namespace)
      .flatMap((range) =>
        range.spec.limits.map(({ type, min, max }) =>
          fact(
            range,
            'spec.limits',
            `allows a ${type} from ${spellLabels(min) || 'nothing'} to ${spellLabels(max) || 'any amount'}`,
          ),
        ),
      )
    const nextSteps = [`Bring its resources within the range: ${edit}`, `kubectl -n ${namespace} describe limitrange`]
    return { ...base, reason: 'limit-range', facts: [refused, ...ranges], nextSteps }
  }
  if (/violates PodSecurity|security context constraint|PodSecurityPolicy/.test(message)) {
    const nextSteps = [
      `Set the securityContext that the message asks for: ${edit}`,
      `See the level that is enforced: kubectl get namespace ${namespace} --show-labels`,
    ]
    return { ...base, reason: 'pod-security', nextSteps }
  }
  const webhook = /failed calling webhook "([^"]+)"/.exec(message)?.[1]
  if (webhook) {
    const [host = '', name = '', home = ''] = /([a-z0-9-]+)\.([a-z0-9-]+)\.svc/.exec(message) ?? []
    const service = serviceAt(cluster, host, namespace).service
    const server = (service && cluster.backendOf(service)) ?? { name: name || webhook, namespace: home }
    const nextSteps = [
      `Restore the server of ${webhook}, or remove the webhook: kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations`,
    ]
    return { subject: ofWorkload(server), reason: 'webhook-unavailable', confidence: 0.85, facts: [refused], nextSteps }
  }
  // A conflict or a timeout passes by itself.
  const confidence = /forbidden|denied|is invalid/i.test(message) ? 0.9 : 0.5
  return { ...base, reason: 'admission-denied', confidence, nextSteps: [`Change what the message objects to: ${edit}`] }
}

/** For a snapshot without events. */
function predict(workload: Workload, cluster: Cluster): PodFinding | undefined {
  const { namespace, object, spec, desired, pods } = workload
  if (cluster.lacks('ServiceAccount', namespace, spec.serviceAccountName) && spec.serviceAccountName !== 'default') {
    return missingAccount(workload, spec.serviceAccountName, [])
  }
  const shortage = shortageIn(cluster, namespace, podCharge(workload))
  const short = fact(
    object,
    'spec.replicas',
    `has ${pods.filter(isActive).length} of ${desired} pods, and another would exceed the quota`,
  )
  return shortage && quotaFinding(shortage, [short], 0.85)
}

function checkWorkload(workload: Workload, cluster: Cluster): Finding[] {
  const defaults = { subject: ofWorkload(workload), victims: [workload], sinceMs: updatedMs(workload.object) }
  const { object, namespace } = workload
  const progress = object.kind === 'Deployment' ? conditionOf(object, 'Progressing') : undefined
  if (progress?.reason === 'ReplicaSetCreateError') {
    const facts = [
      fact(object, 'status.conditions[Progressing]', `cannot create its ReplicaSet: ${quote(progress.message)}`),
    ]
    const shortage = shortageIn(cluster, namespace, countCharge('replicasets.apps'))
    const denied: PodFinding = {
      reason: 'admission-denied',
      confidence: 0.85,
      facts,
      nextSteps: [kubectl('describe', object)],
    }
    return [{ ...defaults, ...(shortage ? quotaFinding(shortage, facts, 0.95) : denied) }]
  }
  const maker = shortController(workload, cluster)
  if (!maker) return []
  for (const refusal of refusalsOf(maker, workload, cluster)) {
    const found = explain(refusal, workload, cluster)
    if (!found) continue
    const nextSteps = [...found.nextSteps, ...(found.subject ? [] : undoStep(workload))]
    return [{ ...defaults, ...found, nextSteps, sinceMs: refusal.sinceMs || defaults.sinceMs }]
  }
  const predicted = predict(workload, cluster)
  return predicted ? [{ ...defaults, ...predicted }] : []
}

/** Pods that the API server refuses to create. */
export function checkAdmission(cluster: Cluster): Finding[] {
  return cluster.workloads.flatMap((workload) => checkWorkload(workload, cluster))
}
