import { DEFAULT_ENVIRONMENT, type Resource } from './telemetry.js'

const MAX_INTERNED = 100_000
const interned = new Map<string, Resource>()

/** The same object for the same resource, so that later stages can key on it. */
export function resourceOf(known: Partial<Resource>): Resource {
  const fields: Resource = {
    environment: known.environment || DEFAULT_ENVIRONMENT,
    service: known.service ?? '',
    instance: known.instance ?? '',
    node: known.node ?? '',
    version: known.version ?? '',
    namespace: known.namespace ?? '',
    cluster: known.cluster ?? '',
    team: known.team ?? '',
  }
  const key = JSON.stringify(fields)
  const same = interned.get(key)
  if (same) return same
  if (interned.size >= MAX_INTERNED) interned.clear()
  // Parsing copies the names, which would otherwise keep alive the whole chunk of text that they were cut from.
  const resource: Resource = JSON.parse(key)
  interned.set(key, resource)
  return resource
}

// Kubernetes draws generated names from this alphabet, which has no vowels and so spells no words.
const GENERATED = '[bcdfghjklmnpqrstvwxz2456789]'
const DEPLOYMENT_POD = new RegExp(`^(.+)-(?:${GENERATED}{6,10}|[0-9a-f]{8,10})-[a-z0-9]{5}$`)
const DAEMON_SET_POD = new RegExp(`^(.+)-${GENERATED}{5}$`)
const STATEFUL_SET_POD = /^(.+)-\d{1,4}$/

/** The Deployment behind a name that can only be a pod's. */
export function deploymentOf(name: string): string | undefined {
  return DEPLOYMENT_POD.exec(name)?.[1]
}

/** The workload behind a name that is known to be a pod's. */
export function serviceOfPod(pod: string): string {
  return deploymentOf(pod) ?? (DAEMON_SET_POD.exec(pod) ?? STATEFUL_SET_POD.exec(pod))?.[1] ?? pod
}
