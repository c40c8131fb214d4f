import { entry } from '../analysis/collections.js'
import { InputError } from '../schemas/errors.js'
import { parseLabels } from '../schemas/labels.js'
import { BrokenRow, type Intake } from './intake.js'
import { readPrometheus } from './json/prometheus.js'

/** A name, labels, a value and a time, and in OpenMetrics an exemplar. */
const SAMPLE =
  /^([a-zA-Z_:][\w:]*)(?:\{((?:[^"}]|"(?:[^"\\]|\\.)*")*?),?\})? +([-+\d.eE]+|NaN|[+-]?Inf)(?: +([\d.]+))?(?: # .*)?$/
const TYPE = /^# TYPE (\S+) (\w+)/

export function looksLikeExposition(head: string[]): boolean {
  const first = head.filter((line) => line.trim() && !line.startsWith('#')).slice(0, 3)
  const isMarked = head.slice(0, 20).some((line) => TYPE.test(line) || /^\w+\{\w+="/.test(line))
  return isMarked && first.length > 0 && first.every((line) => SAMPLE.test(line.trim()))
}

/** Prometheus's text format and OpenMetrics, as /federate and `promtool tsdb dump-openmetrics` write them. */
export async function readExposition(batches: AsyncIterable<string[]>, intake: Intake): Promise<void> {
  const series = new Map<string, { metric: Record<string, string>; values: string[][]; kind?: string }>()
  const counters = new Set<string>()
  const read = (line: string): void => {
    const [, family = '', type] = TYPE.exec(line) ?? []
    if (type === 'counter') counters.add(family)
    if (!line || line.startsWith('#')) return
    const [, name, pairs = '', value = '', time] = SAMPLE.exec(line) ?? []
    if (!name) throw new BrokenRow('it is not a sample')
    if (!time) throw new BrokenRow('it has no time')
    const { values } = entry(series, `${name}{${pairs}}`, () => {
      const labels = parseLabels(pairs)
      if (!labels) throw new BrokenRow('its labels are malformed')
      const metric = { ...Object.fromEntries(labels), __name__: name }
      return { metric, values: [], ...(counters.has(name) && { kind: 'cumulative' }) }
    })
    values.push([time, value])
  }
  let position = 0
  for await (const lines of batches) for (const line of lines) intake.row(++position, line.trim(), read)
  if (!series.size)
    throw new InputError(
      `${intake.path} is one scrape in Prometheus's text format, with no times; export a query_range`,
    )
  readPrometheus([...series.values()], intake, "Prometheus's text format")
}
