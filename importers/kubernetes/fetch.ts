import { isActive, isReady, type Pod, statusesOf } from '../../analysis/kubernetes/objects.js'
import { ApiError, KubernetesApi } from '../../connectors/kubernetes/api.js'
import { nameOf, type Scope, scopesFor } from '../../connectors/kubernetes/resources.js'
import type { Listing } from '../../schemas/cluster-state.js'
import type { Config } from '../../schemas/config/config.js'
import { EnvironmentError, InputError } from '../../schemas/errors.js'
import { LogTail } from './pod-logs.js'
import { SNAPSHOT_REACH_MS, Snapshot } from './snapshot.js'

const MAX_LOGS = 120
const LOGS_AT_ONCE = 12
const LOGS_DEADLINE_MS = 10_000
const LOG_QUERY = {
  timestamps: 'true',
  tailLines: '300',
  limitBytes: '262144',
  sinceSeconds: `${SNAPSHOT_REACH_MS / 1000}`,
}

const statusOf = (error: unknown): number | undefined => (error instanceof ApiError ? error.status : undefined)

async function mayListEverywhere(api: KubernetesApi): Promise<boolean> {
  try {
    await api.get('/api/v1/pods', { limit: '1' })
    return true
  } catch (error) {
    if (statusOf(error) === 403) return false
    throw error
  }
}

/** One pod of each workload, the worst, and the workloads in trouble first. */
function logsToFetch({ cluster }: Snapshot): { pod: Pod; container: string; previous: boolean }[] {
  const trouble = (pod: Pod): number =>
    2 * Number(!isReady(pod)) + Number(statusesOf(pod).some(({ restartCount }) => restartCount > 0))
  const worstFirst = (a: Pod, b: Pod): number => trouble(b) - trouble(a)
  const pods = cluster.workloads
    .flatMap((workload) => workload.pods.filter(isActive).sort(worstFirst).slice(0, 1))
    .sort(worstFirst)
  return pods.flatMap((pod) =>
    statusesOf(pod)
      .filter(({ name, ready }) => !ready || name === pod.spec.containers[0]?.name)
      .flatMap(({ name: container, ready, state, lastState }) => [
        ...(state.running || state.terminated ? [{ pod, container, previous: false }] : []),
        ...(lastState.terminated && !ready ? [{ pod, container, previous: true }] : []),
      ]),
  )
}

async function fetchLogs(api: KubernetesApi, snapshot: Snapshot, warn: (message: string) => void): Promise<void> {
  const wanted = logsToFetch(snapshot)
  const waiting = wanted.slice(0, MAX_LOGS)
  const signal = AbortSignal.timeout(LOGS_DEADLINE_MS)
  let fetched = 0
  let isForbidden = false
  async function work(): Promise<void> {
    for (let log = waiting.shift(); log && !signal.aborted; log = waiting.shift()) {
      const { name, namespace } = log.pod.metadata
      const query = { ...LOG_QUERY, container: log.container, previous: `${log.previous}` }
      try {
        const text = await api.get(`/api/v1/namespaces/${namespace}/pods/${name}/log`, query, AbortSignal.any([signal]))
        const tail = new LogTail({ namespace, source: name, previous: log.previous }, snapshot)
        for (const line of text.split('\n')) tail.add(line)
        tail.end()
        fetched++
      } catch (error) {
        isForbidden ||= statusOf(error) === 403
      }
    }
  }
  await Promise.all(Array.from({ length: LOGS_AT_ONCE }, work))
  if (isForbidden) warn('no right to get pods/log; going on without logs')
  else if (fetched < wanted.length)
    warn(
      `read ${fetched} of ${wanted.length} containers' logs${wanted.length > MAX_LOGS ? '; --namespace narrows the choice' : ''}`,
    )
}

/** The cluster as it is now, with the last lines of its pods' logs. */
export async function fetchSnapshot(config: Config, warn: (message: string) => void): Promise<Snapshot> {
  const api = await KubernetesApi.open(config.kubernetes)
  let { namespaces } = config.kubernetes
  if (!namespaces.length && !(await mayListEverywhere(api))) {
    namespaces = [api.namespace]
    warn(`no right to list pods in all namespaces; looking only at ${api.namespace}`)
  }
  const snapshot = new Snapshot(config)
  const listed: Listing[] = []
  const forbidden: Scope[] = []
  const list = async (scope: Scope): Promise<void> => {
    try {
      await api.list(scope, { onObject: (object) => snapshot.add(object), onInvalid: warn })
      listed.push({ kind: scope.kind, namespace: scope.namespace })
    } catch (error) {
      const status = statusOf(error)
      if (status === 403) forbidden.push(scope)
      else if (!status || status === 401 || scope.kind === 'Pod') throw error
      else if (status !== 404) warn(`cannot list ${nameOf(scope)} (${status}); going on without them`)
    }
  }
  await Promise.all(scopesFor(namespaces).map(list))
  const missing = forbidden.map(nameOf).sort().join(', ')
  if (!listed.length) throw new EnvironmentError(`the Kubernetes API at ${api.server}: no right to list ${missing}`)
  if (missing) warn(`no right to list ${missing}; going on without them`)
  snapshot.declare(Date.now(), listed)
  const unknown = namespaces.find((name) => snapshot.cluster.lacks('Namespace', '', name))
  if (unknown) throw new InputError(`the cluster has no namespace "${unknown}"`)
  await fetchLogs(api, snapshot, warn)
  return snapshot
}
