import { Branch } from '../../analysis/collections.js'
import { emptyCall, emptyOperation } from '../../analysis/summaries/empty-rows.js'
import { compareCopies, mergeFailures, mergeRows } from '../../analysis/summaries/merge.js'
import { addDuration } from '../../analysis/summaries/sketch.js'
import type { CallRow, OperationRow, SummaryRows } from '../../schemas/summary.js'
import { NO_DETAIL, type Resource, type SpanSite } from '../../schemas/telemetry.js'
import { namingOf } from './naming.js'
import { Sequences } from './sequence-rows.js'
import { type Call, isFromLog, type Served, TimedSpans } from './timed-spans.js'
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

function operationRows(sender: Resource, spans: readonly Served[]): OperationRow[] {
  const [inner, roots] = [new Map<string, OperationRow>(), new Map<string, OperationRow>()]
  const rows: OperationRow[] = []
  for (const span of spans) {
    const { site, isRoot } = span
    const { name, queue, operationKey } = namingOf(site)
    const known = isRoot ? roots : inner
    let row = known.get(operationKey)
    if (!row) {
      row = emptyOperation(sender, site.kind, name, isRoot, queue)
      if (isFromLog(site)) row.fromLog = true
      known.set(operationKey, row)
      rows.push(row)
    }
    addTiming(row, span, site, outcomeOf(site))
    addDuration(row.self, span.selfUs)
  }
  return mergeRows('operations', withMergedFailures(rows))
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

function callRows(sender: Resource, calls: readonly Call[]): CallRow[] {
  const known = new Branch<CallRow>()
  const rows: CallRow[] = []
  for (const call of calls) {
    const { site, callee, answer, wireUs } = call
    const branch = known.at(call.isAsync || namingOf(site).callKey).at(callee)
    if (!branch.value) {
      branch.value = newCallRow(sender, call)
      rows.push(branch.value)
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
  return mergeRows('calls', withMergedFailures(rows))
}

/** Rows with one key are merged unless their senders differ, as in version. */
export function traceRows(traces: Iterable<TraceTree>, environment: string, fromUs: number): TraceRows {
  const spans = new TimedSpans(environment, fromUs)
  for (const trace of traces) spans.add(trace)
  const sequences = new Sequences(spans.paths)
  const [operations, calls]: [OperationRow[], CallRow[]] = [[], []]
  for (const [sender, own] of [...spans.bySender].sort(([a], [b]) => compareCopies(a, b))) {
    for (const row of operationRows(sender, own.served)) operations.push(row)
    for (const row of callRows(sender, own.calls)) calls.push(row)
    sequences.add(sender, own.served)
  }
  return { operations, calls, sequences: sequences.rows() }
}
