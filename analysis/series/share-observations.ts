import type { LogRow, WindowSummary } from '../../schemas/summary.js'
import { entry, groupBy, sumOf } from '../collections.js'
import { keyOf } from '../summaries/merge.js'
import { countOf } from '../summaries/sketch.js'
import { alarmingWords } from './lexicon.js'
import type { Observation, Role, Signal } from './signal.js'

const WARNING_SEVERITY = 13
const ERROR_SEVERITY = 17

function logRole({ severity, template }: LogRow): Role {
  if (severity >= ERROR_SEVERITY) return 'error-log'
  return severity >= WARNING_SEVERITY || alarmingWords(template).length > 0 ? 'warning-log' : 'log-line'
}

/** Signals that are parts of a whole, and the size of each whole in this window. */
export interface Shares {
  observations: Observation[]
  wholes: Map<string, number>
}

/** Of the spans that reached a step, the share that went on to each next one. A change in traffic leaves it alone. */
function addSequences({ sequences, startMs, endMs }: WindowSummary, { observations, wholes }: Shares): void {
  for (const [group, rows] of groupBy(sequences, (row) =>
    keyOf('sequence', row.service, row.operation, row.of, row.after),
  )) {
    const weight = sumOf(rows, (row) => row.count)
    wholes.set(group, weight)
    for (const { service, operation, of, after, next, count, traceId } of rows) {
      const signal: Signal = {
        key: keyOf(group, next),
        modality: of === 'logs' ? 'log' : 'trace',
        role: of === 'logs' ? 'log-sequence' : 'call-sequence',
        scale: 'share',
        owner: service,
        ownerIsNode: false,
        name: operation,
        unit: 'share',
        step: { after, next },
        group,
      }
      observations.push({ signal, reading: { startMs, endMs, value: count / weight, weight, traceId } })
    }
  }
}

/** Each template's share of its service's activity: its lines, or its requests where it writes few lines. */
function addLogLines(window: WindowSummary, { observations, wholes }: Shares): void {
  const { logs, operations, placements, startMs, endMs } = window
  // With no line from anybody, the logs were not collected.
  if (logs.length === 0) return
  const groupOf = (service: string): string => keyOf('log', service)
  const atLeast = (service: string, size: number): void => {
    wholes.set(groupOf(service), Math.max(size, wholes.get(groupOf(service)) ?? 0))
  }
  for (const { service, node } of placements) atLeast(service || node, 1)
  for (const row of operations) atLeast(row.service, countOf(row.duration))
  const nodes = new Set(placements.filter((row) => !row.service).map((row) => row.node))
  for (const [owner, ownLines] of groupBy(logs, (row) => row.service)) {
    atLeast(
      owner,
      sumOf(ownLines, (row) => row.count),
    )
    const group = groupOf(owner)
    const weight = entry(wholes, group, () => 1)
    for (const [key, rows] of groupBy(ownLines, (row) => keyOf(group, nodes.has(owner), row.template, logRole(row)))) {
      const [first] = rows.toSorted((a, b) => a.firstUs - b.firstUs)
      if (!first || !owner) continue
      const role = logRole(first)
      const ownerIsNode = nodes.has(owner)
      observations.push({
        signal: {
          key,
          modality: 'log',
          role,
          scale: 'share',
          owner,
          ownerIsNode,
          name: first.template,
          unit: 'share',
          group,
        },
        reading: {
          startMs,
          endMs,
          value: sumOf(rows, (row) => row.count) / weight,
          weight,
          atMs: Math.floor(first.firstUs / 1000),
          sample: first.sample,
          traceId: first.traceId,
        },
      })
    }
  }
}

/** Whether each service and node sent metrics, in the windows in which anybody did. */
function addReporting({ metrics, startMs, endMs }: WindowSummary, { observations, wholes }: Shares): void {
  if (metrics.length === 0) return
  const group = 'reporting'
  wholes.set(group, 1)
  for (const [owner, [row]] of groupBy(metrics, ({ service, node }) => service || node)) {
    const signal: Signal = {
      key: keyOf(group, owner, !row?.service),
      modality: 'metric',
      role: 'reporting',
      scale: 'share',
      owner,
      ownerIsNode: !row?.service,
      name: 'metrics',
      unit: 'share',
      group,
    }
    if (owner) observations.push({ signal, reading: { startMs, endMs, value: 1, weight: 1 } })
  }
}

export function shareObservations(window: WindowSummary): Shares {
  const shares: Shares = { observations: [], wholes: new Map() }
  addSequences(window, shares)
  addLogLines(window, shares)
  addReporting(window, shares)
  return shares
}
