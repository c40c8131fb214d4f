import { z } from 'zod'
import { isObject } from '../../schemas/json.js'
import { spellLabels } from '../../schemas/labels.js'
import { kindByName, labelsBeside, ownerByLabels } from '../../streams/ingest/meaning/prometheus.js'
import { withServiceGraphEdge } from '../../streams/ingest/meaning/service-graph.js'
import { ownerOfFile, stemOf } from '../files/file-name.js'
import { BrokenRow, type Intake, quoted } from '../intake.js'
import { validRow } from '../validate.js'
import { epochToUs } from '../values/epochs.js'
import { isAbsent } from '../values/numbers.js'

const Scalar = z.union([z.number(), z.string(), z.null()]).transform(String)
const Point = z.tuple([Scalar, Scalar])
const Series = z.object({
  metric: z.record(z.string(), z.string()),
  values: z.array(z.unknown()).optional(),
  value: z.unknown().optional(),
})

export function isPrometheusSeries(value: unknown): boolean {
  return isObject(value) && isObject(value.metric) && (Array.isArray(value.values) || Array.isArray(value.value))
}

/** The result of a query or a query_range. A histogram's _sum and _count become one series, which gives its mean. */
export function readPrometheus(results: unknown[], intake: Intake): void {
  intake.format = 'Prometheus JSON'
  const all: { name: string; labels: Map<string, string>; points: unknown[] }[] = []
  for (const result of results) {
    intake.row(intake.position, result, () => {
      const {
        metric: { __name__: name, ...labels },
        values,
        value,
      } = validRow(Series, result)
      if (!name)
        intake.notes.add(
          `the query left its series without a name, so they are called "${stemOf(intake.path)}", after the file`,
        )
      all.push({
        name: name || stemOf(intake.path) || 'value',
        labels: new Map(Object.entries(labels)),
        points: values ?? [value],
      })
    })
  }
  const byKey = new Map(all.map((series) => [`${series.name} ${spellLabels(series.labels)}`, series]))
  for (const { name, labels, points } of all) {
    const base = name.replace(/_(sum|count)$/, '')
    const [sums, counts] = ['sum', 'count'].map((part) =>
      base === name ? undefined : byKey.get(`${base}_${part} ${spellLabels(labels)}`),
    )
    if (sums && counts && name.endsWith('_count')) continue
    const observed =
      sums &&
      counts &&
      new Map(counts.points.flatMap((point) => (Point.safeParse(point).success ? [Point.parse(point)] : [])))
    const resource = ownerByLabels(labels, name) ?? ownerOfFile(intake)
    const kind = observed || /_seconds_(sum|count)$/.test(name) ? 'cumulative' : kindByName(name)
    const series = {
      signal: 'metric',
      resource,
      name: observed ? base : name,
      unit: '',
      labels: labelsBeside(resource, labels),
      kind,
    } as const
    for (const point of points) {
      intake.item(point, () => {
        const [time, text] = validRow(Point, point)
        const [timeUs, value, observations] = [
          epochToUs(time),
          Number(text),
          observed ? Number(observed.get(time)) : null,
        ]
        if (isAbsent(text) || Number.isNaN(observations)) return
        if (!Number.isFinite(value)) throw new BrokenRow(`${quoted(text)} is not a number`)
        for (const record of withServiceGraphEdge({ ...series, timeUs, value, observations }, labels))
          intake.add(record)
      })
    }
  }
}
