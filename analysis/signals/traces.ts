import type { CallRow, Failure, OperationRow, Sketch } from '../../schemas/summary.js'
import { isRejection } from '../catalogue/outcomes.js'
import { best, groupBy, groupByParts, sumOf } from '../collections.js'
import type { Directory } from '../entities/directory.js'
import { keyOf } from '../summaries/merge.js'
import { countOf, mergeSketches, quantileUs } from '../summaries/sketch.js'
import type { Role } from './roles.js'
import { addSequences } from './sequences.js'
import { type Measurement, type PodValue, presenceKey, type Sheet, type SignalFields } from './sheet.js'
import { tailRank } from './tail.js'

type Timed = OperationRow | CallRow
type Subject = Omit<SignalFields, 'role' | 'scale' | 'unit'>

const MIN_NOT_FOUND = 4
const PROBE = /health|\/(ready|live|ping|metrics)/i
/** Instrumentation gives these names to the wait for a connection from the caller's own pool. */
const CHECKOUT = /^(connect|(pg-)?pool[. ](connect|acquire)|.*getConnection|sql\.connector\.connect)\b/i

export const isProbe = (operation: string): boolean => PROBE.test(operation)
const spansIn = (rows: readonly Timed[]): number => sumOf(rows, (row) => countOf(row.duration))

/** To nine binary digits, which is far finer than a sketch is, and takes half the room in the store. */
function quantileMs(sketch: Sketch, share: number): number {
  const ms = quantileUs(sketch, share) / 1000
  // Veltkamp's split: the product's rounding drops the other 44 digits.
  const scaled = ms * (2 ** 44 + 1)
  return scaled - (scaled - ms)
}

/** The spans of one operation or call, from all its pods. */
class Spans<Row extends Timed> {
  private readonly byPod: [string, Row[]][]
  private readonly count: number
  private readonly variant: string

  constructor(
    private readonly sheet: Sheet,
    private readonly subject: Subject,
    private readonly rows: readonly Row[],
    podOf: (row: Row) => string,
  ) {
    const byPod = groupBy(rows, podOf)
    this.byPod = byPod.size > 1 ? [...byPod] : []
    this.count = spansIn(rows)
    this.variant = keyOf(subject.root ?? '', subject.operation ?? '')
  }

  /** Written out, since spreading the subject takes several times as long. */
  private fields(role: Role, tail?: true, whole?: string): SignalFields {
    const { modality, entity, caller, name, root, fromLog, system, operation } = this.subject
    const [scale, unit] = whole ? (['share', 'share'] as const) : (['amount', 'ms'] as const)
    return { modality, entity, caller, name, root, fromLog, system, operation, role, scale, unit, tail, whole }
  }

  /** The median, and with `withTail` the slowest few percent too. */
  addTime(role: Role, sketchOf: (row: Row) => Sketch, withTail: boolean): void {
    const slowest = best(this.rows, (row) => row.slowestUs)
    const sample = (slowest && 'statement' in slowest && slowest.statement) || undefined
    const merged = (rows: readonly Row[]): Sketch =>
      rows.length === 1 ? sketchOf(rows[0] as Row) : mergeSketches(rows.map(sketchOf))
    const all = merged(this.rows)
    const at = (share: (count: number) => number): Measurement => {
      const pods: PodValue[] = []
      for (const [instance, rows] of this.byPod) {
        const sketch = merged(rows)
        const count = countOf(sketch)
        const value = quantileMs(sketch, share(count))
        if (Number.isFinite(value)) pods.push({ instance, value, count })
      }
      const count = countOf(all)
      return { value: quantileMs(all, share(count)), count, pods, traceId: slowest?.slowTraceId, sample }
    }
    if (withTail && !Number.isNaN(tailRank(this.count))) {
      const tail = at((count) => 1 - (tailRank(count) - 0.5) / count)
      this.sheet.add(this.fields(role, true), tail, keyOf(this.variant, 'tail'))
    }
    const median = at(() => 0.5)
    // What callers wait is pooled. Where the time goes is asked of the worst pod, since one pod may be the whole fault.
    const worst = role === 'duration' || role === 'pool' ? undefined : best(median.pods ?? [], ({ value }) => value)
    if (worst) [median.value, median.count] = [worst.value, worst.count]
    this.sheet.add(this.fields(role), median, this.variant)
  }

