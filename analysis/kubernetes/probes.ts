import type { ContainerStatus, Probe } from '../../schemas/cluster-pod.js'
import type { Cluster } from './cluster.js'
import { eventFact, fact, kubectl, type PodCheck, type PodFinding, spellDuration, undoStep } from './finding.js'
import { explainFailure } from './log-causes.js'
import {
  containerNamed,
  type Event,
  isReady,
  MINUTE,
  msOf,
  type Pod,
  portNumber,
  SECOND,
  statusesOf,
  unreadySinceMs,
} from './objects.js'
import { quantity } from './quantity.js'
import { listeningPorts } from './services.js'
import type { Workload } from './workloads.js'

type ProbeKind = 'liveness' | 'readiness' | 'startup'

/** How long past its probe's own allowance a container may take to start. */
const SLOW_START_MS = 2 * MINUTE
/** The kubelet holds back repeats of an event, for up to five minutes. */
const EVENT_LAG_MS = 6 * MINUTE
const HASTY_MS = 20 * SECOND
const STARVED_CORES = 0.05

interface Probing {
  kind: ProbeKind
  probe: Probe
  status: ContainerStatus
  failure?: Event
  pod: Pod
  workload: Workload
}

const allowanceMs = (probe: Probe): number =>
  (probe.initialDelaySeconds + probe.periodSeconds * probe.failureThreshold) * SECOND

function probing(
  kind: ProbeKind,
  status: ContainerStatus,
  pod: Pod,
  workload: Workload,
  cluster: Cluster,
): Probing | undefined {
  const field = `${kind}Probe` as const
  const actual = containerNamed(pod.spec, status.name)?.[field]
  // Istio points a pod's probes at its own agent, and the template still has the original.
  const probe = actual?.httpGet?.path.startsWith('/app-health/')
    ? (containerNamed(workload.spec, status.name)?.[field] ?? actual)
    : actual
  const failure = cluster
    .eventsOf(pod, /^Unhealthy$/)
    .find(
      ({ message, involvedObject: { fieldPath } }) =>
        message.toLowerCase().startsWith(kind) && (!fieldPath || fieldPath.includes(`{${status.name}}`)),
    )
  return probe && { kind, probe, status, failure, pod, workload }
}

function spellProbe({ httpGet, tcpSocket, grpc, exec }: Probe): string {
  if (httpGet) return `${httpGet.scheme} GET ${httpGet.path} on port ${httpGet.port}`
  if (exec) return `the command ${exec.command.join(' ').slice(0, 100)}`
  return grpc ? `gRPC on port ${grpc.port}` : `TCP on port ${tcpSocket?.port}`
}

const WRONG_PROBES: [RegExp, string][] = [
  [/malformed HTTP|frame too large|error reading server preface/, 'the port speaks another protocol'],
  [/HTTP response to HTTPS client|first record does not look like a TLS/, 'the port does not speak TLS'],
  [/statuscode: 40[045]\b/, 'the server does not serve that request'],
  [/statuscode: 40[13]\b/, 'that path needs credentials'],
  [/does not implement the grpc health|unknown service/i, 'the server has no such health service'],
  [/executable file not found|no such file or directory|: not found/, 'the image has no such command'],
]

