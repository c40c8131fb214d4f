import type { CallRow, Failure, LateSender, OperationRow, SummaryRows, WindowSummary } from '../../schemas/summary.js'
import { groupBy, sumOf } from '../collections.js'
import { type Copy, emptyCall, emptyOperation } from './empty-rows.js'
import { chooseTraces } from './example-traces.js'
import { mergeSketches } from './sketch.js'
import { mergeSplitSeries } from './split-series.js'

type Table = keyof SummaryRows
type Row<Name extends Table> = SummaryRows[Name][number]

/** Joins parts into a map key. Names from telemetry may hold any printable character, so the separator is not one. */
export const keyOf = (...parts: (string | number | boolean)[]): string => parts.join('\u001f')

export const compareText = (a: string, b: string): number => (a === b ? 0 : a < b ? -1 : 1)

/** Chooses between two examples in a way that does not depend on which came first. */
export const eitherExample = (a: string, b: string): string => (a > b ? a : b)

export const MAX_FAILURES = 8

/**
 * One entry for each status and template. Past the limit, each status keeps its first templates in alphabetical order.
 * Keeping the commonest instead would depend on how the spans were shared among partitions.
 */
export function mergeFailures(failures: readonly Failure[]): Failure[] {
  const merged = [...groupBy(failures, ({ status, template }) => keyOf(status, template)).values()].map((alike) => ({
    ...alike.reduce((a, b) => ((compareText(a.traceId, b.traceId) || compareText(a.sample, b.sample)) > 0 ? a : b)),
    count: sumOf(alike, ({ count }) => count),
  }))
  merged.sort((a, b) => compareText(a.template, b.template))
  const isRefusal = ({ status }: Failure): number => Number(status >= 400 && status < 500)
  return [...groupBy(merged, ({ status }) => status).values()]
    .flatMap((ofStatus) => ofStatus.map((failure, turn) => ({ failure, turn })))
    .sort(
      (a, b) => a.turn - b.turn || isRefusal(a.failure) - isRefusal(b.failure) || a.failure.status - b.failure.status,
    )
    .slice(0, MAX_FAILURES)
    .map(({ failure }) => failure)
}

/** One entry for each sender and reason. */
export function mergeLateSenders(senders: readonly LateSender[]): LateSender[] {
  return [...groupBy(senders, ({ service, namespace, reason }) => keyOf(service, namespace, reason))]
    .sort(([a], [b]) => compareText(a, b))
    .map(([, alike]) => ({
      ...(alike[0] as LateSender),
      records: sumOf(alike, ({ records }) => records),
      offsetMs: Math.max(...alike.map(({ offsetMs }) => offsetMs)),
    }))
}

/** The totals of a window with these senders. */
export function lossesOf(senders: readonly LateSender[]): Pick<WindowSummary, 'lateRecords' | 'droppedRecords'> {
  const total = (wanted: LateSender['reason']): number =>
    sumOf(senders, ({ reason, records }) => (reason === wanted ? records : 0))
  return { lateRecords: total('late'), droppedRecords: total('dropped') }
}

const statementOf = (row: OperationRow | CallRow): string => ('statement' in row ? row.statement : '')

/** Gives the row with the slowest span. */
function mergeTimings<Timed extends OperationRow | CallRow>(into: Timed, a: Timed, b: Timed): Timed {
  const order =
    a.slowestUs - b.slowestUs ||
    compareText(a.slowTraceId, b.slowTraceId) ||
    compareText(statementOf(a), statementOf(b))
  const slower = order > 0 ? a : b
  if (slower.fromLog !== undefined) into.fromLog = slower.fromLog
  into.errors = a.errors + b.errors
  into.failures = b.failures.length > 0 ? mergeFailures([...a.failures, ...b.failures]) : a.failures
  into.weight = a.weight + b.weight
  into.errorWeight = a.errorWeight + b.errorWeight
  into.duration = mergeSketches([a.duration, b.duration])
  into.slowestUs = slower.slowestUs
  into.slowTraceId = slower.slowTraceId
  into.failedTraceId = eitherExample(a.failedTraceId, b.failedTraceId)
  return slower
}

