import { entry } from '../../analysis/collections.js'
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
  /** Where its steps lie in `Paths`. `linesFrom` is -1 if its trace has no lines. */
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
export interface Paths {
  calledServices: string[]
  calledSites: SpanSite[]
  lines: string[]
}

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
 * What an environment's spans that end at or after `fromUs` count for, by sender. Others serve only as their parents and
 * children. Traces come in no order, and folding them straight into a large system's rows would mostly wait for memory.
 */
export class TimedSpans {
  readonly bySender = new Map<Resource, { served: Served[]; calls: Call[] }>()
  readonly paths: Paths = { calledServices: [], calledSites: [], lines: [] }
  private traceId = ''

  constructor(
    private readonly environment: string,
    private readonly fromUs: number,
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

  private of({ resource }: SpanNode): { served: Served[]; calls: Call[] } {
    return entry(this.bySender, resource, () => ({ served: [], calls: [] }))
  }

  private addCall(caller: SpanNode, callee: SpanNode | undefined): void {
    const onlyWaits = callee !== undefined && answerTo(caller) === callee
    this.of(caller).calls.push({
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
    const { calledServices, calledSites, lines } = this.paths
    const { site, durationUs, isRoot, children, logs } = node
    this.of(node).served.push({
      site,
      durationUs,
      traceId: this.traceId,
      isRoot,
      selfUs,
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
