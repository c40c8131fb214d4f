import { Branch, entry } from '../../analysis/collections.js'
import { compareCopies, keyOf, mergeFailures } from '../../analysis/summaries/merge.js'
import { addDuration } from '../../analysis/summaries/sketch.js'
import type { CallRow, OperationRow, SummaryRows } from '../../schemas/summary.js'
import { NO_DETAIL, type Resource, type SpanSite } from '../../schemas/telemetry.js'
import { Sequences, sequenceRows } from './sequence-rows.js'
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

/** What follows from a site. */
interface Naming {
  name: string
  queue: string
  /** Each is the same for the sites whose spans share rows: as an operation, at a trace's root, and as a call. */
  keys: { inner: string; root: string; call: string }
}

/** What the spans of one instance are folded into. */
interface Instance {
  /** By the key of their naming. */
  operations: Map<string, OperationRow>
  /** By the key of the caller's naming, and then by the callee's resource if it answered. */
  calls: Branch<CallRow>
  callRows: CallRow[]
  /** By operation. The instances of a service share it. */
  sequences: Map<string, Sequences>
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

const isFromLog = ({ detail }: SpanSite): boolean => detail?.fromLog ?? false

const namings = new WeakMap<SpanSite, Naming>()

function namingOf(site: SpanSite): Naming {
  let naming = namings.get(site)
  if (!naming) {
    const [name, queue] = [operationTemplate(site.operation), operationTemplate(site.detail?.queue ?? '')]
    const { address, system } = site.detail ?? NO_DETAIL
    const key = keyOf(name, site.kind, queue, isFromLog(site))
    const call = keyOf(site.peer, address, system, system && name, isFromLog(site))
    naming = { name, queue, keys: { inner: keyOf(key, false), root: keyOf(key, true), call } }
    namings.set(site, naming)
  }
  return naming
}

function kept<Row>(rows: Row[], row: Row): Row {
  rows.push(row)
  return row
}

/** Folds an environment's spans that end at or after `fromUs`. Others serve only as their parents and children. */
class TraceFolder {
  private readonly instances = new Map<Resource, Instance>()
  private readonly services = new Map<string, Instance['sequences']>()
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
        Math.max(node.endUs, parent.endUs) >= this.fromUs &&
        !this.wasCounted(parent, node)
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

  /** By sender, which leaves little for the sort that follows. */
  get rows(): TraceRows {
    const instances = [...this.instances].sort(([a], [b]) => compareCopies(a, b)).map(([, instance]) => instance)
    return {
      operations: instances.flatMap(({ operations }) => [...operations.values()]),
      calls: instances.flatMap(({ callRows }) => callRows),
      sequences: sequenceRows([...this.services.values()].flatMap((operations) => [...operations.values()])),
    }
  }

  /** A call that succeeded ends before its answer only by a wrong clock. An earlier window has it as unanswered. */
  private wasCounted(caller: SpanNode, callee: SpanNode): boolean {
    return caller.endUs < this.fromUs && namesPeer(caller) && !caller.site.failed && answerTo(caller) === callee
  }

  private owns({ resource }: SpanNode): boolean {
    return resource.environment === this.environment
  }

  private instanceOf({ resource }: SpanNode): Instance {
    return this.instances.get(resource) ?? this.meet(resource)
  }

  private meet(resource: Resource): Instance {
    const sequences = entry(
      this.services,
      keyOf(resource.service, resource.namespace, resource.cluster),
      () => new Map(),
    )
    const instance: Instance = { operations: new Map(), calls: new Branch(), callRows: [], sequences }
    this.instances.set(resource, instance)
    return instance
  }

  private sequencesOf(node: SpanNode): Sequences {
    const { name } = namingOf(node.site)
    return entry(this.instanceOf(node).sequences, name, () => new Sequences(node.resource, name))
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

  private callFrom({ site, resource }: SpanNode, callee: string): CallRow {
    const { address, system } = site.detail ?? NO_DETAIL
    const row = emptyCall(resource, callee)
    row.address = address
    row.system = system
    row.operation = system && namingOf(site).name
    if (isFromLog(site)) row.fromLog = true
    return row
  }

  private addAnsweredCall(caller: SpanNode, callee: SpanNode): void {
    const { resource, isAsync } = callee
    const { calls, callRows } = this.instanceOf(caller)
    const branch = calls.at(isAsync || namingOf(caller.site).keys.call).at(resource)
    if (!branch.value) {
      // What a producer dialled is the broker, and no name for the consumer.
      const row = isAsync ? emptyCall(caller.resource, resource.service) : this.callFrom(caller, resource.service)
      row.calleeInstance = resource.instance
      row.calleeNamespace = resource.namespace
      row.async = isAsync
      branch.value = kept(callRows, row)
    }
    if (answerTo(caller) === callee) {
      this.addCall(branch.value, caller, outcomeOfCall(caller.site, callee.site))
      addDuration(branch.value.wire, caller.selfUs)
    } else this.addCall(branch.value, callee, outcomeOf(callee.site))
  }

  private addUnansweredCall(node: SpanNode): void {
    const { calls, callRows } = this.instanceOf(node)
    const branch = calls.at(namingOf(node.site).keys.call)
    branch.value ??= kept(callRows, this.callFrom(node, node.site.peer))
    this.addCall(branch.value, node, outcomeOf(node.site))
    branch.value.unanswered++
  }

  private addOperation(node: SpanNode, traceHasLogs: boolean): void {
    const row = this.operationRow(node)
    this.addTiming(row, node, outcomeOf(node.site))
    addDuration(row.self, callsOut(node) ? 0 : node.selfUs)
    // A request that is refused, or is for what does not exist, stops early by design.
    const status = node.site.detail?.status ?? 0
    if (isFromLog(node.site) || (status >= 400 && status < 500)) return
    const calls = node.children.map((child) => this.stepName(node, child))
    // A trace with no lines at all says that logs were not collected, not that the service fell silent.
    const logs = traceHasLogs ? node.logs.map(({ template }) => template) : undefined
    this.sequencesOf(node).add(this.traceId, calls, logs)
  }

  private operationRow(node: SpanNode): OperationRow {
    const { resource, site, isRoot } = node
    const { name, queue, keys } = namingOf(site)
    const [{ operations }, key] = [this.instanceOf(node), isRoot ? keys.root : keys.inner]
    const known = operations.get(key)
    if (known) return known
    const row = emptyOperation(resource, site.kind, name, isRoot, queue)
    if (isFromLog(site)) row.fromLog = true
    operations.set(key, row)
    return row
  }

  private stepName(parent: SpanNode, child: SpanNode): string {
    const step = answerTo(child) ?? child
    return step.service === parent.service ? namingOf(step.site).name : this.sequencesOf(step).fullName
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
