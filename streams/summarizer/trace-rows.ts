import { Branch, entry } from '../../analysis/collections.js'
import { eitherExample, keyOf, mergeFailures } from '../../analysis/summaries/merge.js'
import { addDuration } from '../../analysis/summaries/sketch.js'
import type { CallRow, OperationRow, SequenceRow, SummaryRows } from '../../schemas/summary.js'
import { NO_DETAIL, type SpanSite } from '../../schemas/telemetry.js'
import { operationTemplate } from './templates.js'
import {
  addFailure,
  addSpan,
  emptyCall,
  emptyOperation,
  type Outcome,
  outcomeOf,
  outcomeOfCall,
  type Timing,
} from './timing.js'
import type { SpanNode, TraceTree } from './trace-tree.js'

type TraceRows = Pick<SummaryRows, 'operations' | 'calls' | 'sequences'>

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

/** Whether the span calls something that reported no span of its own. */
const callsOut = ({ site, children }: SpanNode): boolean =>
  children.length === 0 && site.peer !== '' && site.peer !== site.resource.service

/** The callee's span, if this span does nothing but wait for it. */
function answerTo(node: SpanNode): SpanNode | undefined {
  const only = node.children.length === 1 ? node.children[0] : undefined
  const isCaller = node.site.kind === 'client' || (node.site.kind === 'unknown' && !node.isRoot)
  return only && isCaller && !only.sameService(node) ? only : undefined
}

const queueOf = ({ detail }: SpanSite): string => operationTemplate(detail?.queue ?? '')

const isFromLog = ({ detail }: SpanSite): boolean => detail?.fromLog ?? false

function kept<Row>(rows: Row[], row: Row): Row {
  rows.push(row)
  return row
}

/** Folds an environment's spans that end at or after `fromUs`. Others serve only as their parents and children. */
class TraceFolder {
  readonly rows: TraceRows = { operations: [], calls: [], sequences: [] }
  private readonly operationsBySite = new Map<SpanSite, Operation>()
  private readonly operations = new Map<string, Operation>()
  private readonly calls = new Branch<CallRow>()
  private readonly sequences: Steps = new Branch()
  private traceId = ''

  constructor(
    private readonly environment: string,
    private readonly fromUs: number,
  ) {}

  fold({ traceId, nodes, hasLogs }: TraceTree): void {
    // A request from an access log has no trace that anybody could open.
    this.traceId = nodes[0] && isFromLog(nodes[0].site) ? '' : traceId
    for (const node of nodes) {
      const { parent } = node
      // A call counts in the window of whichever side ends last.
      if (
        parent &&
        this.owns(parent) &&
        !parent.sameService(node) &&
        Math.max(node.endUs, parent.endUs) >= this.fromUs
      ) {
        this.addAnsweredCall(parent, node)
      }
      if (node.endUs < this.fromUs || node.site.linked || !this.owns(node)) continue
      const isUnanswered = callsOut(node)
      if (isUnanswered) this.addUnansweredCall(node)
      const onlyWaits = node.site.kind !== 'producer' && (isUnanswered || answerTo(node))
      if (node.isRoot || !onlyWaits) this.addOperation(node, hasLogs)
    }
  }

  private owns({ site }: SpanNode): boolean {
    return site.resource.environment === this.environment
  }

  private operationOf(site: SpanSite): Operation {
    return this.operationsBySite.get(site) ?? this.meet(site)
  }

  private meet(site: SpanSite): Operation {
    const { service, namespace, cluster, instance } = site.resource
    const name = operationTemplate(site.operation)
    const steps = this.sequences.at(keyOf(service, namespace, cluster, name))
    const key = keyOf(service, namespace, cluster, instance, name, site.kind, queueOf(site), isFromLog(site))
    const operation = entry(this.operations, key, () => {
      const [calls, logs] = [steps.at('calls'), steps.at('logs')]
      return { name, fullName: `${service} ${name}`, root: undefined, inner: undefined, calls, logs }
    })
    this.operationsBySite.set(site, operation)
    return operation
  }