/** What is wrong with the probe itself, where that can be told. */
function mistakeIn({ probe, failure, status, pod, workload }: Probing): string | undefined {
  const message = failure?.message ?? ''
  const mistake = WRONG_PROBES.find(([pattern]) => pattern.test(message))?.[1]
  const target = (probe.httpGet ?? probe.grpc ?? probe.tcpSocket)?.port
  if (mistake || target === undefined || /statuscode|unhealthy \(responded/.test(message)) return mistake
  const port = portNumber(pod.spec, target)
  if (port === undefined) return `no port is named ${target}`
  const declared = containerNamed(workload.spec, status.name)?.ports.map(({ containerPort }) => containerPort) ?? []
  if (!declared.length || listeningPorts(workload.spec, { withProbes: false }).includes(port)) return undefined
  // A management port is often left undeclared. If every probe uses it, it may be real.
  const container = containerNamed(workload.spec, status.name)
  const others = [container?.livenessProbe, container?.readinessProbe, container?.startupProbe].filter(
    (each) => (each?.httpGet ?? each?.grpc ?? each?.tcpSocket)?.port === target,
  )
  return others.length > 1 ? undefined : `the container declares port ${declared.join(', ')}`
}

function finding(probed: Probing, mistake: string | undefined, outcome: string, confidence: number): PodFinding {
  const { kind, probe, status, failure, pod, workload } = probed
  const { object } = workload
  const field = `containers[${status.name}].${kind}Probe`
  const timing = `initialDelaySeconds ${probe.initialDelaySeconds}, periodSeconds ${probe.periodSeconds}, timeoutSeconds ${probe.timeoutSeconds}, failureThreshold ${probe.failureThreshold}`
  const facts = [
    fact(
      object,
      field,
      `has a ${kind} probe by ${spellProbe(probe)}${mistake ? `, but ${mistake}` : ` that fails (${timing})`}`,
    ),
    ...(failure ? [eventFact(pod, failure)] : []),
    fact(pod, 'status.containerStatuses', outcome),
  ]
  const cpu = containerNamed(pod.spec, status.name)?.resources.limits.cpu
  if (!mistake && cpu && quantity(cpu) <= STARVED_CORES)
    facts.push(
      fact(
        object,
        'resources.limits.cpu',
        `limits ${status.name} to ${cpu} of CPU, which may be too little to answer in time`,
      ),
    )
  const steps = mistake
    ? [`Correct the ${kind}Probe: ${kubectl('edit', object)}`]
    : [
        `See why it does not answer: ${kubectl('logs', pod, `-c ${status.name}${kind === 'readiness' ? '' : ' --previous'}`)}`,
        `If it only needs longer, add a startupProbe or raise the probe's times: ${kubectl('edit', object)}`,
      ]
  return {
    reason: `${kind}-probe`,
    confidence,
    facts,
    nextSteps: [...steps, ...undoStep(workload)],
    mayBeSymptom: !mistake,
  }
}

/** A restart that the kubelet ordered because a probe failed. */
export function probeKill(
  status: ContainerStatus,
  pod: Pod,
  workload: Workload,
  cluster: Cluster,
): PodFinding | undefined {
  const ended = status.state.terminated ?? status.lastState.terminated
  const isFresh = (event?: Event): boolean =>
    event !== undefined && msOf(event.lastTimestamp) > msOf(ended?.startedAt) - EVENT_LAG_MS
  const kills = cluster.eventsOf(pod, /^Killing$/).filter(isFresh)
  const wasSignalled = ended?.exitCode === 137 || ended?.exitCode === 143
  for (const kind of ['liveness', 'startup'] as const) {
    const probed = probing(kind, status, pod, workload, cluster)
    if (!probed) continue
    const wasKilled = kills.some(({ message }) => message.includes(`${status.name} failed ${kind} probe`))
    const failedEnough = isFresh(probed.failure) && (probed.failure?.count ?? 0) >= probed.probe.failureThreshold
    const mistake = mistakeIn(probed)
    if (!wasKilled && !(failedEnough && (wasSignalled || mistake))) continue
    const allowed = allowanceMs(probed.probe)
    const isHasty = allowed <= HASTY_MS && (kind === 'startup' || !containerNamed(pod.spec, status.name)?.startupProbe)
    const explained = mistake || isHasty ? undefined : explainFailure(workload, cluster)
    if (explained && !explained.mayBeSymptom) return explained
    const outcome = `has been restarted ${status.restartCount} times${isHasty && !mistake ? `: the probe gives it only ${spellDuration(allowed)} to start` : ''}`
    return finding(probed, mistake, outcome, mistake ? 0.95 : 0.88)
  }
  return undefined
}

/** A ready pod whose probes fail now and then, long after its start. It may be overloaded, or about to be restarted. */
export const checkFlapping: PodCheck = (pod, workload, cluster) => {
  if (!cluster.eventsOf(pod, /^Unhealthy$/).length) return undefined
  for (const status of pod.status.containerStatuses.filter(({ ready }) => ready)) {
    for (const kind of ['liveness', 'readiness'] as const) {
      const probed = probing(kind, status, pod, workload, cluster)
      const failedMs = msOf(probed?.failure?.lastTimestamp)
      if (!probed || (probed.failure?.count ?? 0) < 3 || cluster.ageOf(failedMs) > 30 * SECOND) continue
      const mistake = mistakeIn(probed)
      const settledMs = msOf(status.state.running?.startedAt) + allowanceMs(probed.probe) + (mistake ? 0 : MINUTE)
      if (failedMs > settledMs)
        return finding(probed, mistake, 'is ready for now', mistake && kind === 'liveness' ? 0.7 : 0.4)
    }
  }
  return undefined
}

/** A container that runs and is not ready, for longer than a start takes. */
export const checkReadiness: PodCheck = (pod, workload, cluster) => {
  if (isReady(pod)) return undefined
  for (const status of statusesOf(pod).filter(({ ready, state }) => !ready && state.running)) {
    const probes = (['readiness', 'startup'] as const).flatMap(
      (kind) => probing(kind, status, pod, workload, cluster) ?? [],
    )
    const probed = probes.find(({ failure }) => failure) ?? probes[0]
    if (!probed) continue
    const startedMs = msOf(status.state.running?.startedAt)
    const unreadyMs = cluster.ageOf(Math.max(startedMs, unreadySinceMs(pod)))
    const overdueMs = cluster.ageOf(startedMs) - Math.max(...probes.map(({ probe }) => allowanceMs(probe)))
    if (overdueMs < 0) continue
    const outcome = `has not been ready for ${spellDuration(unreadyMs)}`
    const mistake = mistakeIn(probed)
    if (mistake) return finding(probed, mistake, outcome, 0.94)
    const isLate = overdueMs > SLOW_START_MS && unreadyMs > 30 * SECOND
    if (!isLate && workload.ready > 0) continue
    const unready = finding(probed, undefined, outcome, isLate ? 0.75 : 0.55)
    const explained = explainFailure(workload, cluster)
    if (!explained) return unready
    const confidence = explained.mayBeSymptom ? unready.confidence : explained.confidence
    return { ...explained, confidence, facts: [...explained.facts, ...unready.facts] }
  }
  return undefined
}