  /** The share of spans that `counted` counts, each standing for as many as sampling dropped. */
  addShare(role: Role, whole: string, counted: (row: Row) => number, isExample: (failure: Failure) => boolean): void {
    if (!this.rows.some((row) => counted(row) > 0)) return
    const shareIn = (rows: readonly Row[]): Pick<Measurement, 'value' | 'count'> => ({
      value: Math.min(1, sumOf(rows, counted) / sumOf(rows, (row) => row.weight)),
      count: spansIn(rows),
    })
    const pods = this.byPod
      .map(([instance, rows]) => ({ instance, ...shareIn(rows) }))
      .filter(({ value }) => Number.isFinite(value))
    const alike = groupBy(
      this.rows.flatMap((row) => row.failures.filter(isExample)),
      ({ status, template }) => keyOf(status, template),
    )
    const [commonest] = best(alike.values(), (same) => sumOf(same, ({ count }) => count)) ?? []
    const status = commonest?.status ? `HTTP ${commonest.status}` : ''
    const sample =
      (role === 'rejected' ? [status, commonest?.sample].filter(Boolean).join(': ') : commonest?.sample || status) ||
      undefined
    const traceId = commonest?.traceId || best(this.rows, (row) => row.errors)?.failedTraceId || undefined
    this.sheet.add(this.fields(role, undefined, whole), { ...shareIn(this.rows), pods, sample, traceId }, this.variant)
  }

  /** Gives the key of the spans' count, which these shares are of. */
  addFailures(): string {
    const { modality, entity, name } = this.subject
    const whole = this.sheet.addWhole(modality, entity, keyOf(name, this.variant), this.count)
    this.addShare('errors', whole, (row) => row.errorWeight, isError)
    if (this.rows.every(({ failures }) => failures.length === 0)) return whole
    // Some requests are always for what does not exist. When all are, the route has gone.
    const notFound = sumOf(
      this.rows.flatMap((row) => row.failures),
      ({ status, count }) => (status === 404 ? count : 0),
    )
    const isGone = notFound >= Math.max(MIN_NOT_FOUND, 0.9 * this.count)
    const isRefusal = ({ status }: Failure): boolean => isRejection(status) || (isGone && status === 404)
    const rejected = (row: Row): number =>
      (sumOf(row.failures, (failure) => (isRefusal(failure) ? failure.count : 0)) * row.weight) / countOf(row.duration)
    this.addShare('rejected', whole, rejected, isRefusal)
    return whole
  }
}

const isError = ({ status }: Failure): boolean => status < 400 || status >= 500
const isEntry = ({ root, kind }: OperationRow): boolean => root || kind === 'server' || kind === 'consumer'

function addOperations(sheet: Sheet, entity: string, rows: readonly OperationRow[]): void {
  for (const same of groupByParts(rows, (all, row) => all.at(row.root).at(row.operation))) {
    const [first] = same as [OperationRow]
    const subject: Subject = {
      modality: 'trace',
      entity,
      name: first.operation,
      root: first.root || undefined,
      fromLog: first.fromLog,
    }
    const spans = new Spans(sheet, subject, same, (row) => row.instance)
    spans.addTime('self-time', (row) => row.self, true)
    spans.addFailures()
    if (isEntry(first)) spans.addTime('duration', (row) => row.duration, first.root)
  }
  const requests = sumOf(rows, (row) => (isEntry(row) && !isProbe(row.operation) ? row.weight : 0))
  sheet.add(
    {
      modality: 'trace',
      entity,
      role: 'call-rate',
      name: 'requests',
      scale: 'amount',
      unit: '/s',
      harmful: 'both',
      whole: presenceKey('trace'),
    },
    { value: requests / sheet.seconds, count: 0 },
  )
}

function addCall(sheet: Sheet, caller: string, callee: string, rows: readonly CallRow[], lostShare: number): void {
  const [{ system, operation }] = rows as [CallRow]
  const subject: Subject = {
    modality: 'trace',
    entity: callee,
    caller,
    name: `${caller} → ${callee}`,
    system: system || undefined,
    operation: operation || undefined,
  }
  const isAnswered = rows.some((row) => row.unanswered < countOf(row.duration))
  // Only the caller's pods are known of a call to a database or an outside API.
  const spans = new Spans(sheet, subject, rows, (row) => (isAnswered ? row.calleeInstance : row.instance))
  spans.addTime(system && CHECKOUT.test(operation) ? 'pool' : 'duration', (row) => row.duration, true)
  const whole = spans.addFailures()
  if (isAnswered) spans.addTime('wire-time', (row) => row.wire, false)
  if (system) return
  const perSpan = (row: CallRow): number => row.weight / countOf(row.duration)
  const replied = (row: CallRow): number => sumOf(row.failures, ({ status, count }) => (status === 500 ? count : 0))
  const unanswered = (row: CallRow): number => Math.max(0, Math.min(row.errors - replied(row), row.unanswered))
  spans.addShare('no-answer', whole, (row) => unanswered(row) * perSpan(row), isError)
  // A call that succeeds with no span from its callee shows that the callee's telemetry is being lost.
  spans.addShare(
    'missing-telemetry',
    whole,
    (row) => unlinkedSuccesses(row) * lostShare,
    () => false,
  )
}

const unlinkedSuccesses = (row: CallRow): number =>
  row.unanswered > row.errors ? ((row.unanswered - row.errors) * row.weight) / countOf(row.duration) : 0

