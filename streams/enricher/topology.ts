import { entry } from '../../analysis/collections.js'
import { type Call, CallGraph } from '../../analysis/entities/call-graph.js'
import type { WindowSummary } from '../../schemas/summary.js'

/** The services, pods and nodes that some windows show, and how they hang together. */
export class Topology {
  readonly calls: Call[]
  private readonly services = new Set<string>()
  private readonly serviceByInstance = new Map<string, string>()
  private readonly servicesByNode = new Map<string, Set<string>>()

  constructor(windows: readonly Pick<WindowSummary, 'calls' | 'placements'>[]) {
    const calls = windows.flatMap((window) => window.calls).map(({ service, callee }) => ({ caller: service, callee }))
    this.calls = new CallGraph(calls).calls
    for (const { caller, callee } of this.calls) this.services.add(caller).add(callee)
    for (const { service, instance, node } of windows.flatMap((window) => window.placements)) {
      const hosted = node ? entry(this.servicesByNode, node, () => new Set<string>()) : undefined
      if (!service) continue
      this.services.add(service)
      hosted?.add(service)
      if (instance) this.serviceByInstance.set(instance, service)
    }
  }

  /** The service of this name, or the one that has a pod of this name. */
  serviceCalled(name: string): string | undefined {
    return this.services.has(name) ? name : this.serviceByInstance.get(name)
  }

  hasNode(name: string): boolean {
    return this.servicesByNode.has(name)
  }

  servicesOn(node: string): string[] {
    return [...(this.servicesByNode.get(node) ?? [])]
  }
}
