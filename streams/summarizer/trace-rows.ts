import { Branch, entry } from '../../analysis/collections.js'
import { eitherExample, keyOf } from '../../analysis/summaries/merge.js'
import { addDuration, emptySketch } from '../../analysis/summaries/sketch.js'
import type { CallRow, OperationRow, PathRow, SequenceRow, SummaryRows } from '../../schemas/summary.js'
import type { Resource, SpanSite } from '../../schemas/telemetry.js'
import { operationTemplate } from './templates.js'
import type { SpanNode, TraceTree } from './trace-tree.js'

type TraceRows = Pick<SummaryRows, 'operations' | 'calls' | 'paths' | 'sequences'>
type Timing = Pick<CallRow, 'errors' | 'duration' | 'slowestUs' | 'slowTraceId' | 'failedTraceId'>

/** By the step before and the step after. */
type Steps = Branch<{ row: SequenceRow; countedIn: SpanNode | undefined }>

/** What the spans of one operation on one instance are folded into. */
interface Operation {
  name: string
  /** As a step of another service's sequence. */
  fullName: string
  root: OperationRow | undefined
  inner: OperationRow | undefined
  calls: Steps
  logs: Steps
}

function emptyTiming(): Timing {
  return { errors: 0, duration: emptySketch(), slowestUs: 0, slowTraceId: '', failedTraceId: '' }
}

export function emptyCall(caller: Resource, callee: string, calleeInstance: string): CallRow {
  const { service, instance } = caller
  return { service, instance, callee, calleeInstance, ...emptyTiming(), unanswered: 0, wire: emptySketch() }
}

/** Whether the span calls something that reported no span of its own. */
const callsOut = ({ site, children }: SpanNode): boolean =>
  children.length === 0 && site.peer !== '' && site.peer !== site.resource.service

/** The callee's span, if this span does nothing but wait for it. */
function answerTo(node: SpanNode): SpanNode | undefined {
  const only = node.children.length === 1 ? node.children[0] : undefined
  const isCaller = node.site.kind === 'client' || (node.site.kind === 'unknown' && !node.isRoot)
  return only && isCaller && only.service !== node.service && only.site.kind !== 'consumer' ? only : undefined
}

function kept<Row>(rows: Row[], row: Row): Row {
  rows.push(row)
  return row
}

/** Folds the spans that end at or after `fromUs`. Earlier ones serve only as their parents and children. */
class TraceFolder {
  readonly rows: TraceRows = { operations: [], calls: [], paths: [], sequences: [] }
  private readonly operationsBySite = new Map<SpanSite, Operation>()
  private readonly operations = new Map<string, Operation>()
  private readonly calls = new Branch<CallRow>()
  private readonly paths = new Branch<PathRow>()
  private readonly sequences: Steps = new Branch()
  private traceId = ''

  constructor(private readonly fromUs: number) {}

  fold({ traceId, nodes, hasLogs }: TraceTree): void {
    this.traceId = traceId
    for (const node of nodes) {
      const { parent } = node
      // A call counts in the window of whichever side ends last.
      if (parent && parent.service !== node.service && Math.max(node.endUs, parent.endUs) >= this.fromUs) {
        this.addAnsweredCall(parent, node)
      }
      if (node.endUs < this.fromUs) continue
      const isUnanswered = callsOut(node)
      if (isUnanswered) this.addUnansweredCall(node)
      if (node.isRoot || !(isUnanswered || answerTo(node))) this.addOperation(node, hasLogs)
    }
  }

  private operationOf(site: SpanSite): Operation {
    return this.operationsBySite.get(site) ?? this.meet(site)
  }

  private meet(site: SpanSite): Operation {
    const { service, instance } = site.resource
    const name = operationTemplate(site.operation)
    const steps = this.sequences.at(service).at(name)
    const operation = entry(this.operations, keyOf(service, instance, name), () => {
      const [calls, logs] = [steps.at('calls'), steps.at('logs')]
      return { name, fullName: `${service} ${name}`, root: undefined, inner: undefined, calls, logs }
    })
    this.operationsBySite.set(site, operation)
    return operation
  }

