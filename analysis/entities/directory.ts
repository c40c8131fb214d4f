import { serviceOfPod } from '../../schemas/resource.js'
import type { WindowSummary } from '../../schemas/summary.js'
import { entry } from '../collections.js'
import { compareCopies, compareText, keyOf } from '../summaries/merge.js'

export type EntityKind = 'workload' | 'node' | 'namespace' | 'database' | 'external'

/** Something that can be blamed. Its id is its bare name, with its namespace or cluster in front if two share that. */
export interface Entity {
  id: string
  kind: EntityKind
  name: string
  namespace: string
  cluster: string
  team: string
  /** The product, for a database, cache or queue. */
  system: string
  firstMs: number
  lastMs: number
}

export type Owner = { service: string; namespace?: string; cluster?: string }

export interface DirectoryState {
  version: 1
  entities: Entity[]
  /** Addresses and workloads' names, and the entities that they stand for. */
  aliases: [string, string][]
  /** When each running pod was first and last seen. */
  pods: [string, [number, number]][]
}

const FORGET_ENTITY_MS = 14 * 86_400_000
const FORGET_POD_MS = 15 * 60_000
const MAX_ALIASES = 10_000
const CLUSTER_ADDRESS = /^(?:[^.]+\.)?([^.]+)\.([^.]+)\.svc(?:\.|$)/
const LOOPBACK = /^(localhost|127\.[\d.]+|\[?::1\]?)$/
const EXPORTER_NAME = /^prometheus-(?=.*exporter)|[-_](exporter|metrics)$/g
const PRODUCT_NAME = /[-_](postgres(ql)?|mysqld?|redis|kafka|rabbitmq)$/

/** A part that is not stated agrees with any. */
const agree = (a = '', b = ''): boolean => a === '' || b === '' || a === b
const isRunnable = ({ kind }: Entity): boolean => kind !== 'node' && kind !== 'namespace'

/** Who is who in one environment. It learns from whole windows in their order, so arrival order cannot matter. */
export class Directory {
  private readonly entities = new Map<string, Entity>()
  private readonly byName = new Map<string, Entity[]>()
  private readonly aliases: Map<string, string>
  private readonly pods: Map<string, [number, number]>
  private nowMs = 0
  /** The last answer of `workload`, since a window's rows come sorted by service. Any change clears it. */
  private last: (Owner & { id: string }) | undefined
  /** Names that the window being learned has in several namespaces or clusters. */
  private shared = new Set<string>()

  constructor(state?: DirectoryState) {
    for (const entity of state?.entities ?? []) this.add({ ...entity })
    this.aliases = new Map(state?.aliases)
    this.pods = new Map(state?.pods)
  }

  get state(): DirectoryState {
    return { version: 1, entities: [...this.entities.values()], aliases: [...this.aliases], pods: [...this.pods] }
  }

  get(id: string): Entity | undefined {
    return this.entities.get(id)
  }

  learn(window: WindowSummary): void {
    this.nowMs = window.endMs
    this.last = undefined
    this.findSharedNames(window)
    this.learnSdkNames(window)
    for (const { name, namespace, ip, workload } of window.cluster?.services ?? []) {
      const id = workload && this.workload({ service: workload, namespace })
      for (const address of id ? [ip, `${name}.${namespace}`] : []) this.alias(keyOf('address', address), id)
    }
    for (const { ip, workload, namespace, team } of window.cluster?.pods ?? []) {
      const entity = this.find({ service: workload, namespace })
      entity.team = team || entity.team
      if (ip) this.alias(keyOf('address', ip), entity.id)
    }
    for (const row of window.placements.filter(({ service }) => service)) {
      const entity = this.find(row)
      entity.kind = entity.system ? 'database' : 'workload'
      entity.team = row.team || entity.team
      if (row.instance) this.seePod(entity.id, row.instance)
    }
    for (const { address, callee, calleeNamespace, cluster, namespace, unanswered, system, async } of window.calls) {
      if (!address || unanswered || system || async || LOOPBACK.test(address)) continue
      const id = this.workload({ service: callee, namespace: calleeNamespace, cluster })
      if (address !== callee) this.alias(this.addressKey(address, namespace), id)
    }
    this.forget()
  }

