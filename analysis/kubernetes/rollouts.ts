import { best } from '../collections.js'
import type { Cluster } from './cluster.js'
import {
  eventFact,
  type Finding,
  fact,
  kubectl,
  ofWorkload,
  type PodCheck,
  quote,
  spellDuration,
  undoStep,
} from './finding.js'
import { conditionOf, createdMs, HOUR, isReady, MINUTE, msOf, unreadySinceMs, updatedMs } from './objects.js'
import { isBatch, type Workload } from './workloads.js'

/** A Deployment's default progressDeadlineSeconds. */
const DEADLINE_MS = 10 * MINUTE
const TERMINATING_MS = 5 * MINUTE

/** For a pod that is not ready when no other check can say why. */
export const checkUnexplained: PodCheck = (pod, workload, cluster) => {
  const unreadyMs = cluster.ageOf(unreadySinceMs(pod))
  const isLate = unreadyMs > DEADLINE_MS
  if (isReady(pod) || (isBatch(workload) && pod.status.phase === 'Running')) return undefined
  if (!isLate && (workload.ready > 0 || unreadyMs < MINUTE || isBatch(workload))) return undefined
  const gates = pod.spec.readinessGates
    .map(({ conditionType }) => conditionType)
    .filter((type) => conditionOf(pod, type)?.status !== 'True')
  const [warning] = cluster.eventsOf(pod).filter(({ type }) => type === 'Warning')
  const delay = Math.max(
    0,
    ...pod.spec.containers.map(({ readinessProbe }) => readinessProbe?.initialDelaySeconds ?? 0),
  )
  const facts = [
    fact(
      pod,
      'status.conditions[Ready]',
      `is ${pod.status.phase}, and has not been ready for ${spellDuration(unreadyMs)}`,
    ),
    ...(gates.length ? [fact(pod, 'spec.readinessGates', `waits for the readiness gate ${gates.join(', ')}`)] : []),
    ...(delay * 1000 > unreadyMs
      ? [fact(workload.object, 'readinessProbe.initialDelaySeconds', `delays its readiness probe by ${delay} s`)]
      : []),
    ...(warning ? [eventFact(pod, warning)] : []),
  ]
  const nextSteps = [kubectl('describe', pod), ...undoStep(workload)]
  return { reason: 'pods-unready', confidence: isLate ? 0.65 : 0.35, facts, nextSteps, mayBeSymptom: true }
}

export const checkTerminating: PodCheck = (pod, workload, cluster) => {
  const { deletionTimestamp, finalizers } = pod.metadata
  const overdueMs = cluster.ageOf(msOf(deletionTimestamp))
  if (!deletionTimestamp || overdueMs < TERMINATING_MS) return undefined
  const held = finalizers.length ? `, held by the finalizer ${finalizers.join(', ')}` : ''
  return {
    reason: 'stuck-terminating',
    confidence: workload.ready < workload.desired ? 0.7 : 0.3,
    facts: [fact(pod, 'metadata.deletionTimestamp', `should have gone ${spellDuration(overdueMs)} ago${held}`)],
    nextSteps: [`Check the controller behind its finalizers, and its node's kubelet: ${kubectl('describe', pod)}`],
    sinceMs: msOf(deletionTimestamp),
  }
}

function checkRollout(workload: Workload, cluster: Cluster): Finding[] {
  const { object, ready, desired } = workload
  if (object.kind === 'Pod' || object.kind === 'Job' || !desired) return []
  const base = { subject: ofWorkload(workload), victims: [workload], mayBeSymptom: true }
  const count = fact(object, 'status.readyReplicas', `has ${ready} of ${desired} pods ready`)
  const progress = conditionOf(object, 'Progressing')
  const isUnfinished = ready < desired || object.status.updatedReplicas < object.status.replicas
  if (progress?.reason === 'ProgressDeadlineExceeded' && isUnfinished) {
    const facts = [
      fact(
        object,
        'status.conditions[Progressing]',
        `has passed its progress deadline${progress.message ? `: ${quote(progress.message)}` : ''}`,
      ),
      count,
    ]
    const nextSteps = [kubectl('describe', object), ...undoStep(workload)]
    return [
      {
        ...base,
        reason: 'rollout-stuck',
        confidence: 0.62,
        facts,
        nextSteps,
        sinceMs: msOf(progress.lastTransitionTime) || updatedMs(object),
      },
    ]
  }
  const sinceMs = msOf(conditionOf(object, 'Available')?.lastTransitionTime) || updatedMs(object)
  if (ready > 0 || workload.pods.length || cluster.ageOf(sinceMs) < MINUTE) return []
  if (object.spec.paused) {
    const facts = [fact(object, 'spec.paused', 'is paused'), count]
    return [
      {
        ...base,
        reason: 'rollout-stuck',
        confidence: 0.8,
        facts,
        nextSteps: [kubectl('rollout resume', object)],
        sinceMs,
      },
    ]
  }
  const confidence = cluster.ageOf(sinceMs) > DEADLINE_MS ? 0.6 : 0.35
  return [
    { ...base, reason: 'pods-unready', confidence, facts: [count], nextSteps: [kubectl('describe', object)], sinceMs },
  ]
}

/** A CronJob counts until a later run succeeds, and a Job of its own for an hour. */
function checkJob(workload: Workload, cluster: Cluster): Finding[] {
  const isTrue = (job: Workload['controllers'][number], type: string): boolean =>
    conditionOf(job, type)?.status === 'True'
  const job = best(
    workload.controllers.filter((each) => isTrue(each, 'Failed') || isTrue(each, 'Complete')),
    createdMs,
  )
  const failed = job && isTrue(job, 'Failed') ? conditionOf(job, 'Failed') : undefined
  const sinceMs = msOf(failed?.lastTransitionTime)
  if (!job || !failed || cluster.ageOf(sinceMs) > (workload.kind === 'CronJob' ? 25 * HOUR : HOUR)) return []
  const ends = workload.pods
    .filter(({ metadata }) => metadata.ownerReferences[0]?.name === job.metadata.name)
    .flatMap((pod) =>
      pod.status.containerStatuses.flatMap(({ state: { terminated } }) =>
        terminated?.exitCode
          ? [fact(pod, 'state.terminated', `ended with ${terminated.reason} (code ${terminated.exitCode})`)]
          : [],
      ),
    )
  const facts = [
    fact(job, 'status.conditions[Failed]', `has failed with ${failed.reason}: ${quote(failed.message)}`),
    ...ends.slice(0, 1),
  ]
  const nextSteps = [`Read why: ${kubectl('logs', job)}`]
  return [
    {
      subject: ofWorkload(workload),
      reason: 'job-failed',
      confidence: 0.65,
      facts,
      nextSteps,
      sinceMs,
      victims: [workload],
      mayBeSymptom: true,
    },
  ]
}

export function checkRollouts(cluster: Cluster): Finding[] {
  return cluster.workloads.flatMap((workload) => (isBatch(workload) ? checkJob : checkRollout)(workload, cluster))
}