  /** Gives how its duration compares with the slowest so far. */
  private addTiming(timing: Timing, { durationUs, site }: SpanNode, outcome: Outcome | undefined): number {
    const weight = site.detail?.weight ?? 1
    if (outcome) addFailure(timing, outcome, weight, this.traceId)
    return addSpan(timing, durationUs, weight, this.traceId)
  }

  private addCall(row: CallRow, timed: SpanNode, outcome: Outcome | undefined): void {
    const lead = this.addTiming(row, timed, outcome)
    const statement = timed.site.detail?.statement ?? ''
    if (lead > 0 || (lead === 0 && statement > row.statement)) row.statement = statement
  }

  private callFrom(site: SpanSite, callee: string): CallRow {
    const { address, system } = site.detail ?? NO_DETAIL
    const row = emptyCall(site.resource, callee)
    row.address = address
    row.system = system
    row.operation = system && this.operationOf(site).name
    if (isFromLog(site)) row.fromLog = true
    return row
  }

  private addAnsweredCall(caller: SpanNode, callee: SpanNode): void {
    const { resource } = callee.site
    const { isAsync } = callee
    const branch = this.calls.at(caller.site).at(resource).at(isAsync)
    if (!branch.value) {
      // What a producer dialled is the broker, and no name for the consumer.
      const row = isAsync
        ? emptyCall(caller.site.resource, resource.service)
        : this.callFrom(caller.site, resource.service)
      row.calleeInstance = resource.instance
      row.calleeNamespace = resource.namespace
      row.async = isAsync
      branch.value = kept(this.rows.calls, row)
    }
    if (answerTo(caller) === callee) {
      this.addCall(branch.value, caller, outcomeOfCall(caller.site, callee.site))
      addDuration(branch.value.wire, caller.selfUs)
    } else this.addCall(branch.value, callee, outcomeOf(callee.site))
  }

  private addUnansweredCall(node: SpanNode): void {
    const branch = this.calls.at(node.site)
    branch.value ??= kept(this.rows.calls, this.callFrom(node.site, node.site.peer))
    this.addCall(branch.value, node, outcomeOf(node.site))
    branch.value.unanswered++
  }

  private addOperation(node: SpanNode, traceHasLogs: boolean): void {
    const operation = this.operationOf(node.site)
    const row = (node.isRoot ? operation.root : operation.inner) ?? this.beginRow(operation, node)
    this.addTiming(row, node, outcomeOf(node.site))
    addDuration(row.self, callsOut(node) ? 0 : node.selfUs)
    if (isFromLog(node.site)) return
    let after = ''
    for (const child of node.children) after = this.addStep(node, operation, 'calls', after, this.stepName(node, child))
    this.addStep(node, operation, 'calls', after, '')
    // A trace with no lines at all says that logs were not collected, not that the service fell silent.
    if (!traceHasLogs) return
    after = ''
    for (const { template } of node.logs) after = this.addStep(node, operation, 'logs', after, template)
    this.addStep(node, operation, 'logs', after, '')
  }

  private beginRow(operation: Operation, { site, isRoot }: SpanNode): OperationRow {
    const row = emptyOperation(site, operation.name, isRoot, queueOf(site))
    if (isFromLog(site)) row.fromLog = true
    operation[isRoot ? 'root' : 'inner'] = row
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
      const { service, namespace, cluster } = node.site.resource
      const row = { service, namespace, cluster, operation: operation.name, of, after, next, count: 0, traceId: '' }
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
export function traceRows(traces: Iterable<TraceTree>, environment: string, fromUs: number): TraceRows {
  const folder = new TraceFolder(environment, fromUs)
  for (const trace of traces) folder.fold(trace)
  const { rows } = folder
  for (const row of [...rows.operations, ...rows.calls])
    if (row.failures.length > 1) row.failures = mergeFailures(row.failures)
  return rows
}
