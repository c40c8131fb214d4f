import type { Resource, SpanSite } from '../../schemas/telemetry.js'
import type { SpanNode, TraceTree } from './trace-tree.js'

interface Timed {
  site: SpanSite
  durationUs: number
  traceId: string
}

/** A span that counts for its operation. */
export interface Served extends Timed {
  isRoot: boolean
  selfUs: number
  paths: Paths
  /** Where its steps lie in `paths`. `linesFrom` is -1 if its trace has no lines. */
  callsFrom: number
  callsTo: number
  linesFrom: number
  linesTo: number
}

/** A call from the span at `site`. Without a callee, it was not answered. */
export interface Call extends Timed {
  callee: Resource | undefined
  answer: SpanSite | undefined
  isAsync: boolean
  /** The caller's span less the callee's. -1 unless the caller only waited, and `durationUs` is then the callee's. */
  wireUs: number
}

/** What the served spans called and wrote, one span after another. */
interface Paths {
  calledServices: string[]
  calledSites: SpanSite[]
  lines: string[]
}

/** Spans of one sender. */
export interface Batch {
  served: Served[]
  calls: Call[]
  paths: Paths
}

const BATCH_SPANS = 64

const emptyBatch = (): Batch => ({ served: [], calls: [], paths: { calledServices: [], calledSites: [], lines: [] } })

const namesPeer = ({ site, resource }: SpanNode): boolean => site.peer !== '' && site.peer !== resource.service

/** Whether the span calls something that reported no span of its own. */
const callsOut = (node: SpanNode): boolean => node.children.length === 0 && namesPeer(node)

/** The callee's span, if this span does nothing but wait for it. */
function answerTo(node: SpanNode): SpanNode | undefined {
  const only = node.children.length === 1 ? node.children[0] : undefined
  const isCaller = node.site.kind === 'client' || (node.site.kind === 'unknown' && !node.isRoot)
  return only && isCaller && !only.sameService(node) ? only : undefined
}

export const isFromLog = ({ detail }: SpanSite): boolean => detail?.fromLog ?? false

/**
 * Says what an environment's spans that end at or after `fromUs` count for. Others serve only as their parents and
 * children. It gathers them by sender, since folding a large system's spans in the order of their traces would mostly
 * wait for memory.
 */
export class TimedSpans {
  /** The last batch of each sender, which `fold` has not been given. */
  readonly rest = new Map<Resource, Batch>()
  private traceId = ''

  constructor(
    private readonly environment: string,
    private readonly fromUs: number,
    private readonly fold: (sender: Resource, full: Batch) => void,
  ) {}

  add({ traceId, nodes, hasLogs }: TraceTree): void {
    // A request from an access log has no trace that anybody could open.
    this.traceId = nodes[0] && isFromLog(nodes[0].site) ? '' : traceId
    for (const node of nodes) {
      const { parent } = node
      // A call counts in the window of whichever side ends last.
      if (
        parent &&
        this.owns(parent) &&
        !parent.sameService(node) &&
        Math.max(node.endUs, parent.endUs) >= this.fromUs &&
        !this.wasCounted(parent, node)
      ) {
        this.addCall(parent, node)
      }
      if (node.endUs < this.fromUs || node.site.linked || !this.owns(node)) continue
      const isUnanswered = callsOut(node)
      if (isUnanswered) this.addCall(node, undefined)
      const onlyWaits = node.site.kind !== 'producer' && (isUnanswered || answerTo(node))
      if (node.isRoot || !onlyWaits) this.addServed(node, isUnanswered ? 0 : node.selfUs, hasLogs)
    }
  }

  /** A call that succeeded ends before its answer only by a wrong clock. An earlier window has it as unanswered. */
  private wasCounted(caller: SpanNode, callee: SpanNode): boolean {
    return caller.endUs < this.fromUs && namesPeer(caller) && !caller.site.failed && answerTo(caller) === callee
  }

  private owns({ resource }: SpanNode): boolean {
    return resource.environment === this.environment
  }

  private batchOf({ resource }: SpanNode): Batch {
    const known = this.rest.get(resource)
    if (known && known.served.length + known.calls.length < BATCH_SPANS) return known
    if (known) this.fold(resource, known)
    const batch = emptyBatch()
    this.rest.set(resource, batch)
    return batch
  }

  private addCall(caller: SpanNode, callee: SpanNode | undefined): void {
    const onlyWaits = callee !== undefined && answerTo(caller) === callee
    this.batchOf(caller).calls.push({
      site: caller.site,
      durationUs: (callee && !onlyWaits ? callee : caller).durationUs,
      traceId: this.traceId,
      callee: callee?.resource,
      answer: callee?.site,
      isAsync: callee?.isAsync ?? false,
      wireUs: onlyWaits ? caller.selfUs : -1,
    })
  }

  private addServed(node: SpanNode, selfUs: number, traceHasLogs: boolean): void {
    const { served, paths } = this.batchOf(node)
    const { calledServices, calledSites, lines } = paths
    const { site, durationUs, isRoot, children, logs } = node
    served.push({
      site,
      durationUs,
      traceId: this.traceId,
      isRoot,
      selfUs,
      paths,
      callsFrom: calledSites.length,
      callsTo: calledSites.length + children.length,
      // A trace with no lines at all says that logs were not collected, not that the service fell silent.
      linesFrom: traceHasLogs ? lines.length : -1,
      linesTo: lines.length + logs.length,
    })
    for (const child of children) {
      const step = answerTo(child) ?? child
      calledServices.push(step.service)
      calledSites.push(step.site)
    }
    for (const { template } of logs) lines.push(template)
  }
}
