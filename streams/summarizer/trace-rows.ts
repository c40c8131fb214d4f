import { Branch, entry } from '../../analysis/collections.js'
import { emptyCall, emptyOperation } from '../../analysis/summaries/empty-rows.js'
import { compareCopies, mergeFailures, mergeRows } from '../../analysis/summaries/merge.js'
import { addDuration } from '../../analysis/summaries/sketch.js'
import type { CallRow, OperationRow, SummaryRows } from '../../schemas/summary.js'
import { NO_DETAIL, type Resource, type SpanSite } from '../../schemas/telemetry.js'
import { namingOf } from './naming.js'
import { Sequences } from './sequence-rows.js'
import { type Batch, type Call, isFromLog, type Served, TimedSpans } from './timed-spans.js'
import { addFailure, addSpan, type Outcome, outcomeOf, outcomeOfCall, type Timing } from './timing.js'
import type { TraceTree } from './trace-tree.js'

type TraceRows = Pick<SummaryRows, 'operations' | 'calls' | 'sequences'>

/** Gives how its duration compares with the slowest so far. */
function addTiming(row: Timing, { durationUs, traceId }: Served | Call, timed: SpanSite, outcome?: Outcome): number {
  const weight = timed.detail?.weight ?? 1
  if (outcome) addFailure(row, outcome, weight, traceId)
  return addSpan(row, durationUs, weight, traceId)
}

function withMergedFailures<Row extends Timing>(rows: Row[]): Row[] {
  for (const row of rows) if (row.failures.length > 1) row.failures = mergeFailures(row.failures)
  return rows
}

function newCallRow(sender: Resource, { site, callee, isAsync }: Call): CallRow {
  const row = emptyCall(sender, callee?.service ?? site.peer)
  row.calleeInstance = callee?.instance ?? ''
  row.calleeNamespace = callee?.namespace ?? ''
  row.async = isAsync
  // What a producer dialled is the broker, and no name for the consumer.
  if (isAsync) return row
  const { address, system } = site.detail ?? NO_DETAIL
  row.address = address
  row.system = system
  row.operation = system && namingOf(site).name
  if (isFromLog(site)) row.fromLog = true
  return row
}

/** The rows of one sender. */
class SenderRows {
  private readonly operations: OperationRow[] = []
  private readonly calls: CallRow[] = []
  private readonly operationsByKey = new Branch<OperationRow>()
  private readonly callsByKey = new Branch<CallRow>()

  constructor(private readonly sender: Resource) {}

  add({ served, calls }: Batch): void {
    for (const span of served) this.addServed(span)
    for (const call of calls) this.addCall(call)
  }

  appendTo({ operations, calls }: Pick<TraceRows, 'operations' | 'calls'>): void {
    for (const row of mergeRows('operations', withMergedFailures(this.operations))) operations.push(row)
    for (const row of mergeRows('calls', withMergedFailures(this.calls))) calls.push(row)
  }

  private addServed(span: Served): void {
    const { site, isRoot } = span
    const { name, queue, operationKey } = namingOf(site)
    const branch = this.operationsByKey.at(isRoot).at(operationKey)
    if (!branch.value) {
      branch.value = emptyOperation(this.sender, site.kind, name, isRoot, queue)
      if (isFromLog(site)) branch.value.fromLog = true
      this.operations.push(branch.value)
    }
    addTiming(branch.value, span, site, outcomeOf(site))
    addDuration(branch.value.self, span.selfUs)
  }

  private addCall(call: Call): void {
    const { site, callee, answer, wireUs } = call
    const branch = this.callsByKey.at(call.isAsync || namingOf(site).callKey).at(callee)
    if (!branch.value) {
      branch.value = newCallRow(this.sender, call)
      this.calls.push(branch.value)
    }
    const row = branch.value
    const onlyWaits = answer !== undefined && wireUs >= 0
    const timed = onlyWaits ? site : (answer ?? site)
    const lead = addTiming(row, call, timed, onlyWaits ? outcomeOfCall(site, answer) : outcomeOf(timed))
    const statement = timed.detail?.statement ?? ''
    if (lead > 0 || (lead === 0 && statement > row.statement)) row.statement = statement
    if (onlyWaits) addDuration(row.wire, wireUs)
    if (!answer) row.unanswered++
  }
}

/** Rows with one key are merged unless their senders differ, as in version. */
export function traceRows(traces: Iterable<TraceTree>, environment: string, fromUs: number): TraceRows {
  const [senders, sequences] = [new Map<Resource, SenderRows>(), new Sequences()]
  function fold(sender: Resource, batch: Batch): SenderRows {
    const own = entry(senders, sender, () => new SenderRows(sender))
    own.add(batch)
    sequences.add(sender, batch.served)
    return own
  }
  const spans = new TimedSpans(environment, fromUs, fold)
  for (const trace of traces) spans.add(trace)
  const rows: Pick<TraceRows, 'operations' | 'calls'> = { operations: [], calls: [] }
  for (const [sender, batch] of [...spans.rest].sort(([a], [b]) => compareCopies(a, b))) {
    fold(sender, batch).appendTo(rows)
    senders.delete(sender)
  }
  return { ...rows, sequences: sequences.rows() }
}
