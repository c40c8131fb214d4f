import type { MetricRole } from '../../schemas/roles.js'
import type { CounterReading, MetricRow, WindowSummary } from '../../schemas/summary.js'
import { best, entry, groupBy, sumOf } from '../collections.js'
import { clamp } from '../statistics.js'
import { rise } from '../summaries/counters.js'
import { keyOf, rowKey } from '../summaries/merge.js'
import {
  countsPerInterval,
  describesNode,
  fullScale,
  labelsFailure,
  metricRole,
  shareDescribed,
} from './metric-roles.js'
import { type Observation, type Reading, type Role, type Scale, type Signal, UNCOUNTED } from './signal.js'

interface Meaning {
  role: MetricRole
  full: number | undefined
  failed: boolean
  perInterval: boolean
  ofNode: boolean
  described: number
}

/** A row as one number: a gauge's mean, a counter's rate a second, or a histogram's sum and count a second. */
interface Measure {
  row: MetricRow
  meaning: Meaning
  value: number
  observations: number
}

const MAX_CACHED_MEANINGS = 100_000
const meanings = new WeakMap<object, Map<string, Meaning>>()

function meaningOf({ name, unit, labels }: MetricRow, overrides: Record<string, MetricRole>): Meaning {
  const known = entry(meanings, overrides, () => new Map<string, Meaning>())
  if (known.size > MAX_CACHED_MEANINGS) known.clear()
  return entry(known, keyOf(name, unit, labels), () => ({
    role: metricRole(name, unit, labels, overrides),
    full: fullScale(name, unit),
    failed: labelsFailure(labels),
    perInterval: countsPerInterval(name),
    ofNode: describesNode(name),
    described: shareDescribed(name, labels),
  }))
}

/** The last point of each cumulative series in the windows before this one. */
export type Counters = Map<string, CounterReading>

function perSecond(row: MetricRow, windowMs: number, counters: Counters): Pick<Measure, 'value' | 'observations'> {
  let { value, observations } = row
  let seconds = row.kind === 'gauge' ? row.points : windowMs / 1000
  const [first, last = first] = row.kind === 'cumulative' ? row.ends : []
  if (first && last) {
    const previous = counters.get(rowKey('metrics', row)) ?? first
    const bridge = rise(previous, first)
    value += bridge.value
    observations += bridge.observations
    seconds = (last.timeUs - previous.timeUs) / 1e6
  }
  return { value: value / seconds, observations: observations / seconds }
}

class MetricReader {
  readonly observations: Observation[] = []
  private readonly seconds: number

  constructor(private readonly window: WindowSummary) {
    this.seconds = (window.endMs - window.startMs) / 1000
  }

