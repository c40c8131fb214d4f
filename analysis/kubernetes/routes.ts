import type { ClusterObject, ObjectOf } from '../../schemas/cluster-objects.js'
import { groupBy } from '../collections.js'
import { serviceAt, type Target } from './addresses.js'
import type { Cluster } from './cluster.js'
import { type Finding, fact, kubectl, ofWorkload } from './finding.js'
import { logFact } from './logs.js'
import { isNearly, stemOf } from './names.js'
import { HOUR, isReady, MINUTE, type Service, updatedMs } from './objects.js'
import { countCharge, quotaFinding, shortageIn } from './quotas.js'
import { hasLabels } from './selectors.js'

/** A rule of an Ingress, a mesh or a gateway's configuration, which sends a path to a Service. */
export interface Route extends Target {
  source: ClusterObject
  path: string
  /** The name that the rule has, if any. */
  id?: string
  port?: number | string
}

const SPRING_ROUTE = /^\s*- id: *(\S+)/m
const NGINX_ROUTE = /location\s+(?:[=~^*]+\s+)?(\S+)\s*\{[^{}]*?(?:proxy|grpc)_pass\s+\w+:\/\/([a-z0-9.-]+)(?::(\d+))?/g

/** The routes of Spring Cloud Gateway and of nginx. */
function routesInText(source: ObjectOf<'ConfigMap'>, text: string, cluster: Cluster): Route[] {
  const at = (host: string): Target => serviceAt(cluster, host, source.metadata.namespace)
  const routes: Route[] = []
  const [, ...parts] = text.split(SPRING_ROUTE)
  for (let index = 0; index < parts.length; index += 2) {
    const body = parts[index + 1]?.replace(/\$\{[^:}]*:([^}]*)\}/g, '$1') ?? ''
    const [, host, port] = /uri: *["']?\w+:\/\/([a-z0-9.-]+)(?::(\d+))?/.exec(body) ?? []
    const path = /Path=([^\s,]+)/.exec(body)?.[1]
    if (host && path) routes.push({ source, id: parts[index], path, port: Number(port) || undefined, ...at(host) })
  }
  for (const [, path = '', host = '', port] of text.matchAll(NGINX_ROUTE)) {
    if (!text.includes(`upstream ${host}`)) routes.push({ source, path, port: Number(port) || undefined, ...at(host) })
  }
  return routes
}

export function routesIn(cluster: Cluster): Route[] {
  const to = (source: ClusterObject, host: string): Target => serviceAt(cluster, host, source.metadata.namespace)
  const mounted = new Set(
    cluster.workloads.flatMap(({ spec, namespace, desired }) =>
      desired ? spec.volumes.map(({ configMap }) => `${namespace}/${configMap?.name}`) : [],
    ),
  )
  return [
    ...cluster.all('Ingress').flatMap((source) =>
      [
        { path: '/', backend: source.spec.defaultBackend },
        ...source.spec.rules.flatMap(({ http }) => http.paths),
      ].flatMap(({ path, backend: { service } }) =>
        // The AWS load balancer controller reads such a backend from an annotation.
        service && service.port.name !== 'use-annotation'
          ? [{ source, path: path || '/', port: service.port.number ?? service.port.name, ...to(source, service.name) }]
          : [],
      ),
    ),
    ...cluster.all('HTTPRoute').flatMap((source) =>
      source.spec.rules.flatMap(({ matches, backendRefs }) =>
        backendRefs
          .filter(({ kind }) => kind === 'Service')
          .map(({ name, namespace, port }) => ({
            source,
            path: matches[0]?.path.value || '/',
            port,
            ...to(source, namespace ? `${name}.${namespace}.svc` : name),
          })),
      ),
    ),
    ...cluster.all('VirtualService').flatMap((source) =>
      source.spec.http.flatMap(({ match, route }) =>
        route.map(({ destination }) => ({
          source,
          path: match[0]?.uri.prefix || match[0]?.uri.exact || '/',
          port: destination.port.number,
          ...to(source, destination.host),
        })),
      ),
    ),
    ...cluster
      .all('ConfigMap')
      .filter(({ metadata }) => mounted.has(`${metadata.namespace}/${metadata.name}`))
      .flatMap((source) => Object.values(source.data).flatMap((text) => routesInText(source, text, cluster))),
  ]
}

/** The Service that a route's path or name is about. A prefix that most Services share is no part of their names. */
function namedBy({ path, id = '', source }: Route, cluster: Cluster): Service[] {
  const services = cluster.all('Service', source.metadata.namespace)
  const prefixes = groupBy(services, ({ metadata }) => /^[a-z0-9]+-/.exec(metadata.name)?.[0] ?? '')
  const [common = ''] = [...prefixes].find(([, some]) => some.length > 2 && 2 * some.length > services.length) ?? []
  const words = [id, ...path.split('/')].map(stemOf).filter(Boolean)
  return services.filter(({ metadata: { name } }) =>
    words.includes(stemOf(name.startsWith(common) ? name.slice(common.length) : name)),
  )
}

function failedRequests({ path, source }: Route, cluster: Cluster): Finding['facts'] {
  const prefix = path.replace(/\*+$/, '')
  if (prefix.length < 2) return []
  for (const workload of cluster.workloadsIn(source.metadata.namespace)) {
    const lines = cluster
      .logOf(workload)
      .filter(
        ({ text, atMs = cluster.nowMs }) =>
          text.includes(prefix) &&
          /\b(404|50[23])\b/.test(text.slice(text.indexOf(prefix))) &&
          cluster.ageOf(atMs) < 10 * MINUTE,
      )
    const line = lines.at(-1)?.text
    if (line) return [logFact({ workload, line, count: lines.reduce((sum, { count }) => sum + count, 0) })]
  }
  return []
}

