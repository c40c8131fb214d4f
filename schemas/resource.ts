import { DEFAULT_ENVIRONMENT, type Resource } from './telemetry.js'

const MAX_INTERNED = 100_000
const interned = new Map<string, Resource>()

/** The same object for the same resource, so that later stages can key on it. */
export function resourceOf(known: Partial<Resource>): Resource {
  const { service = '', instance = '', node = '', version = '', namespace = '', cluster = '', team = '' } = known
  const environment = known.environment || DEFAULT_ENVIRONMENT
  const key = `${environment}\0${service}\0${instance}\0${node}\0${version}\0${namespace}\0${cluster}\0${team}`
  const same = interned.get(key)
  if (same) return same
  if (interned.size >= MAX_INTERNED) interned.clear()
  // Parsing copies the names, which would otherwise keep alive the whole chunk of text that they were cut from.
  const resource: Resource = JSON.parse(
    JSON.stringify({ environment, service, instance, node, version, namespace, cluster, team }),
  )
  interned.set(Object.values(resource).join('\0'), resource)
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
