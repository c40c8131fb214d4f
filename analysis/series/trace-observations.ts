import type { CallRow, OperationRow, Sketch, WindowSummary } from '../../schemas/summary.js'
import { best, groupBy, sumOf } from '../collections.js'
import { keyOf } from '../summaries/merge.js'
import { countOf, mergeSketches, quantileUs } from '../summaries/sketch.js'
import { type Observation, type Role, type Signal, UNCOUNTED } from './signal.js'

type Timed = OperationRow | CallRow
type Subject = Pick<Signal, 'owner' | 'caller' | 'name' | 'userFacing'>

interface Measurement {
  value: number
  weight: number
  traceId: string
}

function timeIn<Row extends Timed>(sketchOf: (row: Row) => Sketch): (rows: Row[]) => Measurement {
  return (rows) => {
    const sketch = mergeSketches(rows.map(sketchOf))
    const traceId = best(rows, (row) => row.slowestUs)?.slowTraceId ?? ''
    return { value: quantileUs(sketch, 0.5) / 1000, weight: countOf(sketch), traceId }
  }
}

const spansIn = (rows: Timed[]): number => sumOf(rows, (row) => countOf(row.duration))

function failures(rows: Timed[]): Measurement {
  const weight = spansIn(rows)
  const traceId = best(rows, (row) => row.errors)?.failedTraceId ?? ''
  return { value: sumOf(rows, (row) => row.errors) / weight, weight, traceId }
}

/** Calls that failed with no span from the callee. A span may be missing for other reasons, but then the call succeeds. */
function unanswered(rows: CallRow[]): Measurement {
  const all = failures(rows)
  return { ...all, value: sumOf(rows, (row) => Math.min(row.errors, row.unanswered)) / all.weight }
}

export function traceObservations(window: WindowSummary): Observation[] {
  const { startMs, endMs } = window
  const observations: Observation[] = []

  const signalOf = ({ owner, caller, name, userFacing }: Subject, role: Role): Signal => {
    const key = keyOf('trace', owner, caller ?? '', name, userFacing ?? false, role)
    const [scale, unit] =
      role === 'errors' || role === 'no-answer' ? (['share', 'share'] as const) : (['amount', 'ms'] as const)
    return { key, modality: 'trace', role, scale, owner, ownerIsNode: false, caller, name, unit, userFacing }
  }
  const observe = <Row>(signal: Signal, byPod: Map<string, Row[]>, measure: (rows: Row[]) => Measurement): void => {
    const pods = [...byPod].map(([instance, rows]) => ({ instance, ...measure(rows) })).filter((pod) => pod.weight > 0)
    const worst = best(pods, (pod) => pod.value)
    if (!worst) return
    const { value, weight, traceId } = worst
    observations.push({
      signal,
      reading: { startMs, endMs, value, weight, traceId, pods: pods.length > 1 ? pods : undefined },
    })
  }

  for (const rows of groupBy(window.operations, (row) => keyOf(row.service, row.operation, row.root)).values()) {
    const [{ service, operation, root }] = rows as [OperationRow]
    const subject = { owner: service, name: operation, userFacing: root }
    const byPod = groupBy(rows, (row) => row.instance)
    observe(
      signalOf(subject, 'self-time'),
      byPod,
      timeIn<OperationRow>((row) => row.self),
    )
    observe(signalOf(subject, 'errors'), byPod, failures)
    if (!root) continue
    observe(
      signalOf(subject, 'duration'),
      byPod,
      timeIn((row) => row.duration),
    )
    const reading = { startMs, endMs, value: (spansIn(rows) * 1000) / (endMs - startMs), weight: UNCOUNTED }
    observations.push({ signal: { ...signalOf(subject, 'call-rate'), unit: '/s' }, reading })
  }

  for (const rows of groupBy(window.calls, (row) => keyOf(row.service, row.callee)).values()) {
    const [{ service, callee }] = rows as [CallRow]
    const subject = { owner: callee, caller: service, name: `${service} → ${callee}` }
    const byPod = groupBy(rows, (row) => row.calleeInstance)
    observe(
      signalOf(subject, 'wire-time'),
      byPod,
      timeIn<CallRow>((row) => row.wire),
    )
    observe(
      signalOf(subject, 'duration'),
      byPod,
      timeIn((row) => row.duration),
    )
    observe(signalOf(subject, 'errors'), byPod, failures)
    observe(signalOf(subject, 'no-answer'), new Map([['', rows]]), unanswered)
  }
  return observations
}