  workload(owner: Owner): string {
    const { service, namespace, cluster } = owner
    const { last } = this
    if (last && last.service === service && last.namespace === namespace && last.cluster === cluster) return last.id
    const { id } = this.find(owner)
    this.last = { service, namespace, cluster, id }
    return id
  }

  /** A node or a namespace. */
  place(kind: 'node' | 'namespace', name: string): string {
    const known = this.byName.get(name)?.find((entity) => entity.kind === kind)
    return this.touch(known ?? this.create(kind, { service: name })).id
  }

  /** The workload with this name, if there is one. */
  known(service: string, namespace = ''): string | undefined {
    const alias = this.aliases.get(keyOf('workload', service, namespace))
    const named = this.byName.get(service)?.filter(isRunnable) ?? []
    return alias ?? (named.find((entity) => entity.namespace === namespace) ?? named[0])?.id
  }

  /** The entity that a caller reaches by dialling `address`. */
  dialled(dialled: string, caller: Owner, system = ''): string {
    const address = dialled.replace(/^\w+:\/\/|^outbound\|\d*\|[^|]*\|/, '').replace(/:\d+$|\.$/, '')
    const { namespace = '', cluster } = caller
    const [, name, itsNamespace] = CLUSTER_ADDRESS.exec(address) ?? []
    const [first = '', second = '', third] = address.split('.')
    const isNameAndNamespace = !third && this.byName.get(first)?.some((entity) => entity.namespace === second)
    const id =
      this.aliases.get(this.addressKey(address, namespace)) ??
      (name && this.workload({ service: name, namespace: itsNamespace, cluster })) ??
      (isNameAndNamespace ? this.known(first, second) : undefined) ??
      this.known(address, namespace) ??
      this.known(serviceOfPod(address), namespace)
    const entity = this.touch(this.entities.get(id ?? '') ?? this.create('external', { service: address }))
    if (system) Object.assign(entity, { kind: 'database', system })
    return entity.id
  }