const compareFlags = (a = false, b = false): number => Number(a) - Number(b)

export const compareCopies = (a: Copy, b: Copy): number =>
  compareText(a.service, b.service) ||
  compareText(a.instance, b.instance) ||
  compareText(a.namespace, b.namespace) ||
  compareText(a.cluster, b.cluster)

interface Rules<Kind> {
  /** 0 for rows that are to be merged. Comparing field by field is several times quicker than building keys. */
  compare(a: Kind, b: Kind): number
  merge(a: Kind, b: Kind): Kind
}

const TABLES: { [Name in Table]: Rules<Row<Name>> } = {
  placements: {
    compare: (a, b) =>
      compareCopies(a, b) ||
      compareText(a.node, b.node) ||
      compareText(a.version, b.version) ||
      compareText(a.team, b.team),
    merge: (a, b) => (a.joined ? b : a),
  },
  metrics: {
    compare: (a, b) =>
      compareCopies(a, b) ||
      compareText(a.node, b.node) ||
      compareText(a.name, b.name) ||
      compareText(a.unit, b.unit) ||
      compareText(a.labels, b.labels) ||
      compareText(a.kind, b.kind) ||
      compareFlags(a.histogram, b.histogram),
    merge: mergeSplitSeries,
  },
  operations: {
    compare: (a, b) =>
      compareCopies(a, b) ||
      compareText(a.operation, b.operation) ||
      compareFlags(a.root, b.root) ||
      compareText(a.kind, b.kind) ||
      compareText(a.queue, b.queue) ||
      compareFlags(a.fromLog, b.fromLog),
    merge(a, b) {
      const row = emptyOperation(a, a.kind, a.operation, a.root, a.queue)
      mergeTimings(row, a, b)
      row.self = mergeSketches([a.self, b.self])
      return row
    },
  },
  calls: {
    compare: (a, b) =>
      compareCopies(a, b) ||
      compareText(a.callee, b.callee) ||
      compareText(a.calleeInstance, b.calleeInstance) ||
      compareText(a.calleeNamespace, b.calleeNamespace) ||
      compareText(a.address, b.address) ||
      compareText(a.system, b.system) ||
      compareText(a.operation, b.operation) ||
      compareFlags(a.async, b.async) ||
      compareFlags(a.fromLog, b.fromLog),
    merge(a, b) {
      const row = emptyCall(a, a.callee)
      row.calleeInstance = a.calleeInstance
      row.calleeNamespace = a.calleeNamespace
      row.address = a.address
      row.system = a.system
      row.operation = a.operation
      row.async = a.async
      row.statement = mergeTimings(row, a, b).statement
      row.unanswered = a.unanswered + b.unanswered
      row.wire = mergeSketches([a.wire, b.wire])
      return row
    },
  },
  logs: {
    compare: (a, b) =>
      compareCopies(a, b) ||
      compareText(a.node, b.node) ||
      compareText(a.template, b.template) ||
      a.severity - b.severity,
    merge(a, b) {
      const { service, namespace, cluster, instance, node, template, severity } = a
      const { firstUs, sample, traceId } = compareLines(a, b) < 0 ? a : b
      const count = a.count + b.count
      return { service, namespace, cluster, instance, node, template, severity, count, firstUs, sample, traceId }
    },
  },
  sequences: {
    compare: (a, b) =>
      compareText(a.service, b.service) ||
      compareText(a.namespace, b.namespace) ||
      compareText(a.cluster, b.cluster) ||
      compareText(a.operation, b.operation) ||
      compareText(a.of, b.of) ||
      compareText(a.after, b.after) ||
      compareText(a.next, b.next),
    merge: (a, b) => ({ ...a, count: a.count + b.count, traceId: eitherExample(a.traceId, b.traceId) }),
  },
  events: {
    compare: (a, b) =>
      a.timeUs - b.timeUs ||
      compareCopies(a, b) ||
      compareText(a.node, b.node) ||
      compareText(a.kind, b.kind) ||
      compareText(a.text, b.text),
    merge: (a) => a,
  },
}

