import { z } from 'zod'
import type { Intake } from '../intake.js'
import { TimeParser } from '../values/times.js'
import { readPrometheus } from './prometheus.js'

type Time = string | number
type Value = string | number | null | undefined

interface Series {
  name: string
  labels: Record<string, string>
  points: [Time, Value][]
  kind?: string | undefined
}

const Time = z.union([z.string(), z.number()])
const Value = Time.nullish()
const Labels = z.record(z.string(), z.string()).nullish()

const zip = (times: Value[], values: Value[]): Series['points'] => times.map((time, at) => [time ?? '', values[at]])

/** CloudWatch labels a series with its dimensions' values, and then the metric's name. */
function namedByLabel(label: string): Pick<Series, 'name' | 'labels'> {
  const words = label
    .trim()
    .split(/\s+/)
    .filter((word) => !word.startsWith('AWS/'))
  const [service, ...others] = words.slice(0, -1)
  const labels = { ...(service && { service }), ...(others.length > 0 && { dimensions: others.join(' ') }) }
  return { name: words.at(-1) ?? '', labels }
}

const DATADOG_TAGS: Record<string, string> = {
  kube_deployment: 'deployment',
  kube_namespace: 'namespace',
  kube_cluster_name: 'cluster',
}

function labelsOfTags(tags: string[]): Series['labels'] {
  const pairs = tags.map((tag) => tag.split(/:(.*)/s)).filter(([, value]) => value)
  return Object.fromEntries(pairs.map(([key = '', value]) => [DATADOG_TAGS[key] ?? key, value ?? '']))
}

const Statistics = z.object({
  Timestamp: Time,
  Average: Value,
  Sum: Value,
  Maximum: Value,
  Minimum: Value,
  SampleCount: Value,
})
const GooglePoint = z.object({
  interval: z.object({ endTime: Time }),
  value: z.object({ doubleValue: Value, int64Value: Value, distributionValue: z.object({ mean: Value }).optional() }),
})
const GrafanaFrame = z.object({
  schema: z.object({ fields: z.array(z.object({ name: z.string(), type: z.string(), labels: Labels })) }),
  data: z.object({ values: z.array(z.array(z.unknown())) }),
})

function seriesOfFrame({ schema: { fields }, data }: z.infer<typeof GrafanaFrame>): Series[] {
  const column = (index: number): Value[] => (data.values[index] ?? []).map((cell) => Value.safeParse(cell).data)
  const times = column(fields.findIndex(({ type }) => type === 'time'))
  return fields.flatMap(({ name, type, labels }, index) =>
    type === 'number'
      ? {
          name: labels?.__name__ ?? (name === 'Value' ? '' : name),
          labels: labels ?? {},
          points: zip(times, column(index)),
        }
      : [],
  )
}

/** Each tool's answer to a query for metrics: the key that marks it, and the schema that gives its series. */
const DOWNLOADS: { format: string; key: string; schema: z.ZodType<Series[]> }[] = [
  {
    format: 'Datadog metrics',
    key: 'series',
    schema: z
      .object({
        series: z.array(
          z.object({
            metric: z.string(),
            scope: z.string().optional(),
            tag_set: z.array(z.string()).optional(),
            pointlist: z.array(z.tuple([Time, Value])),
          }),
        ),
      })
      .transform(({ series: all }) =>
        all.map(
          ({ metric, scope = '', tag_set = [], pointlist }): Series => ({
            name: metric,
            labels: labelsOfTags([...scope.split(','), ...tag_set]),
            points: pointlist.map(([time, value]) => [time, value]),
          }),
        ),
      ),
  },
  {
    format: 'CloudWatch metrics',
    key: 'MetricDataResults',
    schema: z
      .object({
        MetricDataResults: z.array(z.object({ Label: z.string(), Timestamps: z.array(Time), Values: z.array(Value) })),
      })
      .transform(({ MetricDataResults: all }) =>
        all.map(({ Label, Timestamps, Values }) => ({ ...namedByLabel(Label), points: zip(Timestamps, Values) })),
      ),
  },
  {
    format: 'Google Cloud metrics',
    key: 'timeSeries',
    schema: z
      .object({
        timeSeries: z.array(
          z.object({
            metric: z.object({ type: z.string(), labels: Labels }),
            resource: z.object({ labels: Labels }).optional(),
            metricKind: z.string().optional(),
            points: z.array(GooglePoint),
          }),
        ),
      })
      .transform(({ timeSeries: all }) =>
        all.map(
          ({ metric, resource, metricKind, points }): Series => ({
            name: metric.type,
            labels: { ...resource?.labels, ...metric.labels },
            kind: metricKind?.toLowerCase(),
            points: points.map(({ interval, value }) => [
              interval.endTime,
              value.doubleValue ?? value.int64Value ?? value.distributionValue?.mean,
            ]),
          }),
        ),
      ),
  },
  {
    format: "Grafana's data frames",
    key: 'results',
    schema: z
      .object({ results: z.record(z.string(), z.object({ frames: z.array(GrafanaFrame) })) })
      .transform(({ results }) => Object.values(results).flatMap(({ frames }) => frames.flatMap(seriesOfFrame))),
  },
  {
    format: 'InfluxDB JSON',
    key: 'series',
    schema: z
      .object({
        series: z.array(
          z.object({
            name: z.string(),
            tags: Labels,
            columns: z.tuple([z.literal('time')], z.string()),
            values: z.array(z.array(Value)),
          }),
        ),
      })
      .transform(({ series: all }) =>
        all.flatMap(({ name, tags, columns, values }) =>
          columns.slice(1).map(
            (column, at): Series => ({
              name: `${name}_${column}`,
              labels: tags ?? {},
              points: values.map((row) => [row[0] ?? '', row[at + 1]]),
            }),
          ),
        ),
      ),
  },
  {
    format: 'CloudWatch metrics',
    key: 'Datapoints',
    schema: z
      .object({ Label: z.string(), Datapoints: z.array(Statistics) })
      .transform(({ Label, Datapoints }): Series[] => [
        {
          ...namedByLabel(Label),
          points: Datapoints.map((point) => [
            point.Timestamp,
            point.Average ?? point.Sum ?? point.Maximum ?? point.Minimum ?? point.SampleCount,
          ]),
        },
      ]),
  },
  {
    format: 'Graphite JSON',
    key: 'datapoints',
    schema: z
      .object({ target: z.string(), tags: Labels, datapoints: z.array(z.tuple([z.number().nullable(), Time])) })
      .transform(({ target, tags, datapoints }): Series[] => {
        const { name = target, ...labels } = tags ?? {}
        return [{ name, labels, points: datapoints.map(([value, time]) => [time, value]) }]
      }),
  },
]

/** False if the document is something else. */
export function readMetricDownload(document: Record<string, unknown>, intake: Intake): boolean {
  for (const { format, key, schema } of DOWNLOADS) {
    const all = key in document ? schema.safeParse(document).data : undefined
    if (!all) continue
    const timeParser = new TimeParser(intake)
    const results = all.map(({ name, labels, points, kind }) => ({
      metric: { ...labels, __name__: name },
      values: points.map(([time, value]) => [timeParser.tryRead(String(time)), value ?? null]),
      kind,
    }))
    readPrometheus(results, intake, format)
    return true
  }
  return false
}
