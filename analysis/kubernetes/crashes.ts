import type { ContainerStatus } from '../../schemas/cluster-pod.js'
import type { Cluster } from './cluster.js'
import { editedConfig } from './config-maps.js'
import { fact, kubectl, ofNode, type PodCheck, type PodFinding, quote, spellDuration, undoStep } from './finding.js'
import { declaredPortConflict, explainFailure } from './log-causes.js'
import { complaintsOf, logFact } from './logs.js'
import { memoryKill } from './memory.js'
import { containerNamed, createdMs, HOUR, MINUTE, msOf, type Pod, statusesOf } from './objects.js'
import { probeKill } from './probes.js'
import type { Workload } from './workloads.js'

const STABLE_MS = 2 * MINUTE
const AFTER_OOM_MS = 5 * MINUTE
const LONG_INIT_MS = 3 * MINUTE
const AFTER_EVICTION_MS = 10 * MINUTE

/** Whether the container is in a cycle of restarts now. One that has outlived its earlier runs has left it. */
function isRestarting({ state, lastState, restartCount }: ContainerStatus, isInit: boolean, cluster: Cluster): boolean {
  if (state.waiting?.reason === 'CrashLoopBackOff') return true
  if (state.terminated)
    return state.terminated.exitCode !== 0
      ? restartCount > 0 || state.terminated.reason === 'OOMKilled'
      : !isInit && restartCount > 1
  const last = lastState.terminated
  if (!last || !state.running) return false
  const upMs = cluster.ageOf(msOf(state.running.startedAt))
  if (last.reason === 'OOMKilled' && upMs < AFTER_OOM_MS) return true
  const lastRunMs = msOf(last.finishedAt) - msOf(last.startedAt)
  return restartCount > 1 && lastRunMs < HOUR && upMs < Math.max(STABLE_MS, 1.5 * lastRunMs)
}

function crash(status: ContainerStatus, isInit: boolean, pod: Pod, workload: Workload, cluster: Cluster): PodFinding {
  const { name, restartCount, state, lastState } = status
  const ended = state.terminated ?? lastState.terminated
  const how = ended
    ? `ended with ${ended.reason || 'exit'} (code ${ended.exitCode})${ended.message ? `: ${quote(ended.message)}` : ''}`
    : 'ended'
  const restarts = `${restartCount} restart${restartCount === 1 ? '' : 's'}`
  const exited = fact(
    pod,
    `containerStatuses[${name}].lastState`,
    `has had ${restarts} of its ${isInit ? 'init ' : ''}container ${name}, which last ${how}`,
  )
  if (ended?.reason === 'OOMKilled')
    return { ...memoryKill(pod, workload, name, exited), confidence: status.ready && restartCount < 2 ? 0.7 : 0.95 }
  const killed = probeKill(status, pod, workload, cluster)
  if (killed) return killed

  const readLog = `Read its last words: ${kubectl('logs', pod, `-c ${name} --previous`)}`
  const container = containerNamed(pod.spec, name)
  const command = [...(container?.command ?? []), ...(container?.args ?? [])].join(' ')
  const runs = command
    ? [fact(workload.object, `containers[${name}].command`, `runs ${quote(command)} in ${name}`)]
    : []
  const explained = declaredPortConflict(workload) ?? explainFailure(workload, cluster)
  // A container that is ready again may have crashed only while something that it needs was starting.
  const certainty = status.ready ? (restartCount > 3 ? 0.65 : 0.4) : 1
  if (explained && !(explained.mayBeSymptom && [126, 127].includes(ended?.exitCode ?? 0))) {
    const confidence = Math.min(explained.confidence, certainty)
    return {
      ...explained,
      confidence,
      facts: [...explained.facts, exited],
      nextSteps: [...explained.nextSteps, readLog],
    }
  }
  const edited = editedConfig(workload, cluster)
  const nextSteps = [readLog, ...edited.nextSteps, ...undoStep(workload)]
  if (ended && !status.ready && [0, 126, 127].includes(ended.exitCode) && command) {
    return {
      reason: 'bad-command',
      confidence: 0.85,
      facts: [...runs, exited],
      nextSteps: [`Correct the command: ${kubectl('edit', workload.object)}`, ...nextSteps],
    }
  }
  const errors = complaintsOf(workload, cluster).slice(0, 1).map(logFact)
  const facts = [exited, ...errors, ...edited.facts, ...(isInit ? runs : [])]
  return {
    reason: isInit ? 'init-container' : 'crash-loop',
    confidence: Math.min(0.8, certainty),
    facts,
    nextSteps,
    mayBeSymptom: true,
  }
}

