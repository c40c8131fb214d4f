import { entry } from '../collections.js'
import { compareText } from '../summaries/merge.js'

export interface Call {
  caller: string
  callee: string
}

/** Who calls whom, from spans and declared dependencies. */
export class CallGraph {
  private readonly callees = new Map<string, Set<string>>()
  private readonly callers = new Map<string, Set<string>>()

  constructor(calls: Iterable<Call>) {
    // Sorted, so that a walk of the graph does not depend on which call was seen first.
    for (const { caller, callee } of [...calls].sort(
      (a, b) => compareText(a.caller, b.caller) || compareText(a.callee, b.callee),
    )) {
      entry(this.callees, caller, () => new Set<string>()).add(callee)
      entry(this.callers, callee, () => new Set<string>()).add(caller)
    }
  }

  get calls(): Call[] {
    return [...this.callees].flatMap(([caller, callees]) => [...callees].map((callee) => ({ caller, callee })))
  }

  /** Everything that `service` depends on, directly or not, nearest first. */
  dependenciesOf(service: string): Set<string> {
    return reach(this.callees, service)
  }

  /** Everything that depends on `service`, nearest first. */
  dependentsOf(service: string): Set<string> {
    return reach(this.callers, service)
  }

  /** A shortest way from `service` up through its callers to `top`, by preferred services where there is a choice. */
  pathUp(service: string, top: string, isPreferred: (service: string) => boolean): string[] {
    const paths = new Map([[service, [service]]])
    for (const [reached, path] of paths) {
      const callers = [...this.callersOf(reached)].sort((a, b) => Number(isPreferred(b)) - Number(isPreferred(a)))
      for (const caller of callers) entry(paths, caller, () => [...path, caller])
    }
    return paths.get(top) ?? []
  }

  callersOf(service: string): ReadonlySet<string> {
    return this.callers.get(service) ?? new Set()
  }

  has(service: string): boolean {
    return this.callees.has(service) || this.callers.has(service)
  }
}

function reach(edges: Map<string, Set<string>>, start: string): Set<string> {
  const reached = new Set([start])
  for (const service of reached) for (const next of edges.get(service) ?? []) reached.add(next)
  reached.delete(start)
  return reached
}