  readOwner(owner: string, ownerIsNode: boolean, measures: Measure[]): void {
    const requests = this.requestsByPod(measures)
    // Labels of counters split a total, as by route or status. Labels of gauges tell different things apart.
    const byMetric = groupBy(measures, ({ row }) => keyOf(row.name, row.unit, row.kind === 'gauge' ? row.labels : ''))
    for (const [metricKey, parts] of byMetric) {
      const [{ row, meaning }] = parts as [Measure]
      const labels = row.kind === 'gauge' && row.labels ? `{${row.labels}}` : ''
      const emit = (role: Role, scale: Scale, unit: string, read: (pod: Measure[]) => Partial<Reading>): void => {
        const key = keyOf('metric', owner, ownerIsNode, metricKey, role, scale, unit)
        const signal: Signal = {
          key,
          modality: 'metric',
          role,
          scale,
          owner,
          ownerIsNode,
          name: row.name + labels,
          unit,
        }
        this.add(signal, parts, read)
      }
      const total = (pod: Measure[]): number => sumOf(pod, (part) => part.value)
      const count = (pod: Measure[]): number => sumOf(pod, (part) => (row.histogram ? part.observations : part.value))
      const served = (pod: Measure[]): number => requests.get(pod[0]?.row.instance ?? '') ?? UNCOUNTED
      const { role, full } = meaning
      if (role === 'ignore') continue
      if (role === 'success') {
        emit('errors', 'share', 'share', (pod) => {
          const value = total(pod)
          return { value: clamp(1 - value / (full ?? (value > 1 ? 100 : 1)), 0, 1), weight: served(pod) }
        })
      } else if (role === 'latency' || role === 'client-latency') {
        // A latency of zero is how many exporters say that there were no requests.
        emit(role, 'amount', row.unit, (pod) => ({
          value: (row.histogram ? total(pod) / count(pod) : total(pod)) || Number.NaN,
          weight: row.histogram ? count(pod) * this.seconds : Math.max(1, served(pod) * meaning.described),
        }))
      } else if (full && row.kind === 'gauge' && role !== 'other') {
        const scale = role === 'errors' ? 'share' : 'utilization'
        emit(role, scale, 'share', (pod) => ({ value: Math.max(0, total(pod) / full) }))
      } else {
        const unit = row.kind === 'gauge' || row.histogram ? row.unit : `${row.unit}/s`
        emit(role, 'amount', unit, (pod) => ({ value: row.histogram ? total(pod) / count(pod) : total(pod) }))
      }
      if (row.kind !== 'gauge' && (role === 'traffic' || (role === 'latency' && row.histogram))) {
        emit('errors', 'share', 'share', (pod) => ({
          value: count(pod.filter((part) => part.meaning.failed)) / count(pod),
          weight: count(pod) * this.seconds,
        }))
      }
    }
  }

  /** How many requests each pod served, which says how far its latency and error figures can be trusted. */
  private requestsByPod(measures: Measure[]): Map<string, number> {
    const traffic = measures.filter(({ meaning, row }) => meaning.role === 'traffic' && !row.histogram)
    const requests = new Map<string, number>()
    for (const { row, meaning, value } of traffic) {
      if (row.name !== traffic[0]?.row.name) continue
      const count = value * (row.kind === 'gauge' && meaning.perInterval ? row.points : this.seconds)
      requests.set(row.instance, (requests.get(row.instance) ?? 0) + count)
    }
    return requests
  }

  private add(signal: Signal, parts: Measure[], read: (pod: Measure[]) => Partial<Reading>): void {
    const pods = [...groupBy(parts, ({ row }) => row.instance)]
      .map(([instance, pod]) => ({ instance, value: Number.NaN, weight: UNCOUNTED, ...read(pod) }))
      .filter(({ value, weight }) => Number.isFinite(value) && weight > 0)
    const worst = best(pods, ({ value }) => (signal.role === 'up' ? -value : value))
    if (!worst) return
    const { startMs, endMs } = this.window
    const atMs = Math.floor((parts[0]?.row.firstUs ?? 0) / 1000)
    const reading: Reading =
      signal.role === 'traffic'
        ? { startMs, endMs, atMs, value: sumOf(pods, (pod) => pod.value), weight: UNCOUNTED }
        : { startMs, endMs, atMs, value: worst.value, weight: worst.weight, pods: pods.length > 1 ? pods : undefined }
    this.observations.push({ signal, reading })
  }
}

export function metricObservations(
  window: WindowSummary,
  counters: Counters,
  overrides: Record<string, MetricRole>,
): Observation[] {
  const measures = window.metrics
    .map((row) => ({
      row,
      meaning: meaningOf(row, overrides),
      ...perSecond(row, window.endMs - window.startMs, counters),
    }))
    .filter(({ meaning, value }) => meaning.role !== 'ignore' && Number.isFinite(value))
  const isNodes = ({ row, meaning }: Measure): boolean => !row.service || meaning.ofNode
  const reader = new MetricReader(window)
  for (const [node, own] of groupBy(measures.filter(isNodes), ({ row }) => row.node)) {
    if (node) reader.readOwner(node, true, own)
  }
  const ofServices = measures.filter((measure) => !isNodes(measure))
  for (const [service, own] of groupBy(ofServices, ({ row }) => row.service)) reader.readOwner(service, false, own)
  return reader.observations
}