export const TABLE_NAMES = Object.keys(TABLES) as Table[]

function compareLines(a: Row<'logs'>, b: Row<'logs'>): number {
  return a.firstUs - b.firstUs || compareText(a.sample, b.sample) || compareText(a.traceId, b.traceId)
}

/** The rows in order, with those that are alike merged. Rows that are so already are given back as they are. */
export function mergeRows<Name extends Table>(table: Name, rows: Row<Name>[]): Row<Name>[] {
  const { compare, merge } = TABLES[table]
  let inOrder = 1
  while (inOrder < rows.length && compare(rows[inOrder - 1] as Row<Name>, rows[inOrder] as Row<Name>) < 0) inOrder++
  if (inOrder >= rows.length) return rows
  const merged: Row<Name>[] = []
  let last: Row<Name> | undefined
  for (const row of rows.toSorted(compare)) {
    last = last && compare(last, row) === 0 ? merge(merged.pop() as Row<Name>, row) : row
    merged.push(last)
  }
  return merged
}

export function mapTables(rowsOf: <Name extends Table>(table: Name) => Row<Name>[]): SummaryRows {
  return Object.fromEntries(TABLE_NAMES.map((table) => [table, rowsOf(table)])) as SummaryRows
}

/** Drops the requests read from a service's access log where it also sent spans of its requests, so that each counts once. */
export function countRequestsOnce<Rows extends Pick<SummaryRows, 'operations' | 'calls'>>(rows: Rows): Rows {
  if (![rows.operations, rows.calls].some((table) => table.some(({ fromLog }) => fromLog))) return rows
  const served = rows.operations.filter(({ fromLog, kind }) => !fromLog && (kind === 'server' || kind === 'unknown'))
  const traced = new Set(served.map(({ service }) => service))
  const counts = ({ fromLog, service }: OperationRow | CallRow): boolean => !(fromLog && traced.has(service))
  return { ...rows, operations: rows.operations.filter(counts), calls: rows.calls.filter(counts) }
}

/** Joins the parts of one window. Any order and any grouping give the same result. */
export function mergeSummaries(parts: readonly WindowSummary[]): WindowSummary {
  const [first] = parts
  if (!first) throw new Error('there are no summaries to merge')
  const cluster = parts.find((part) => part.cluster)?.cluster
  const traces = chooseTraces(parts.flatMap((part) => part.traces ?? []))
  return countRequestsOnce({
    environment: first.environment,
    startMs: first.startMs,
    endMs: first.endMs,
    lateRecords: parts.reduce((sum, part) => sum + part.lateRecords, 0),
    droppedRecords: parts.reduce((sum, part) => sum + part.droppedRecords, 0),
    lateSenders: mergeLateSenders(parts.flatMap((part) => part.lateSenders)),
    ...(cluster && { cluster }),
    ...(traces.length > 0 && { traces }),
    ...mapTables(<Name extends Table>(table: Name) =>
      mergeRows(table, ([] as Row<Name>[]).concat(...parts.map((part): Row<Name>[] => part[table]))),
    ),
  })
}

export const rowCount = (rows: SummaryRows): number => sumOf(TABLE_NAMES, (table) => rows[table].length)

/** Parts of at most `maxRows` rows that merge back into the summary. */
export function splitSummary(summary: WindowSummary, maxRows: number): WindowSummary[] {
  const total = rowCount(summary)
  return Array.from({ length: Math.max(1, Math.ceil(total / maxRows)) }, (_, part) => {
    let offset = part * maxRows
    const rows = mapTables(<Name extends Table>(table: Name) => {
      const all: Row<Name>[] = summary[table]
      const share = all.slice(Math.max(0, offset), Math.max(0, offset + maxRows))
      offset -= all.length
      return share
    })
    return {
      ...summary,
      ...(part > 0 && { lateRecords: 0, droppedRecords: 0, lateSenders: [], traces: undefined }),
      ...rows,
    }
  })
}
