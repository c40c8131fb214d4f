import { isObject } from '../../../schemas/json.js'
import { resourceOf, serviceOfPod } from '../../../schemas/resource.js'
import type { EventRecord, LogRecord, Resource } from '../../../schemas/telemetry.js'
import { textOf } from './attributes.js'

export interface KubernetesEvent {
  reason: string
  message: string
  warning: boolean
  objectKind: string
  objectName: string
  namespace?: string
  node: string
  /** RFC 3339, or ''. */
  time: string
}

/** Reads an Event of the core or the events.k8s.io API, bare or inside a watch notification. */
export function kubernetesEventIn(value: unknown): KubernetesEvent | undefined {
  if (!isObject(value)) return undefined
  const event = isObject(value.object) ? value.object : value
  const object = event.involvedObject ?? event.regarding
  if (!isObject(object)) return undefined
  const inner = (outer: unknown, key: string): unknown => (isObject(outer) ? outer[key] : undefined)
  const times = [
    inner(event.series, 'lastObservedTime'),
    event.lastTimestamp,
    event.deprecatedLastTimestamp,
    event.eventTime,
    event.firstTimestamp,
    inner(event.metadata, 'creationTimestamp'),
  ]
  return {
    reason: textOf(event.reason),
    message: textOf(event.message ?? event.note),
    warning: event.type === 'Warning',
    objectKind: textOf(object.kind),
    objectName: textOf(object.name),
    namespace: textOf(object.namespace ?? inner(event.metadata, 'namespace')),
    node: textOf(inner(event.source ?? event.deprecatedSource, 'host')),
    time: textOf(times.find(Boolean)),
  }
}

function kindOf({ reason, message }: KubernetesEvent): EventRecord['kind'] | undefined {
  if (/OOM/.test(reason) || /OOMKill/i.test(message)) return 'oom'
  // Every container that stops gets a Killing event, in a healthy rollout too.
  if (reason === 'Killing') return /probe|will be restarted/i.test(message) ? 'restart' : undefined
  if (/^(BackOff|CrashLoopBackOff|Evicted|Preempt|Rebooted)/.test(reason)) return 'restart'
  if (/^(ScalingReplicaSet|SuccessfulRescale)/.test(reason)) return 'scale'
  if (/Rollback|^RolloutAborted/.test(reason)) return 'rollback'
  return /^(Rollout|NewReplicaSetCreated)/.test(reason) ? 'deploy' : undefined
}

function subjectOf({ objectKind, objectName, namespace, node }: KubernetesEvent, place: Partial<Resource>): Resource {
  if (objectKind === 'Node') return resourceOf({ ...place, node: objectName })
  if (objectKind === 'Pod')
    return resourceOf({ ...place, namespace, service: serviceOfPod(objectName), instance: objectName, node })
  const service = objectKind === 'ReplicaSet' ? objectName.replace(/-[a-z0-9]{6,10}$/, '') : objectName
  return resourceOf({ ...place, namespace, service })
}

/** Restarts, OOM kills, scaling and rollouts are events. Any other reason is kept as a log line of the object. */
export function kubernetesRecord(
  event: KubernetesEvent,
  timeUs: number,
  environment = '',
  cluster = '',
): EventRecord | LogRecord {
  const kind = kindOf(event)
  const resource = subjectOf(event, { environment, cluster })
  const text = [event.reason, event.message].filter(Boolean).join(': ')
  if (kind) return { signal: 'event', timeUs, resource, kind, text }
  return { signal: 'log', timeUs, resource, severity: event.warning ? 13 : 9, text, traceId: '', spanId: '' }
}
