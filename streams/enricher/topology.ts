import { entry } from '../../analysis/collections.js'
import { type Call, CallGraph } from '../../analysis/entities/call-graph.js'
import type { Directory } from '../../analysis/entities/directory.js'
import type { WindowSummary } from '../../schemas/summary.js'

export type Layout = Pick<WindowSummary, 'calls' | 'placements' | 'cluster'>

/** The services, pods and nodes that some windows show, and how they hang together. */
export class Topology {
  readonly calls: Call[]
  private readonly graph: CallGraph
  private readonly services = new Set<string>()
  private readonly serviceByInstance = new Map<string, string>()
  private readonly servicesByNode = new Map<string, Set<string>>()
  private readonly needs = new Map<string, Set<string>>()

  /** Names are those that diagnoses use: the directory qualifies a name that two namespaces share. */
  constructor(
    windows: readonly Layout[],
    private readonly directory: Directory,
  ) {
    const calls = windows.flatMap((window) => window.calls)
    this.graph = new CallGraph(
      calls.map(({ service, namespace, callee, calleeNamespace }) => ({
        caller: this.idOf(service, namespace),
        callee: this.idOf(callee, calleeNamespace || namespace),
      })),
    )
    this.calls = this.graph.calls
    for (const { caller, callee } of this.calls) this.services.add(caller).add(callee)
    const pods = windows.flatMap(({ placements, cluster }) => [
      ...placements,
      ...(cluster?.pods ?? []).map((pod) => ({ ...pod, service: pod.workload, instance: pod.name })),
    ])
    for (const { service, namespace, instance, node } of pods) {
      const hosted = node ? entry(this.servicesByNode, node, () => new Set<string>()) : undefined
      if (!service) continue
      const id = this.idOf(service, namespace)
      this.services.add(id)
      hosted?.add(id)
      if (instance) this.serviceByInstance.set(instance, id)
    }
  }

  /** The service of this name, or the one that has a pod of this name. */
  serviceCalled(name: string, namespace = ''): string | undefined {
    const id = this.idOf(name, namespace)
    return this.services.has(id) ? id : this.serviceByInstance.get(name)
  }

  hasNode(name: string): boolean {
    return this.servicesByNode.has(name)
  }

  has(name: string): boolean {
    return this.services.has(name) || this.hasNode(name)
  }

  servicesOn(node: string): string[] {
    return [...(this.servicesByNode.get(node) ?? [])]
  }

  /** Where the cause of its trouble could lie: in itself, in what it calls, or in a node's own services. */
  needsOf(name: string): Set<string> {
    return entry(this.needs, name, () => new Set([name, ...this.graph.dependenciesOf(name), ...this.servicesOn(name)]))
  }

  private idOf(name: string, namespace: string): string {
    return this.directory.known(name, namespace) ?? name
  }
}
