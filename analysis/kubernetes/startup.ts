import type { Cluster } from './cluster.js'
import { configMapReferences } from './config-maps.js'
import { eventFact, type Fact, fact, kubectl, type PodCheck, type PodFinding, quote, undoStep } from './finding.js'
import { memoryKill } from './memory.js'
import { containerNamed, createdMs, MINUTE, type Pod, statusesOf } from './objects.js'
import { countCharge, quotaFinding, shortageIn } from './quotas.js'
import type { Workload } from './workloads.js'

const CANNOT_START =
  /^(CreateContainerConfigError|CreateContainerError|RunContainerError|StartError|ContainerCannotRun|PostStartHookError)$/
const STILL_STARTING = /^(ContainerCreating|PodInitializing|)$/
/** Detaching a volume from its last node, or a first mount, may take this long. */
const MOUNT_MS = 2 * MINUTE

interface Failure {
  message: string
  fact: Fact
  container: string
  /** It is of a kind that often passes by itself. */
  mayPass: boolean
}

function failureOf(pod: Pod, cluster: Cluster): Failure | undefined {
  const statuses = statusesOf(pod)
  for (const { name, state, lastState } of statuses) {
    const stopped = [state.waiting, state.terminated, state.running ? undefined : lastState.terminated]
    const failure = stopped.find((each) => CANNOT_START.test(each?.reason ?? ''))
    if (!failure) continue
    const message = failure.message || cluster.eventsOf(pod, /^Failed/)[0]?.message || failure.reason
    const predicate = `cannot start its container ${name} (${failure.reason}): ${quote(message)}`
    return { message, container: name, fact: fact(pod, 'state', predicate), mayPass: false }
  }
  if (
    !statuses.every(
      ({ state }) => !state.running && !state.terminated && STILL_STARTING.test(state.waiting?.reason ?? ''),
    )
  )
    return undefined
  const events = cluster.eventsOf(
    pod,
    /^(FailedMount|FailedAttachVolume|FailedMapVolume|FailedCreatePodSandBox|FailedCreatePodContainer|Pulling|Pulled)$/,
  )
  // "Unable to attach or mount volumes" only repeats that an earlier event's problem goes on.
  const event = events.find(({ message }) => !message.startsWith('Unable to attach or mount')) ?? events[0]
  if (event?.type !== 'Warning') return undefined
  return {
    message: event.message,
    container: pod.spec.containers[0]?.name ?? '',
    fact: eventFact(pod, event),
    mayPass: true,
  }
}

// Redaction turns the word into <secret> when it follows the name of a volume such as "tls-secret".
const MISSING_OBJECT = /(secret|configmap)[s>]? "([^"]+)" not found/i
const MISSING_KEY =
  /couldn't find key (\S+) in (Secret|ConfigMap) [^/\s]+\/(\S+)|references non-existent (secret|config) key: (\S+)/

function missingReference(
  { message, fact: failed }: Failure,
  workload: Workload,
  cluster: Cluster,
): PodFinding | undefined {
  const { namespace, object } = workload
  const [, objectKind, objectName] = MISSING_OBJECT.exec(message) ?? []
  const [, envKey, keyKind, holder, volumeKind, volumeKey] = MISSING_KEY.exec(message) ?? []
  const word = objectKind ?? keyKind ?? volumeKind
  if (!word) return undefined
  const kind = /secret/i.test(word) ? 'Secret' : 'ConfigMap'
  const [name, key, noun] = [objectName ?? holder, envKey ?? volumeKey, kind.toLowerCase()]
  const wanted = `${key ? `the key ${key} of ` : ''}${name ? `the ${kind} ${name}` : `a ${kind}`}`
  const facts = [fact(object, `${kind} reference`, `refers to ${wanted}, which does not exist`), failed]
  const shortage = objectName ? shortageIn(cluster, namespace, countCharge(`${noun}s`)) : undefined
  if (shortage) return quotaFinding(shortage, facts, 0.8)
  return {
    reason: kind === 'Secret' ? 'missing-secret' : 'missing-config',
    // It has been created since, and the kubelet has yet to try again.
    confidence: objectName && cluster.get(kind, namespace, objectName) ? 0 : 0.95,
    facts,
    nextSteps: [
      objectName
        ? `Create it: kubectl -n ${namespace} create ${kind === 'Secret' ? 'secret generic' : noun} ${name} …`
        : `See which keys it has: kubectl -n ${namespace} describe ${noun} ${name ?? ''}`.trim(),
      `Or correct the reference: ${kubectl('edit', object)}`,
    ],
    sharedCause: name && `${kind} ${namespace}/${name}`,
  }
}

/** For a snapshot without events: a ConfigMap that a waiting pod needs, and that is not there. */
function absentConfigMap(pod: Pod, cluster: Cluster): Failure | undefined {
  const absent = configMapReferences(pod.spec).find(
    ({ name, optional }) => !optional && cluster.lacks('ConfigMap', pod.metadata.namespace, name),
  )
  if (!absent || pod.status.phase !== 'Pending' || cluster.knows('Event', pod.metadata.namespace)) return undefined
  return {
    message: `configmap "${absent.name}" not found`,
    container: '',
    fact: fact(pod, 'status.phase', 'is Pending'),
    mayPass: false,
  }
}

/** A pod whose volumes, sandbox or containers the kubelet cannot set up. */
export const checkStartup: PodCheck = (pod, workload, cluster) => {
  const failure = pod.spec.nodeName ? (failureOf(pod, cluster) ?? absentConfigMap(pod, cluster)) : undefined
  if (!failure) return undefined
  const { message, container } = failure
  if (/OOM-killed|memory limit too low|minimum memory limit|cannot allocate memory/i.test(message)) {
    return memoryKill(pod, workload, container, failure.fact)
  }
  const missing = missingReference(failure, workload, cluster)
  if (missing) return missing
  const { object } = workload
  const base = {
    confidence: 0.92,
    facts: [failure.fact],
    nextSteps: [`Correct what the message names: ${kubectl('edit', object)}`, ...undoStep(workload)],
  }
  if (/exec: |executable file not found|exec format error|no command specified/.test(message)) {
    const command = containerNamed(pod.spec, container)?.command.join(' ')
    const runs = command ? [fact(object, `containers[${container}].command`, `has the command ${quote(command)}`)] : []
    return { ...base, reason: 'bad-command', facts: [...runs, failure.fact] }
  }
  if (/runAsNonRoot|permission denied|operation not permitted|read-only file system/i.test(message))
    return { ...base, reason: 'permission-denied' }
  const isDefinite =
    !failure.mayPass ||
    /hostPath type check|does not exist|no such file|not found in the list of registered/.test(message)
  const confidence = isDefinite || cluster.ageOf(createdMs(pod)) > MOUNT_MS ? 0.88 : 0.45
  if (!/volume|mount/i.test(message)) return { ...base, reason: 'container-start-failed', confidence }
  const holder = /Multi-Attach/.test(message)
    ? ['See which node still holds the volume: kubectl get volumeattachments']
    : []
  return {
    ...base,
    reason: 'volume-mount-failed',
    confidence,
    nextSteps: [...holder, kubectl('describe', pod), ...base.nextSteps],
  }
}
