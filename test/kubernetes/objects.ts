// Builds clusters as kubectl would export them. Messages are worded as Kubernetes words them.
import { audit } from '../../analysis/kubernetes/audit.js'
import { type ClusterObject, parseClusterObject } from '../../schemas/cluster-objects.js'
import type { ClusterState } from '../../schemas/cluster-state.js'
import { isObject } from '../../schemas/json.js'

export type Raw = Record<string, unknown> & { kind: string; metadata: { name: string; namespace?: string } }

export const NOW = Date.UTC(2026, 2, 1, 12)
export const ago = (seconds: number) => new Date(NOW - seconds * 1000).toISOString()
const DAY = 86_400

export function merged<Value>(base: Value, patch: unknown): Value {
  if (!isObject(base) || !isObject(patch)) return (patch ?? base) as Value
  return {
    ...base,
    ...Object.fromEntries(Object.entries(patch).map(([key, value]) => [key, merged(base[key], value)])),
  }
}

const CLUSTER_WIDE = ['Node', 'Namespace', 'PersistentVolume', 'StorageClass', 'IngressClass']

export function object(kind: string, name: string, rest: object = {}): Raw {
  const metadata = { name, ...(CLUSTER_WIDE.includes(kind) ? {} : { namespace: 'shop' }), creationTimestamp: ago(DAY) }
  return merged({ apiVersion: 'v1', kind, metadata }, rest)
}

export function node(name: string, rest: object = {}): Raw {
  const conditions = [{ type: 'Ready', status: 'True', lastHeartbeatTime: ago(0) }]
  const status = { allocatable: { cpu: '4', memory: '8Gi' }, conditions }
  return object('Node', name, merged({ metadata: { labels: { 'kubernetes.io/hostname': name } }, status }, rest))
}

export function event(about: string, reason: string, message: string, rest: object = {}): Raw {
  const [kind, name] = about.split('/')
  const times = { firstTimestamp: ago(240), lastTimestamp: ago(5), count: 6 }
  const involvedObject = { kind, name, namespace: 'shop' }
  return object('Event', `${name}.${reason}.${message.length}`, {
    type: 'Warning',
    reason,
    message,
    involvedObject,
    ...times,
    ...rest,
  })
}

export interface App {
  replicas?: number
  /** How many pods there are, if not as many as it wants. */
  pods?: number
  namespace?: string
  container?: object
  spec?: object
  /** Laid over each pod, over its container's status, the Deployment and the Service. */
  pod?: object
  status?: object
  deployment?: object
  service?: object | false
}

export const podOf = (name: string, index = 0) => `${name}-7d9f8b6c5d-bcdf${index}`

/** A Deployment with its ReplicaSet, pods and Service. Unless told otherwise it is healthy, and five minutes old. */
export function app(name: string, options: App = {}): Raw[] {
  const { replicas = 1, pods = replicas, namespace = 'shop' } = options
  const labels = { app: name }
  const container = merged(
    { name: 'main', image: `registry.example/${name}:1`, ports: [{ containerPort: 8080 }] },
    options.container,
  )
  const spec = merged({ containers: [container] }, options.spec)
  const owned = (kind: string, owner: string) => ({
    namespace,
    creationTimestamp: ago(300),
    ownerReferences: [{ kind, name: owner }],
  })
  const controller = {
    spec: { replicas, template: { metadata: { labels }, spec } },
    status: { observedGeneration: 1, replicas: pods },
  }
  const status = {
    name: 'main',
    ready: true,
    restartCount: 0,
    state: { running: { startedAt: ago(295) } },
    ...options.status,
  }
  const pod = {
    metadata: {
      ...owned('ReplicaSet', `${name}-7d9f8b6c5d`),
      labels: { ...labels, 'pod-template-hash': '7d9f8b6c5d' },
    },
    spec: { nodeName: 'worker-1', ...spec },
    status: {
      phase: 'Running',
      conditions: [{ type: 'Ready', status: status.ready ? 'True' : 'False' }],
      containerStatuses: [status],
    },
  }
  const service = { metadata: { namespace }, spec: { selector: labels, ports: [{ port: 80, targetPort: 8080 }] } }
  return [
    object(
      'Deployment',
      name,
      merged(
        { ...controller, metadata: { namespace, generation: 1, creationTimestamp: ago(300) } },
        options.deployment,
      ),
    ),
    object('ReplicaSet', `${name}-7d9f8b6c5d`, { ...controller, metadata: owned('Deployment', name) }),
    ...Array.from({ length: pods }, (_, index) => object('Pod', podOf(name, index), merged(pod, options.pod))),
    ...(options.service === false ? [] : [object('Service', name, merged(service, options.service))]),
  ]
}

export const env = (values: Record<string, string>) => ({
  env: Object.entries(values).map(([name, value]) => ({ name, value })),
})

export const waiting = (reason: string, message = ''): App => ({
  status: { ready: false, state: { waiting: { reason, message } } },
  pod: { status: { phase: 'Pending' } },
})

export const crashing = (exitCode = 1, reason = 'Error'): App => ({
  status: {
    ready: false,
    restartCount: 4,
    state: { waiting: { reason: 'CrashLoopBackOff' } },
    lastState: { terminated: { reason, exitCode, startedAt: ago(70), finishedAt: ago(60) } },
  },
})

/** With no message, no scheduler has looked at it. */
export function pending(message?: string): App {
  const conditions = message
    ? [
        {
          type: 'PodScheduled',
          status: 'False',
          message: `0/3 nodes are available: ${message}. preemption: 0/3 nodes are available`,
        },
      ]
    : []
  return { pod: { spec: { nodeName: '' }, status: { phase: 'Pending', conditions, containerStatuses: [] } } }
}

export const NODES = [
  node('control', {
    metadata: { labels: { 'node-role.kubernetes.io/control-plane': '' } },
    spec: { unschedulable: true },
  }),
  node('worker-1'),
  node('worker-2'),
]

export function parsed(raw: Raw): ClusterObject {
  const { data, error } = parseClusterObject(raw)
  if (error) throw error
  return data
}

/** Logs are by workload. Each line was written a dozen times in the last minute. */
export function stateOf(raws: Raw[], logs: Record<string, string> = {}): ClusterState {
  const objects = [...NODES, ...raws].map(parsed)
  return {
    atMs: NOW,
    objects,
    listed: objects.map(({ kind, metadata: { namespace } }) => ({ kind, namespace })),
    logs: Object.entries(logs).map(([source, text]) => ({
      namespace: '',
      source,
      text,
      count: 12,
      atMs: NOW - 20_000,
    })),
  }
}

export const reportOn = (state: ClusterState) => audit(state, { teamLabel: 'team' })
