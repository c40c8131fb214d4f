import { resourceOf, serviceOfPod } from '../../../schemas/resource.js'
import type { Resource } from '../../../schemas/telemetry.js'

/** Attributes, tags or labels, with the values that JSON can hold. */
export type Attributes = ReadonlyMap<string, unknown>

export const NO_ATTRIBUTES: Attributes = new Map()

export function textOf(value: unknown): string {
  if (typeof value === 'string') return value
  if (value === undefined || value === null) return ''
  if (value instanceof Date) return value.toJSON() ?? ''
  if (typeof value !== 'object') return String(value)
  return JSON.stringify(value, (_, inner) => (typeof inner === 'bigint' ? String(inner) : inner))
}

/** The first of these attributes that has a value. Conventions get renamed, and old and new names coexist. */
export function firstText(attributes: Attributes, keys: readonly string[]): string {
  if (!attributes.size) return ''
  for (const key of keys) {
    const text = textOf(attributes.get(key))
    if (text) return text
  }
  return ''
}

export const UNKNOWN_SERVICE = 'unknown_service'
const WORKLOADS = ['k8s.deployment.name', 'k8s.statefulset.name', 'k8s.daemonset.name', 'k8s.cronjob.name']

const TEAMS = [
  '',
  'service.',
  'k8s.pod.label.',
  'k8s.pod.labels.',
  'k8s.namespace.label.',
  'k8s.namespace.labels.',
].flatMap((prefix) => ['team', 'team.name', 'squad', 'owner'].map((key) => prefix + key))

/** Who sent it, by OpenTelemetry's resource conventions. */
export function resourceFrom(attributes: Attributes): Resource {
  const named = firstText(attributes, ['service.name'])
  const pod = firstText(attributes, ['k8s.pod.name'])
  const node = firstText(attributes, ['k8s.node.name', 'host.name'])
  const workload = firstText(attributes, WORKLOADS) || serviceOfPod(pod) || firstText(attributes, ['container.name'])
  return resourceOf({
    environment: firstText(attributes, ['deployment.environment.name', 'deployment.environment']),
    service: (named.startsWith(UNKNOWN_SERVICE) ? '' : named) || workload || named || (node ? '' : UNKNOWN_SERVICE),
    instance: pod || firstText(attributes, ['service.instance.id']),
    // Inside a pod, the host name is the pod's own.
    node: node === pod ? '' : node,
    version: firstText(attributes, ['service.version']),
    namespace: firstText(attributes, ['k8s.namespace.name', 'service.namespace']),
    cluster: firstText(attributes, ['k8s.cluster.name']),
    team: firstText(attributes, TEAMS),
  })
}

export function parseObject(json: string): Record<string, unknown> | undefined {
  if (!json.startsWith('{')) return undefined
  try {
    return JSON.parse(json)
  } catch {
    return undefined
  }
}

/** The attributes that a cell holds as a JSON object. */
export function attributesIn(cell: string): Attributes {
  const object = parseObject(cell)
  return object ? new Map(Object.entries(object)) : NO_ATTRIBUTES
}