/** The subject is the workload that requests no longer reach, since that is where the harm shows. */
function routeFinding(
  route: Pick<Route, 'source' | 'path'>,
  meant: Service | undefined,
  predicate: string,
  confidence: number,
  cluster: Cluster,
): Finding {
  const { source, path } = route
  const workload = meant && cluster.backendOf(meant)
  return {
    subject: ofWorkload(workload ?? (meant ?? source).metadata),
    reason: 'wrong-address',
    confidence,
    facts: [fact(source, `route ${path}`, predicate)],
    nextSteps: [
      `Correct the route${source.kind === 'ConfigMap' ? ', then restart the gateway' : ''}: ${kubectl('edit', source)}`,
    ],
    sinceMs: updatedMs(source),
    victims: workload ? [workload] : [],
    isOutage: true,
  }
}

function checkRoute(route: Route, routes: Route[], cluster: Cluster): Finding[] {
  const { source, path, name, namespace, service, port } = route
  if (!name || !cluster.knows('Service', namespace)) return []
  const isUnrouted = (each: Service): boolean => !routes.some((other) => other.service === each)
  const named = namedBy(route, cluster)
  const confirmed = (meant: Service | undefined, predicate: string, alone: number): Finding[] => {
    const failures = failedRequests(route, cluster)
    const isNew = cluster.ageOf(updatedMs(source)) < HOUR
    const finding = routeFinding(
      route,
      meant,
      predicate,
      failures.length ? 0.88 : isNew ? alone : Math.min(alone, 0.45),
      cluster,
    )
    return [{ ...finding, facts: [...finding.facts, ...failures] }]
  }
  if (!service) {
    const meant =
      named.find(isUnrouted) ??
      cluster.all('Service', namespace).find((each) => isNearly(each.metadata.name, name) && isUnrouted(each))
    // A gateway may look its names up in a registry of its own.
    if (source.kind === 'ConfigMap' && !meant) return []
    const full = meant ? undefined : shortageIn(cluster, namespace, countCharge('services'))
    const found = confirmed(meant, `routes ${path} to the Service ${name}, which does not exist`, 0.8)
    const target = cluster.workloadNamed(name, namespace)
    return found.map((each) => ({
      ...each,
      ...(target && { subject: ofWorkload(target), victims: [target] }),
      ...(full && quotaFinding(full, each.facts, 0.85)),
    }))
  }
  const { ports, type, clusterIP } = service.spec
  if (
    port &&
    type !== 'ExternalName' &&
    clusterIP !== 'None' &&
    !ports.some((each) => each.port === port || each.name === port)
  ) {
    return confirmed(
      service,
      `routes ${path} to port ${port} of ${name}, which has only ${ports.map((each) => each.port).join(', ')}`,
      0.8,
    )
  }
  const meant = named.includes(service) ? undefined : named.find(isUnrouted)
  const hasOwnRoute = routes.some(
    (other) => other !== route && other.service === service && namedBy(other, cluster).includes(service),
  )
  if (!meant || !hasOwnRoute) return []
  return confirmed(
    meant,
    `routes ${path} to ${name}, which has a route of its own, while no route leads to ${meant.metadata.name}`,
    0.65,
  )
}

/** What Istio adds: faults injected on purpose, and subsets that hold no pod. */
function checkMesh(source: ObjectOf<'VirtualService'>, cluster: Cluster): Finding[] {
  const { namespace } = source.metadata
  return source.spec.http.flatMap(({ fault: { abort, delay }, route }) =>
    route.flatMap(({ destination: { host, subset } }): Finding[] => {
      const { service } = serviceAt(cluster, host, namespace)
      const finding = (predicate: string): Finding =>
        routeFinding({ source, path: host }, service, predicate, 0.8, cluster)
      if (abort || delay) {
        const what = abort
          ? `answers calls to ${host} with ${abort.httpStatus || 'an error'}`
          : `delays calls to ${host} by ${delay?.fixedDelay}`
        return [{ ...finding(`${what}, by fault injection`), reason: 'fault-injection' }]
      }
      if (!subset || !service || !cluster.knows('DestinationRule', namespace)) return []
      const rules = cluster
        .all('DestinationRule')
        .filter(({ spec, metadata }) => serviceAt(cluster, spec.host, metadata.namespace).service === service)
      const defined = rules.flatMap(({ spec }) => spec.subsets).find(({ name }) => name === subset)
      if (!defined) return [finding(`routes to the subset ${subset} of ${host}, which no DestinationRule defines`)]
      const ready = cluster.backendsOf(service).flatMap(({ pods }) => pods.filter(isReady))
      const isEmpty =
        route.length === 1 &&
        ready.length > 0 &&
        !ready.some(({ metadata }) => hasLabels(metadata.labels, defined.labels))
      return isEmpty ? [finding(`routes to the subset ${subset} of ${host}, which has no ready pod`)] : []
    }),
  )
}

export function checkRoutes(cluster: Cluster): Finding[] {
  const byNamespace = groupBy(routesIn(cluster), ({ source }) => source.metadata.namespace)
  return [
    ...[...byNamespace.values()].flatMap((routes) => routes.flatMap((route) => checkRoute(route, routes, cluster))),
    ...cluster.all('VirtualService').flatMap((source) => checkMesh(source, cluster)),
  ]
}
