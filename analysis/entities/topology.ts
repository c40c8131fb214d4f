import type { Series } from '../../schemas/series-query.js'
import { entry, groupBy, unique } from '../collections.js'
import type { History } from '../history.js'
import { latestOf } from '../memory/framed-series.js'
import { type Call, CallGraph } from './call-graph.js'
import type { Directory, EntityKind } from './directory.js'

export interface Pod {
  name: string
  /** '' where it is not known, as is `revision`. */
  node: string
  revision: string
  /** The start of the first window in which it was seen, and the end of the last. */
  firstMs: number
  lastMs: number
}

/** The pods of a dead node stop reporting minutes before anything says that it is dead. */
const LATE_TENANT_MS = 5 * 60_000

function podsIn(placements: readonly Series[]): Pod[] {
  const own = new Map<string, Pod>()
  for (const { signal, readings } of placements) {
    for (const { startMs, endMs, pods = [] } of readings) {
      for (const { instance: name } of pods) {
        const pod = entry(own, name, () => ({ name, node: '', revision: '', firstMs: startMs, lastMs: endMs }))
        pod.node ||= signal.node ?? ''
        if (signal.name === 'version' || !pod.revision) pod.revision = signal.revision ?? ''
        pod.firstMs = Math.min(pod.firstMs, startMs)
        pod.lastMs = Math.max(pod.lastMs, endMs)
      }
    }
  }
  return [...own.values()]
}

/** What calls what, what feeds what through a queue, and what runs where. */
export class Topology {
  readonly calls: CallGraph
  /** From each producer to its consumers. Nobody waits along these edges. */
  readonly queues: CallGraph
  private readonly placements: Map<string, Series[]>
  private readonly pods = new Map<string, Pod[]>()
  private tenantsByNode: Map<string, string[]> | undefined
  private readonly traced = new Set<string>()

  constructor(
    readonly directory: Directory,
    history: History,
    knownGood: History,
    private readonly fromMs: number,
  ) {
    const [calls, queues]: [Call[], Call[]] = [[], []]
    for (const { signal } of [...knownGood.series, ...history.series]) {
      const { caller, entity: callee, role, name } = signal
      if (caller) (role === 'dependency' && name === 'queue' ? queues : calls).push({ caller, callee })
      if (role === 'self-time' && !signal.fromLog) this.traced.add(callee)
    }
    this.calls = new CallGraph(calls)
    this.queues = new CallGraph(queues)
    const placements = history.series.filter(({ signal }) => signal.role === 'placement')
    this.placements = groupBy(placements, ({ signal }) => signal.entity)
  }

  kindOf(id: string): EntityKind {
    return this.directory.get(id)?.kind ?? 'workload'
  }

  /** Whether it is a node or a namespace, and not something that serves requests. */
  isPlace(id: string): boolean {
    return this.kindOf(id) === 'node' || this.kindOf(id) === 'namespace'
  }

  /** Whether it reports spans of its own. */
  isTraced(id: string): boolean {
    return this.traced.has(id)
  }

  /** Those that ran during the range. */
  podsOf(id: string): Pod[] {
    return entry(this.pods, id, () => podsIn(this.placements.get(id) ?? [])).filter(
      ({ lastMs }) => lastMs > this.fromMs,
    )
  }

  nodesOf(id: string): string[] {
    return unique(this.podsOf(id).map(({ node }) => node)).filter(Boolean)
  }

  /** The workloads on each node. */
  tenants(): ReadonlyMap<string, string[]> {
    if (this.tenantsByNode) return this.tenantsByNode
    const tenants = new Map<string, string[]>()
    const isRecent = (series: Series): boolean => (latestOf(series, 1)[0]?.endMs ?? 0) > this.fromMs - LATE_TENANT_MS
    for (const [id, placements] of this.placements) {
      const nodes = unique(placements.filter(isRecent).map(({ signal }) => signal.node))
      for (const node of nodes) if (node) entry(tenants, node, () => []).push(id)
    }
    this.tenantsByNode = tenants
    return tenants
  }

  isInGraph(id: string): boolean {
    return this.calls.has(id) || this.queues.has(id)
  }

  /** The entity, and all whose requests or messages reach it. For a node, the same of each of its workloads. */
  upstreamOf(id: string): Set<string> {
    const reached = new Set([id, ...(this.kindOf(id) === 'node' ? (this.tenants().get(id) ?? []) : [])])
    for (const each of reached) {
      for (const caller of [...this.calls.callersOf(each), ...this.queues.callersOf(each)]) reached.add(caller)
    }
    return reached
  }
}
