import { z } from 'zod'
import { isObject } from '../../schemas/json.js'
import { spellLabels } from '../../schemas/labels.js'
import { MetricKind, type MetricRecord } from '../../schemas/telemetry.js'
import { kindByName, labelsBeside, ownerByLabels } from '../../streams/ingest/meaning/prometheus.js'
import { withServiceGraphEdge } from '../../streams/ingest/meaning/service-graph.js'
import { ownerOfFile, stemOf } from '../files/file-name.js'
import { BrokenRow, type Intake, quoted, validRow } from '../intake.js'
import { epochToUs } from '../values/epochs.js'
import { isAbsent } from '../values/numbers.js'

const Series = z.object({
  metric: z.record(z.string(), z.string()),
  values: z.array(z.unknown()).optional(),
  value: z.unknown().optional(),
  /** Stated only by the text format, and by other tools' downloads. */
  kind: MetricKind.optional().catch(undefined),
})

const isScalar = (value: unknown): boolean => typeof value === 'string' || typeof value === 'number' || value === null

/** Checked by hand, since zod took a tenth of the time of reading such a file. */
const isPoint = (point: unknown): point is [unknown, unknown] =>
  Array.isArray(point) && point.length === 2 && point.every(isScalar)

export function isPrometheusSeries(value: unknown): boolean {
  return isObject(value) && isObject(value.metric) && (Array.isArray(value.values) || Array.isArray(value.value))
}

/** The result of a query or a query_range. A histogram's _sum and _count become one series, which gives its mean. */
export function readPrometheus(results: unknown[], intake: Intake, format = 'Prometheus JSON'): void {
  intake.format = format
  const all: { name: string; labels: Map<string, string>; points: unknown[]; stated?: MetricRecord['kind'] }[] = []
  for (const result of results) {
    intake.row(intake.position, result, () => {
      const {
        metric: { __name__: name, ...labels },
        values,
        value,
        kind,
      } = validRow(Series, result)
      if (!name)
        intake.notes.add(
          `the query left its series without a name, so they are called "${stemOf(intake.path)}", after the file`,
        )
      all.push({
        name: name || stemOf(intake.path) || 'value',
        labels: new Map(Object.entries(labels)),
        points: values ?? [value],
        stated: kind,
      })
    })
  }
  const byKey = new Map(all.map((series) => [`${series.name} ${spellLabels(series.labels)}`, series]))
  for (const { name, labels, points, stated } of all) {
    const base = name.replace(/_(sum|count)$/, '')
    const [sums, counts] = ['sum', 'count'].map((part) =>
      base === name ? undefined : byKey.get(`${base}_${part} ${spellLabels(labels)}`),
    )
    if (sums && counts && name.endsWith('_count')) continue
    const observed =
      sums && counts && new Map(counts.points.filter(isPoint).map(([time, count]) => [String(time), String(count)]))
    const resource = ownerByLabels(labels, name) ?? ownerOfFile(intake)
    const kind = observed || /_seconds_(sum|count)$/.test(name) ? 'cumulative' : (stated ?? kindByName(name))
    const [seriesName, seriesLabels] = [observed ? base : name, labelsBeside(resource, labels)]
    for (const point of points) {
      intake.item(point, () => {
        if (!isPoint(point)) throw new BrokenRow('expected a time and a value')
        const [time, text] = [String(point[0]), String(point[1])]
        const [timeUs, value, observations] = [
          epochToUs(time),
          Number(text),
          observed ? Number(observed.get(time)) : null,
        ]
        if (isAbsent(text) || Number.isNaN(observations)) return
        if (!Number.isFinite(value)) throw new BrokenRow(`${quoted(text)} is not a number`)
        const reading: MetricRecord = {
          signal: 'metric',
          timeUs,
          resource,
          name: seriesName,
          unit: '',
          labels: seriesLabels,
          kind,
          value,
          observations,
        }
        for (const record of withServiceGraphEdge(reading, labels)) intake.add(record)
      })
    }
  }
}