/**
 * Of the successful calls that met no span of their callee, the share whose span was lost. The others have one that was
 * not linked, as when either side's clock is wrong.
 */
function lostShareOf(calls: readonly CallRow[], operations: readonly OperationRow[] = []): number {
  const unlinked = sumOf(calls, unlinkedSuccesses)
  if (unlinked === 0) return 0
  const linked = sumOf(calls, (row) => row.weight * (1 - row.unanswered / countOf(row.duration)))
  const served = sumOf(operations, (row) => (row.kind === 'server' && !row.root ? row.weight : 0))
  return 1 - Math.min(1, Math.max(0, served - linked) / unlinked)
}

function addDependency(sheet: Sheet, caller: string, entity: string, name: 'call' | 'queue'): void {
  sheet.add(
    { modality: 'event', entity, caller, role: 'dependency', name, scale: 'amount', unit: '' },
    { value: 1, count: 0 },
  )
}

/** For each consumer, what it took for each message that was sent its way. */
function addQueues(sheet: Sheet, operations: ReadonlyMap<string, OperationRow[]>, links: readonly Link[]): void {
  const ofKind = (kind: string): { entity: string; row: OperationRow }[] =>
    [...operations].flatMap(([entity, rows]) => rows.filter((row) => row.kind === kind).map((row) => ({ entity, row })))
  const [producers, consumers] = [ofKind('producer'), ofKind('consumer')]
  for (const [queue, sent] of groupBy(producers, ({ entity, row }) => row.queue || entity)) {
    const count = sumOf(sent, ({ row }) => countOf(row.duration) - row.errors)
    if (count <= 0) continue
    const whole = sheet.addWhole('trace', '', queue, count)
    const linked = links
      .filter(({ caller, row }) => row.async && caller === queue)
      .map(({ callee: entity, row }) => ({ entity, row }))
    const taken = [...consumers.filter(({ row }) => row.queue === queue), ...linked]
    for (const [entity, own] of groupBy(taken, (each) => each.entity)) {
      const value = Math.min(1, sumOf(own, ({ row }) => countOf(row.duration)) / count)
      sheet.add(
        {
          modality: 'trace',
          entity,
          role: 'consumption',
          name: queue,
          scale: 'share',
          unit: 'share',
          harmful: 'down',
          whole,
        },
        { value, count },
      )
      for (const { entity: producer } of sent) if (producer !== entity) addDependency(sheet, producer, entity, 'queue')
    }
  }
}

interface Link {
  caller: string
  callee: string
  row: CallRow
}

/** Whether two calls are between the same services, whatever their pods and operations. */
const haveSameEnds = (a: CallRow, b: CallRow): boolean =>
  a.callee === b.callee &&
  a.service === b.service &&
  a.namespace === b.namespace &&
  a.cluster === b.cluster &&
  a.calleeNamespace === b.calleeNamespace &&
  a.system === b.system &&
  a.unanswered > 0 === b.unanswered > 0

function linksIn(calls: readonly CallRow[], directory: Directory): Link[] {
  const resolve = (row: CallRow): Link => {
    const caller = directory.workload(row)
    const callee = row.unanswered
      ? directory.dialled(row.callee, row, row.system)
      : directory.workload({ service: row.callee, namespace: row.calleeNamespace, cluster: row.cluster })
    return { caller, callee, row }
  }
  let last: Link | undefined
  return calls
    .map((row) => {
      last = last && haveSameEnds(last.row, row) ? { caller: last.caller, callee: last.callee, row } : resolve(row)
      return last
    })
    .filter(({ caller, callee }) => caller !== callee)
}

export function addTraces(sheet: Sheet): void {
  const { window, directory } = sheet
  // A root span that only calls out is a poll or housekeeping, and its call's signals say all that there is to say.
  const served = window.operations.filter((row) => !(row.root && row.kind === 'client'))
  const operations = groupBy(served, (row) => directory.workload(row))
  for (const [entity, rows] of operations) addOperations(sheet, entity, rows)

  const links = linksIn(window.calls, directory)
  const timed = links.filter(({ row }) => !row.async && countOf(row.duration) > 0)
  const lostShares = new Map<string, number>()
  for (const [callee, own] of groupBy(timed, (link) => link.callee)) {
    const calls = own.map(({ row }) => row)
    lostShares.set(callee, lostShareOf(calls, operations.get(callee)))
  }
  const byCall = groupByParts(links, (all, { caller, callee, row }) =>
    all.at(caller).at(callee).at(row.async).at(row.operation),
  )
  for (const same of byCall) {
    const [{ caller, callee, row }] = same as [Link]
    const rows = same.map((link) => link.row).filter((each) => countOf(each.duration) > 0)
    if (row.async || rows.length === 0) addDependency(sheet, caller, callee, row.async ? 'queue' : 'call')
    else addCall(sheet, caller, callee, rows, lostShares.get(callee) ?? 1)
  }
  addQueues(sheet, operations, links)
  addSequences(sheet)
}