  private addTiming(timing: Timing, { durationUs }: SpanNode, failed: boolean): void {
    const { traceId } = this
    addDuration(timing.duration, durationUs)
    if (durationUs > timing.slowestUs || (durationUs === timing.slowestUs && traceId > timing.slowTraceId)) {
      timing.slowestUs = durationUs
      timing.slowTraceId = traceId
    }
    if (!failed) return
    timing.errors++
    timing.failedTraceId = eitherExample(timing.failedTraceId, traceId)
  }

  private addAnsweredCall(caller: SpanNode, callee: SpanNode): void {
    const { resource } = callee.site
    const branch = this.calls.at(caller.site.resource).at(resource)
    branch.value ??= kept(this.rows.calls, emptyCall(caller.site.resource, resource.service, resource.instance))
    const paired = answerTo(caller) === callee
    this.addTiming(branch.value, paired ? caller : callee, callee.site.failed || (paired && caller.site.failed))
    if (paired) addDuration(branch.value.wire, caller.selfUs)
    this.addPaths(caller.service, callee)
  }

  private addUnansweredCall(node: SpanNode): void {
    const { resource, peer, failed } = node.site
    const branch = this.calls.at(resource).at(peer)
    branch.value ??= kept(this.rows.calls, emptyCall(resource, peer, ''))
    this.addTiming(branch.value, node, failed)
    branch.value.unanswered++
  }

  /** The walk ends even if spans name each other as parents, since it never leaves the service that it entered. */
  private addPaths(origin: string, entered: SpanNode): void {
    const via = entered.service
    const inside = [entered]
    for (let node = inside.pop(); node; node = inside.pop()) {
      for (const child of node.children) {
        if (child.service === via) inside.push(child)
        else this.addPath(origin, via, child.service, answerTo(node) ? node : child)
      }
      if (callsOut(node)) this.addPath(origin, via, node.site.peer, node)
    }
  }

  private addPath(origin: string, via: string, callee: string, wait: SpanNode): void {
    const branch = this.paths.at(origin).at(via).at(callee)
    branch.value ??= kept(this.rows.paths, { origin, via, callee, ...emptyTiming() })
    this.addTiming(branch.value, wait, wait.site.failed)
  }

  private addOperation(node: SpanNode, traceHasLogs: boolean): void {
    const operation = this.operationOf(node.site)
    const row = (node.isRoot ? operation.root : operation.inner) ?? this.beginRow(operation, node)
    this.addTiming(row, node, node.site.failed)
    addDuration(row.self, callsOut(node) ? 0 : node.selfUs)
    let after = ''
    for (const child of node.children) after = this.addStep(node, operation, 'calls', after, this.stepName(node, child))
    this.addStep(node, operation, 'calls', after, '')
    // A trace with no lines at all says that logs were not collected, not that the service fell silent.
    if (!traceHasLogs) return
    after = ''
    for (const { template } of node.logs) after = this.addStep(node, operation, 'logs', after, template)
    this.addStep(node, operation, 'logs', after, '')
  }

  private beginRow(operation: Operation, { site, isRoot: root }: SpanNode): OperationRow {
    const { service, instance } = site.resource
    const row = { service, instance, operation: operation.name, root, ...emptyTiming(), self: emptySketch() }
    operation[root ? 'root' : 'inner'] = row
    return kept(this.rows.operations, row)
  }

  private stepName(parent: SpanNode, child: SpanNode): string {
    const { site, service } = answerTo(child) ?? child
    const { name, fullName } = this.operationOf(site)
    return service === parent.service ? name : fullName
  }

  /** Each pair counts once in a span, so that the length of a loop does not pass for a change of path. Gives `next`. */
  private addStep(node: SpanNode, operation: Operation, of: SequenceRow['of'], after: string, next: string): string {
    if (after && after === next) return next
    const branch = (of === 'calls' ? operation.calls : operation.logs).at(after).at(next)
    if (!branch.value) {
      const row = { service: node.service, operation: operation.name, of, after, next, count: 0, traceId: '' }
      branch.value = { row: kept(this.rows.sequences, row), countedIn: undefined }
    }
    const step = branch.value
    if (step.countedIn === node) return next
    step.countedIn = node
    step.row.count++
    step.row.traceId = eitherExample(step.row.traceId, this.traceId)
    return next
  }
}

/** Several rows may have one key, and are still to be merged. */
export function traceRows(traces: Iterable<TraceTree>, fromUs: number): TraceRows {
  const folder = new TraceFolder(fromUs)
  for (const trace of traces) folder.fold(trace)
  return folder.rows
}