  /** The server that an exporter watches, whose name is usually a part of the exporter's own. */
  watchedBy(exporter: Owner & { instance?: string }, address = ''): string {
    const host = address.replace(/^\w+:\/\//, '').replace(/:\d+$/, '')
    if (host && !LOOPBACK.test(host) && !host.startsWith('/')) return this.dialled(host, exporter)
    const beside = this.entities.get(this.known(exporter.instance?.replace(/:\d+$/, '') ?? '') ?? '')
    if (beside?.system) return beside.id
    const service = exporter.service.replace(EXPORTER_NAME, '')
    const ofProduct = (): Entity[] =>
      [...this.entities.values()].filter(({ system }) => system?.startsWith(service.replace(/d$/, '')))
    const named = this.known(service, exporter.namespace) ?? this.known(`${service.replace(PRODUCT_NAME, '')}-db`)
    const [only, another] = named ? [] : ofProduct()
    return named ?? (only && !another ? only.id : this.workload({ ...exporter, service }))
  }

  /** For how long a pod has been seen. Infinite for one that was there when its entity first was. */
  ageOf(id: string, pod: string): number {
    const [firstMs] = this.pods.get(keyOf(id, pod)) ?? []
    const isOriginal = firstMs === undefined || firstMs - (this.entities.get(id)?.firstMs ?? 0) <= 60_000
    return isOriginal ? Number.POSITIVE_INFINITY : this.nowMs - firstMs
  }

  /** A short name is looked up in the caller's namespace, and a longer one is the same for everybody. */
  private addressKey(address: string, namespace: string): string {
    const [, name, itsNamespace] = CLUSTER_ADDRESS.exec(address) ?? []
    if (name) return keyOf('address', `${name}.${itsNamespace}`)
    return keyOf('address', /[.:]/.test(address) ? address : `${address}.${namespace}`)
  }

  private findSharedNames({ placements }: WindowSummary): void {
    const first = new Map<string, Owner>()
    this.shared = new Set()
    for (const row of placements.filter(({ namespace, cluster }) => namespace || cluster)) {
      const other = entry(first, row.service, () => row)
      if (!agree(other.namespace, row.namespace) || !agree(other.cluster, row.cluster)) this.shared.add(row.service)
    }
  }

  /** A pod's spans carry its SDK's name, and the cluster's metrics of it carry its workload's. */
  private learnSdkNames({ operations }: WindowSummary): void {
    if (operations.length === 0) return
    const firsts = operations.filter((row, at) => at === 0 || compareCopies(operations[at - 1] ?? row, row) !== 0)
    const traced = new Set(firsts.map(({ service }) => service))
    const pods = new Map(firsts.map((row) => [keyOf(row.instance, row.namespace), row]))
    for (const row of pods.values()) {
      const workload = serviceOfPod(row.instance)
      if (workload === row.instance || traced.has(workload)) continue
      const id = this.workload(row)
      for (const namespace of [row.namespace, '']) this.alias(keyOf('workload', workload, namespace), id)
    }
  }

  private find(owner: Owner): Entity {
    const { service, namespace = '', cluster = '' } = owner
    const named = this.byName.get(service)?.filter(isRunnable) ?? []
    const exact = named.find((entity) => entity.namespace === namespace && agree(entity.cluster, cluster))
    const aliased = this.aliases.size ? this.findAliased(service, namespace) : undefined
    const known =
      aliased ?? exact ?? named.find((entity) => agree(entity.namespace, namespace) && agree(entity.cluster, cluster))
    if (!known) return this.create('workload', owner)
    this.last = undefined
    known.namespace ||= namespace
    known.cluster ||= cluster
    return this.touch(known)
  }

  private findAliased(service: string, namespace: string): Entity | undefined {
    const id =
      this.aliases.get(keyOf('workload', service, namespace)) ?? this.aliases.get(keyOf('workload', service, ''))
    const entity = this.entities.get(id ?? '')
    return entity && agree(entity.namespace, namespace) ? entity : undefined
  }

  /** An id never changes, because history and silences are kept under it. So a twin that comes later is the one qualified. */
  private create(kind: EntityKind, { service: name, namespace = '', cluster = '' }: Owner): Entity {
    const twins = this.byName.get(name) ?? []
    const differsInCluster = twins.some((twin) => twin.namespace === namespace) || !namespace
    const qualified = [differsInCluster && cluster, namespace, name].filter(Boolean).join('/')
    const isShared = kind === 'workload' && this.shared.has(name)
    const id = [...(isShared ? [] : [name]), qualified, `${kind}/${qualified}`].find((each) => !this.entities.has(each))
    const { nowMs } = this
    const times = { firstMs: nowMs, lastMs: nowMs }
    return this.add({
      id: id ?? `${kind}/${qualified}`,
      kind,
      name,
      namespace,
      cluster,
      team: '',
      system: '',
      ...times,
    })
  }

  private add(entity: Entity): Entity {
    this.last = undefined
    this.entities.set(entity.id, entity)
    const named = entry(this.byName, entity.name, () => [])
    named.push(entity)
    named.sort((a, b) => a.firstMs - b.firstMs || compareText(a.id, b.id))
    return entity
  }

  private touch(entity: Entity): Entity {
    entity.lastMs = Math.max(entity.lastMs, this.nowMs)
    return entity
  }

  private seePod(id: string, pod: string): void {
    const key = keyOf(id, pod)
    this.pods.set(key, [this.pods.get(key)?.[0] ?? this.nowMs, this.nowMs])
  }

  /** The alias that was confirmed longest ago makes room. */
  private alias(key: string, id: string): void {
    this.last = undefined
    this.aliases.delete(key)
    this.aliases.set(key, id)
    if (this.aliases.size > MAX_ALIASES) this.aliases.delete(this.aliases.keys().next().value ?? '')
  }

  private forget(): void {
    for (const [key, [, lastMs]] of this.pods) if (this.nowMs - lastMs > FORGET_POD_MS) this.pods.delete(key)
    for (const { id, name, lastMs } of this.entities.values()) {
      if (this.nowMs - lastMs <= FORGET_ENTITY_MS) continue
      this.entities.delete(id)
      const others = this.byName.get(name)?.filter((entity) => entity.id !== id) ?? []
      if (others.length) this.byName.set(name, others)
      else this.byName.delete(name)
    }
  }
}
