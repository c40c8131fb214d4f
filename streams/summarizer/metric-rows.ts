import { groupBy } from '../../analysis/collections.js'
import { rise } from '../../analysis/summaries/counters.js'
import { keyOf } from '../../analysis/summaries/merge.js'
import type { CounterReading, MetricRow } from '../../schemas/summary.js'
import type { MetricRecord } from '../../schemas/telemetry.js'

function seriesKey({ resource, name, unit, labels, kind, observations }: MetricRecord): string {
  return keyOf(
    resource.service,
    resource.namespace,
    resource.cluster,
    resource.instance,
    resource.node,
    name,
    unit,
    labels,
    kind,
    observations !== null,
  )
}

/** In time order, and each time once: a series cannot have two values at one moment, so a second is a repeat. */
function distinctReadings(points: MetricRecord[]): CounterReading[] {
  return points
    .map(({ timeUs, value, observations }) => ({ timeUs, value, observations: observations ?? 0 }))
    .sort((a, b) => a.timeUs - b.timeUs || b.value - a.value || b.observations - a.observations)
    .filter((reading, index, all) => reading.timeUs !== all[index - 1]?.timeUs)
}

export function metricRows(records: readonly MetricRecord[]): MetricRow[] {
  const rows: MetricRow[] = []
  for (const points of groupBy(records, seriesKey).values()) {
    const readings = distinctReadings(points)
    const [point, first, last] = [points[0], readings[0], readings.at(-1)]
    if (!point || !first || !last) continue
    const { resource, name, unit, labels, kind } = point
    const row: MetricRow = {
      service: resource.service,
      namespace: resource.namespace,
      cluster: resource.cluster,
      instance: resource.instance,
      node: resource.node,
      name,
      unit,
      labels,
      kind,
      histogram: point.observations !== null,
      points: readings.length,
      value: 0,
      observations: 0,
      firstUs: first.timeUs,
      ends: kind === 'cumulative' ? [first, last] : [],
    }
    for (const [index, reading] of readings.entries()) {
      const added = kind === 'cumulative' ? rise(readings[index - 1] ?? reading, reading) : reading
      row.value += added.value
      row.observations += added.observations
    }
    if (Number.isFinite(row.value + row.observations)) rows.push(row)
  }
  return rows
}
