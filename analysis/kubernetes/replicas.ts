import { unique } from '../collections.js'
import { addressesTo, callersOf } from './addresses.js'
import type { Cluster } from './cluster.js'
import { isClusterDns } from './dns.js'
import { eventFact, type Finding, fact, kubectl, ofWorkload, quote } from './finding.js'
import { complaintsAbout, logFact } from './logs.js'
import { conditionOf, MINUTE, msOf, updatedMs } from './objects.js'
import { spellLabels } from './selectors.js'
import type { Workload } from './workloads.js'

const JUST_SCALED_MS = 15 * MINUTE

function checkZero(workload: Workload, cluster: Cluster): Finding[] {
  const { object, desired, name, namespace } = workload
  if (
    desired > 0 ||
    (object.kind !== 'Deployment' && object.kind !== 'StatefulSet') ||
    object.metadata.deletionTimestamp
  )
    return []
  const services = cluster.servicesOf(workload)
  const hasStandIn = services.some((service) => cluster.backendsOf(service).some(({ ready }) => ready > 0))
  const scalesOnDemand =
    object.metadata.ownerReferences.some(({ kind }) => kind === 'Revision' || kind === 'Canary') ||
    cluster
      .all('HorizontalPodAutoscaler', namespace)
      .some(
        ({ spec, metadata }) =>
          spec.scaleTargetRef.name === name && (!spec.minReplicas || metadata.name.startsWith('keda-')),
      )
  if (hasStandIn || scalesOnDemand) return []
  const event = cluster
    .eventsOf(object, /^(ScalingReplicaSet|SuccessfulDelete)$/)
    .find(({ message }) => /\bto 0\b|^delete Pod/.test(message))
  const isRecent = event !== undefined && cluster.ageOf(msOf(event.lastTimestamp)) < JUST_SCALED_MS
  const [complaint] = complaintsAbout(services, cluster, event && msOf(event.firstTimestamp))
  const addresses = services.flatMap((service) => addressesTo(service, cluster))
  const [address] = addresses
  // Every pod calls the cluster's DNS.
  const isNeeded = address !== undefined || isClusterDns(workload)
  if (!isRecent && !complaint && !isNeeded) return []
  return [
    {
      subject: ofWorkload(workload),
      reason: 'scaled-to-zero',
      confidence: complaint ? 0.95 : isRecent && isNeeded ? 0.9 : 0.72,
      facts: [
        fact(object, 'spec.replicas', 'has replicas 0'),
        ...(event ? [eventFact(object, event)] : []),
        ...(complaint ? [logFact(complaint)] : []),
        ...(address
          ? [fact(address.source, `env.${address.variable}`, `still sets ${address.variable}=${address.value}`)]
          : []),
      ],
      nextSteps: [
        `Unless it was stopped on purpose: ${kubectl('scale', object, `--replicas=${/from (\d+)/.exec(event?.message ?? '')?.[1] ?? 1}`)}`,
      ],
      sinceMs: msOf(event?.lastTimestamp) || updatedMs(object),
      victims: unique([workload, ...addresses.map(({ caller }) => caller), ...(complaint ? [complaint.workload] : [])]),
      isOutage: isNeeded || complaint !== undefined,
    },
  ]
}

/** A DaemonSet that no node matches has no pods and no warning. That is often meant, so it counts only if it is called. */
function checkEmptyDaemonSet(workload: Workload, cluster: Cluster): Finding[] {
  const { object, desired, spec, pods } = workload
  if (object.kind !== 'DaemonSet' || desired > 0 || pods.length) return []
  const services = cluster.servicesOf(workload).filter((each) => !cluster.backendOf(each)?.ready)
  const [callers, complaints] = [callersOf(services, cluster), complaintsAbout(services, cluster)]
  if (!callers.length && !complaints.length) return []
  const selector = spellLabels(spec.nodeSelector)
  const field = selector ? 'nodeSelector' : 'affinity.nodeAffinity'
  return [
    {
      subject: ofWorkload(workload),
      reason: selector ? 'node-selector' : 'node-affinity',
      confidence: complaints.length ? 0.9 : 0.72,
      facts: [
        fact(object, field, `has no pods, as no node that it tolerates matches its ${field} ${selector}`.trim()),
        ...complaints.slice(0, 1).map(logFact),
      ],
      nextSteps: [`Correct ${field}, or label the nodes: ${kubectl('edit', object)}`],
      sinceMs: updatedMs(object),
      victims: unique([workload, ...callers]),
      isOutage: true,
    },
  ]
}

function checkAutoscalers(cluster: Cluster): Finding[] {
  return cluster.all('HorizontalPodAutoscaler').flatMap((autoscaler): Finding[] => {
    const { spec, metadata } = autoscaler
    const workload = cluster.workloadNamed(spec.scaleTargetRef.name, metadata.namespace)
    if (!workload?.ready) return []
    const failing = ['AbleToScale', 'ScalingActive']
      .map((type) => conditionOf(autoscaler, type))
      .find((each) => each?.status === 'False' && each.reason.startsWith('Failed'))
    const limited = conditionOf(autoscaler, 'ScalingLimited')
    const isAtLimit = limited?.status === 'True' && limited.reason === 'TooManyReplicas'
    const condition = failing ?? (isAtLimit ? limited : undefined)
    const sinceMs = msOf(condition?.lastTransitionTime)
    // New pods have no metrics for a minute or two.
    if (!condition || cluster.ageOf(sinceMs) < 3 * MINUTE) return []
    const state = failing ? 'cannot scale' : `is at maxReplicas ${spec.maxReplicas}`
    return [
      {
        subject: ofWorkload(workload),
        reason: failing ? 'autoscaler-failing' : 'autoscaler-at-limit',
        // Neither does harm by itself, so they only support what the telemetry shows.
        confidence: 0.45,
        facts: [fact(autoscaler, `status.conditions[${condition.type}]`, `${state}: ${quote(condition.message)}`)],
        nextSteps: [
          failing
            ? `Check its metrics, and that the pods have requests: ${kubectl('describe', autoscaler)}`
            : `Raise maxReplicas: ${kubectl('edit', autoscaler)}`,
        ],
        sinceMs,
        victims: [],
      },
    ]
  })
}

/** Workloads that want no pods, and autoscalers that cannot do their job. */
export function checkReplicas(cluster: Cluster): Finding[] {
  const empty = cluster.workloads.flatMap((each) => [
    ...checkZero(each, cluster),
    ...checkEmptyDaemonSet(each, cluster),
  ])
  return [...empty, ...checkAutoscalers(cluster)]
}