const isInitContainer = (pod: Pod, { name }: ContainerStatus): boolean =>
  pod.spec.initContainers.some((container) => container.name === name && container.restartPolicy !== 'Always')

export const checkCrashes: PodCheck = (pod, workload, cluster) => {
  const restarting = statusesOf(pod).filter((status) => isRestarting(status, isInitContainer(pod, status), cluster))
  const status = restarting.find(({ ready }) => !ready) ?? restarting[0]
  return status && crash(status, isInitContainer(pod, status), pod, workload, cluster)
}

/** An init container that does not finish, usually because it waits for something. */
export const checkInitContainers: PodCheck = (pod, workload, cluster) => {
  const status = pod.status.initContainerStatuses.find((each) => each.state.running && isInitContainer(pod, each))
  const runningMs = cluster.ageOf(msOf(status?.state.running?.startedAt))
  if (!status || runningMs < (workload.ready ? LONG_INIT_MS : MINUTE)) return undefined
  const container = containerNamed(pod.spec, status.name)
  const command = [...(container?.command ?? []), ...(container?.args ?? [])].join(' ')
  const waits = `has waited ${spellDuration(runningMs)} for its init container ${status.name}${command ? `, which runs ${quote(command)}` : ''}`
  return {
    reason: 'init-container',
    confidence: runningMs > LONG_INIT_MS ? 0.7 : 0.5,
    facts: [
      fact(pod, 'status.initContainerStatuses', waits),
      ...complaintsOf(workload, cluster).slice(0, 1).map(logFact),
    ],
    nextSteps: [`See what it waits for: ${kubectl('logs', pod, `-c ${status.name}`)}`],
    mayBeSymptom: true,
  }
}

/** A pod that its kubelet lately evicted or turned away. Such pods stay listed long after the trouble has passed. */
export const checkEviction: PodCheck = (pod, workload, cluster) => {
  const { reason, message, conditions } = pod.status
  if (!/^(Evicted|OutOf\w+|UnexpectedAdmissionError|NodeAffinity|NodePorts|SysctlForbidden)$/.test(reason))
    return undefined
  const sinceMs = Math.max(createdMs(pod), ...conditions.map(({ lastTransitionTime }) => msOf(lastTransitionTime)))
  if (cluster.ageOf(sinceMs) > AFTER_EVICTION_MS) return undefined
  const isOwnLimit = /exceed(s|ed) (the|its)( total| local ephemeral storage)? limit/.test(message)
  const isNodes = reason === 'Evicted' && !isOwnLimit
  const base = {
    confidence: workload.ready < workload.desired ? 0.75 : 0.5,
    sinceMs,
    facts: [fact(pod, 'status.reason', `is ${reason}: ${quote(message)}`)],
  }
  if (!isNodes)
    return {
      ...base,
      reason: 'evicted',
      nextSteps: [`Make its requests and limits fit: ${kubectl('edit', workload.object)}`],
    }
  const pressure = /memory/i.test(message)
    ? 'node-memory-pressure'
    : /pid/i.test(message)
      ? 'node-pid-pressure'
      : 'node-disk-pressure'
  return {
    ...base,
    subject: ofNode(pod.spec.nodeName),
    reason: pressure,
    nextSteps: [`kubectl describe node/${pod.spec.nodeName}`],
  }
}
