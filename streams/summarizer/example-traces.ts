import { best } from '../../analysis/collections.js'
import { betterFirst, type Candidate, chooseTraces } from '../../analysis/summaries/example-traces.js'
import type { ExampleTrace } from '../../schemas/summary.js'
import { NO_DETAIL } from '../../schemas/telemetry.js'
import type { SpanNode, TraceTree } from './trace-tree.js'

const MAX_SPANS = 40

const failedBelow = (node: SpanNode): SpanNode | undefined => node.children.find((child) => child.site.failed)

/** The failed spans and the longest, each after its parent. */
function spansOf(root: SpanNode): ExampleTrace['spans'] {
  const kept: SpanNode[] = []
  const waiting = new Set([root])
  const worth = ({ site, durationUs }: SpanNode): number => (site.failed ? Number.MAX_SAFE_INTEGER : durationUs)
  for (let node = best(waiting, worth); node && kept.length < MAX_SPANS; node = best(waiting, worth)) {
    waiting.delete(node)
    kept.push(node)
    for (const child of node.children) waiting.add(child)
  }
  return kept.map(({ resource, site, parent, endUs, durationUs, selfUs }) => {
    const { service, namespace, instance } = resource
    const { operation, failed, peer, detail: { status, error, statement } = NO_DETAIL } = site
    const times = { endUs, durationUs, selfUs }
    const outcome = { failed, status, error, statement }
    return {
      parent: parent ? kept.indexOf(parent) : -1,
      service,
      namespace,
      instance,
      operation,
      peer,
      ...times,
      ...outcome,
    }
  })
}

/** Picks a window's example traces from among those whose root ended in it. */
export class TracePicker {
  private readonly failed = new Map<string, Candidate & { root: SpanNode }>()
  private readonly slow = new Map<string, Candidate & { root: SpanNode }>()

  constructor(
    private readonly environment: string,
    private readonly fromUs: number,
  ) {}

  /** Passes the traces on as it sees them. */
  *watch(traces: Iterable<TraceTree>): Generator<TraceTree> {
    for (const trace of traces) {
      for (const node of trace.nodes) if (node.isRoot) this.consider(trace.traceId, node)
      yield trace
    }
  }

  picked(): ExampleTrace[] {
    const chosen = chooseTraces([...this.failed.values(), ...this.slow.values()])
    return chosen.map(({ root, ...trace }) => ({ ...trace, spans: spansOf(root) }))
  }

  private consider(traceId: string, root: SpanNode): void {
    const { resource, site, endUs, durationUs } = root
    if (endUs < this.fromUs || resource.environment !== this.environment || site.detail?.fromLog) return
    const { failed } = site
    let origin = root
    for (let next = failed && failedBelow(root); next; next = failedBelow(next)) origin = next
    const subject = origin.service
    const kept = failed ? this.failed : this.slow
    const [rival, candidate] = [kept.get(subject), { traceId, failed, subject, durationUs, root }]
    if (!rival || betterFirst(candidate, rival) < 0) kept.set(subject, candidate)
  }
}
