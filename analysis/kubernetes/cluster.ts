import { type ClusterObject, type Kind, keyOf, type ObjectOf, objectKey } from '../../schemas/cluster-objects.js'
import type { ClusterState, PodLogLine } from '../../schemas/cluster-state.js'
import { deploymentOf } from '../../schemas/resource.js'
import { best, entry, groupBy, unique } from '../collections.js'
import { type Event, isActive, msOf, type Pod, type Service } from './objects.js'
import { hasLabels } from './selectors.js'
import { byKey, type Workload, workloadsIn } from './workloads.js'

/** A cluster's state, indexed for the checks. */
export class Cluster {
  readonly nowMs: number
  readonly workloads: Workload[]
  private readonly objects: Map<string, ClusterObject>
  private readonly byKind: Map<string, ClusterObject[]>
  private readonly byNamespace: Map<string, ClusterObject[]>
  private readonly listed: Set<string>
  private readonly events: Map<string, Event[]>
  private readonly owners = new Map<Pod, Workload>()
  private readonly byName: Map<string, Workload[]>
  private readonly podsByName: Map<string, Pod[]>
  private readonly podsByNode: Map<string, Pod[]>
  private readonly inNamespace: Map<string, Workload[]>
  private readonly backends = new Map<Service, Workload[]>()
  private readonly fronts: Map<Workload, { service: Service }[]>
  private readonly byIp: Map<string, Service[]>
  private readonly lines = new Map<Workload, PodLogLine[]>()

  constructor({ atMs, objects, listed, logs }: ClusterState) {
    this.nowMs = atMs
    this.objects = byKey(objects)
    this.byKind = groupBy(this.objects.values(), ({ kind }) => kind)
    this.byNamespace = groupBy(this.objects.values(), ({ kind, metadata }) => `${kind}/${metadata.namespace}`)
    this.listed = new Set(listed.map(({ kind, namespace }) => `${kind}/${namespace}`))
    const newestFirst = this.all('Event').toSorted((a, b) => msOf(b.lastTimestamp) - msOf(a.lastTimestamp))
    this.events = groupBy(newestFirst, ({ involvedObject: { kind, namespace, name } }) =>
      keyOf(kind, kind === 'Node' ? '' : namespace, name),
    )
    this.workloads = workloadsIn(this.objects)
    for (const workload of this.workloads) for (const pod of workload.pods) this.owners.set(pod, workload)
    this.byName = groupBy(this.workloads, ({ name }) => name)
    this.inNamespace = groupBy(this.workloads, ({ namespace }) => namespace)
    this.podsByName = groupBy(this.all('Pod'), ({ metadata }) => metadata.name)
    this.podsByNode = groupBy(this.all('Pod').filter(isActive), ({ spec }) => spec.nodeName)
    for (const service of this.all('Service')) this.backends.set(service, this.select(service))
    const pairs = [...this.backends].flatMap(([service, workloads]) =>
      workloads.map((workload) => ({ service, workload })),
    )
    this.fronts = groupBy(pairs, ({ workload }) => workload)
    this.byIp = groupBy(this.all('Service'), ({ spec }) => spec.clusterIP)
    for (const lines of groupBy(logs, ({ namespace, source, pod }) => `${namespace}/${source}/${pod}`).values()) {
      const { source = '', pod = '', namespace } = lines[0] ?? {}
      const workload = this.workloadNamed(pod, namespace) ?? this.workloadNamed(source, namespace)
      if (workload) this.lines.set(workload, this.logOf(workload).concat(lines))
    }
  }

  all<Name extends Kind>(kind: Name, namespace?: string): ObjectOf<Name>[] {
    const found = namespace === undefined ? this.byKind.get(kind) : this.byNamespace.get(`${kind}/${namespace}`)
    return (found ?? []) as ObjectOf<Name>[]
  }

  get<Name extends Kind>(kind: Name, namespace: string, name: string): ObjectOf<Name> | undefined {
    return this.objects.get(keyOf(kind, namespace, name)) as ObjectOf<Name> | undefined
  }

  knows(kind: Kind, namespace = ''): boolean {
    return this.listed.has(`${kind}/`) || this.listed.has(`${kind}/${namespace}`)
  }

  /** Whether the object is known not to exist. */
  lacks(kind: Kind, namespace: string, name: string): boolean {
    return this.knows(kind, namespace) && !this.get(kind, namespace, name)
  }

  /** Newest first. Those of an earlier pod of the same name, as in a StatefulSet, are left out. */
  eventsOf(object: ClusterObject, reason?: RegExp): Event[] {
    const uid = object.kind === 'Pod' ? object.metadata.uid : ''
    return (this.events.get(objectKey(object)) ?? []).filter(
      (event) => (!uid || [uid, ''].includes(event.involvedObject.uid)) && (reason?.test(event.reason) ?? true),
    )
  }

  ageOf(timeMs: number): number {
    return this.nowMs - timeMs
  }

  workloadsIn(namespace: string): Workload[] {
    return this.inNamespace.get(namespace) ?? []
  }

  /** The workload of this name, or of the pod of this name. With no namespace, there must be only one. */
  workloadNamed(name: string, namespace = ''): Workload | undefined {
    const ofPods = (this.podsByName.get(name) ?? []).flatMap((pod) => this.owners.get(pod) ?? [])
    const named = this.byName.get(name) ?? (ofPods.length ? ofPods : this.byName.get(deploymentOf(name) ?? '')) ?? []
    const found = unique(named).filter((workload) => !namespace || workload.namespace === namespace)
    return namespace || found.length === 1 ? found[0] : undefined
  }

  ownerOf(pod: Pod): Workload | undefined {
    return this.owners.get(pod)
  }

  /** The active pods on a node. */
  podsOn(node: string): Pod[] {
    return this.podsByNode.get(node) ?? []
  }

  /** The workloads whose pods or template a Service selects. */
  backendsOf(service: Service): Workload[] {
    return this.backends.get(service) ?? []
  }

  /** Of several, the one with the most ready pods. */
  backendOf(service: Service): Workload | undefined {
    return best(this.backendsOf(service), ({ ready, desired }) => ready + Math.sign(desired) / 2)
  }

  servicesOf(workload: Workload): Service[] {
    return (this.fronts.get(workload) ?? []).map(({ service }) => service)
  }

  serviceWithIp(ip: string): Service | undefined {
    return this.byIp.get(ip)?.[0]
  }

  logOf(workload: Workload): PodLogLine[] {
    return this.lines.get(workload) ?? []
  }

  private select({ metadata, spec: { selector } }: Service): Workload[] {
    if (!Object.keys(selector).length) return []
    return this.workloadsIn(metadata.namespace).filter(
      ({ labels, pods }) =>
        hasLabels(labels, selector) || pods.some((pod) => hasLabels(pod.metadata.labels, selector) && isActive(pod)),
    )
  }
}

/** Computes a value once for each workload. Each Cluster has workloads of its own, so it cannot go stale. */
export function perWorkload<Value>(
  compute: (workload: Workload, cluster: Cluster) => Value,
): (workload: Workload, cluster: Cluster) => Value {
  const known = new WeakMap<Workload, Value>()
  return (workload, cluster) => entry(known, workload, () => compute(workload, cluster))
}
