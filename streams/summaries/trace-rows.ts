import { entry } from '../../analysis/collections.js'
import { eitherExample, keyOf } from '../../analysis/summaries/merge.js'
import { addDuration, emptySketch } from '../../analysis/summaries/sketch.js'
import type { CallRow, OperationRow, PathRow, SequenceRow, SummaryRows } from '../../schemas/summary.js'
import type { Resource, SpanRecord } from '../../schemas/telemetry.js'
import { operationTemplate } from './templates.js'
import { type SpanNode, selfTimeUs, type TraceTree } from './trace-tree.js'

type Timing = Pick<CallRow, 'errors' | 'duration' | 'slowestUs' | 'slowTraceId' | 'failedTraceId'>

function emptyTiming(): Timing {
  return { errors: 0, duration: emptySketch(), slowestUs: 0, slowTraceId: '', failedTraceId: '' }
}

function addTiming(timing: Timing, { durationUs, traceId }: SpanRecord, failed: boolean): void {
  addDuration(timing.duration, durationUs)
  if (durationUs > timing.slowestUs || (durationUs === timing.slowestUs && traceId > timing.slowTraceId)) {
    timing.slowestUs = durationUs
    timing.slowTraceId = traceId
  }
  if (!failed) return
  timing.errors++
  timing.failedTraceId = eitherExample(timing.failedTraceId, traceId)
}

export function emptyCall(caller: Resource, callee: string, calleeInstance: string): CallRow {
  const { service, instance } = caller
  return { service, instance, callee, calleeInstance, ...emptyTiming(), unanswered: 0, wire: emptySketch() }
}

const crossesServices = (parent: SpanNode, child: SpanNode): boolean =>
  parent.span.resource.service !== child.span.resource.service

/** Whether the span calls something that reported no span of its own. */
const callsOut = ({ span, children }: SpanNode): boolean =>
  span.peer !== '' && span.peer !== span.resource.service && children.length === 0

/** The callee's span, if this span does nothing but wait for it. */
function answerTo(node: SpanNode): SpanNode | undefined {
  const [only] = node.children
  const isCaller = node.span.kind === 'client' || (node.span.kind === 'unknown' && node.span.parentSpanId !== '')
  if (!only || node.children.length > 1 || !isCaller || !crossesServices(node, only)) return undefined
  return only.span.kind === 'consumer' ? undefined : only
}

/** Folds the spans that end at or after `fromUs`. Earlier ones serve only as their parents and children. */
class TraceFolder {
  readonly operations = new Map<string, OperationRow>()
  readonly calls = new Map<string, CallRow>()
  readonly paths = new Map<string, PathRow>()
  readonly sequences = new Map<string, SequenceRow>()
  private readonly names = new Map<string, string>()

  constructor(private readonly fromUs: number) {}

  fold({ nodes, hasLogs }: TraceTree): void {
    for (const node of nodes.values()) {
      const { span, parent } = node
      // A call counts in the window of whichever side ends last.
      if (parent && crossesServices(parent, node) && Math.max(span.timeUs, parent.span.timeUs) >= this.fromUs) {
        this.addAnsweredCall(parent, node)
      }
      if (span.timeUs < this.fromUs) continue
      const isRoot = span.parentSpanId === ''
      if (callsOut(node)) this.addUnansweredCall(span)
      if (isRoot || !(callsOut(node) || answerTo(node))) this.addOperation(node, hasLogs)
    }
  }

  private nameOf(span: SpanRecord): string {
    return entry(this.names, span.operation, () => operationTemplate(span.operation))
  }

  private call(caller: Resource, callee: string, calleeInstance: string): CallRow {
    const key = keyOf(caller.service, caller.instance, callee, calleeInstance)
    return entry(this.calls, key, () => emptyCall(caller, callee, calleeInstance))
  }

  private addAnsweredCall(caller: SpanNode, callee: SpanNode): void {
    const row = this.call(caller.span.resource, callee.span.resource.service, callee.span.resource.instance)
    const paired = answerTo(caller) === callee
    addTiming(row, paired ? caller.span : callee.span, callee.span.failed || (paired && caller.span.failed))
    if (paired) addDuration(row.wire, selfTimeUs(caller))
    this.addPaths(caller.span.resource.service, callee)
  }

  private addPaths(origin: string, entered: SpanNode): void {
    const via = entered.span.resource.service
    // A set, so that spans which name each other as parents end the walk.
    const inside = new Set([entered])
    for (const node of inside) {
      const callees = node.children.filter((child) => crossesServices(node, child))
      for (const child of node.children) if (!crossesServices(node, child)) inside.add(child)
      const waits = callees.map((child) => ({
        callee: child.span.resource.service,
        span: answerTo(node) ? node.span : child.span,
      }))
      if (callsOut(node)) waits.push({ callee: node.span.peer, span: node.span })
      for (const { callee, span } of waits) {
        addTiming(
          entry(this.paths, keyOf(origin, via, callee), () => ({ origin, via, callee, ...emptyTiming() })),
          span,
          span.failed,
        )
      }
    }
  }

  private addUnansweredCall(span: SpanRecord): void {
    const row = this.call(span.resource, span.peer, '')
    addTiming(row, span, span.failed)
    row.unanswered++
  }

  private addOperation(node: SpanNode, traceHasLogs: boolean): void {
    const { span } = node
    const { service, instance } = span.resource
    const operation = this.nameOf(span)
    const root = span.parentSpanId === ''
    const row = entry(this.operations, keyOf(service, instance, operation, root), () => {
      return { service, instance, operation, root, ...emptyTiming(), self: emptySketch() }
    })
    addTiming(row, span, span.failed)
    addDuration(row.self, callsOut(node) ? 0 : selfTimeUs(node))
    this.addSequence(
      span,
      'calls',
      node.children.map((child) => this.stepName(node, child)),
    )
    // A trace with no lines at all says that logs were not collected, not that the service fell silent.
    if (!traceHasLogs) return
    this.addSequence(
      span,
      'logs',
      node.logs.map((log) => log.template),
    )
  }

  private stepName(parent: SpanNode, child: SpanNode): string {
    const { span } = answerTo(child) ?? child
    const name = this.nameOf(span)
    return span.resource.service === parent.span.resource.service ? name : `${span.resource.service} ${name}`
  }

  private addSequence(span: SpanRecord, of: SequenceRow['of'], steps: string[]): void {
    const { service } = span.resource
    const operation = this.nameOf(span)
    // Each pair counts once in a span, so that the length of a loop does not pass for a change of path.
    const counted: SequenceRow[] = []
    for (let index = 0; index <= steps.length; index++) {
      const [after, next] = [steps[index - 1] ?? '', steps[index] ?? '']
      if (after && after === next) continue
      const row = entry(this.sequences, keyOf(service, operation, of, after, next), () => {
        return { service, operation, of, after, next, count: 0, traceId: '' }
      })
      if (counted.includes(row)) continue
      counted.push(row)
      row.count++
      row.traceId = eitherExample(row.traceId, span.traceId)
    }
  }
}

export function traceRows(
  traces: readonly TraceTree[],
  fromUs: number,
): Pick<SummaryRows, 'operations' | 'calls' | 'paths' | 'sequences'> {
  const folder = new TraceFolder(fromUs)
  for (const trace of traces) folder.fold(trace)
  return {
    operations: [...folder.operations.values()],
    calls: [...folder.calls.values()],
    paths: [...folder.paths.values()],
    sequences: [...folder.sequences.values()],
  }
}
