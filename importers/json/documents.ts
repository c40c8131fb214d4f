import { isObject } from '../../schemas/json.js'
import { flatten } from '../../streams/ingest/fields/parse.js'
import { textOf } from '../../streams/ingest/meaning/attributes.js'
import { kubernetesEventIn, kubernetesRecord } from '../../streams/ingest/meaning/kubernetes-events.js'
import { BrokenRow, type Intake, quoted } from '../intake.js'
import { readClusterObject } from '../kubernetes/objects.js'
import { LogLines } from '../logs/log-lines.js'
import { readOtlpDocument } from '../otlp.js'
import { readJaeger } from './jaeger.js'
import { readLoki } from './loki.js'
import { readMetricDownload } from './metric-downloads.js'
import { isPrometheusSeries, readPrometheus } from './prometheus.js'
import { JsonRows } from './rows.js'
import { readTopology } from './topology.js'
import { isZipkinSpan, readZipkin } from './zipkin.js'

/** The keys under which APIs wrap their answers. */
const WRAPPERS = [
  'data',
  'result',
  'items',
  'streams',
  'traces',
  'trace',
  'records',
  'rows',
  'logs',
  'metrics',
  'spans',
  'events',
  'hits',
  '_source',
  'results',
  'entries',
  'logEvents',
]
const OWN_FIELDS = ['time', 'timestamp', '@timestamp', 'ts', 'msg', 'message', 'level']
const MAX_NESTING = 8

/** Older names for a document's lists. Tempo and Grafana's downloads still write them. */
const OLD_NAMES = {
  instrumentationLibrarySpans: 'scopeSpans',
  instrumentationLibraryMetrics: 'scopeMetrics',
  instrumentationLibraryLogs: 'scopeLogs',
}

function inCurrentOtlp(document: Record<string, unknown>): Record<string, unknown> {
  const current: Record<string, unknown> = Array.isArray(document.batches)
    ? { resourceSpans: document.batches }
    : document
  for (const list of [current.resourceSpans, current.resourceMetrics, current.resourceLogs]) {
    for (const resource of Array.isArray(list) ? list.filter(isObject) : [])
      for (const [old, name] of Object.entries(OLD_NAMES)) if (old in resource) resource[name] ??= resource[old]
  }
  return current
}

/** CloudWatch Logs Insights gives each row as a list of these. */
const isNamedValue = (item: unknown): item is { field: string; value: unknown } =>
  isObject(item) && typeof item.field === 'string' && 'value' in item && Object.keys(item).length === 2

/** Recognises each JSON value of a file by its shape. */
export class JsonDocuments {
  private readonly log: LogLines
  private readonly rows: JsonRows

  constructor(private readonly intake: Intake) {
    this.log = new LogLines(intake)
    this.rows = new JsonRows(intake, this.log)
  }

  read(value: unknown, depth = 0): void {
    if (depth > MAX_NESTING) throw new BrokenRow('it is nested too deeply')
    if (Array.isArray(value)) this.readList(value, depth)
    else if (!isObject(value)) throw new BrokenRow('it is not a JSON object')
    else if (!readClusterObject(value, this.intake) && !this.readKnown(value)) {
      const wrapper = OWN_FIELDS.some((key) => key in value)
        ? undefined
        : WRAPPERS.find((key) => typeof value[key] === 'object' && value[key])
      if (wrapper) this.read(value[wrapper], depth + 1)
      else this.intake.item(value, () => this.rows.push(this.intake.position, flatten(value)))
    }
  }

  /** A line that is not JSON. */
  readOther(position: number, line: string): void {
    this.rows.push(position, line)
  }

  end(): void {
    this.rows.end()
    this.log.end()
  }

  private readList(values: unknown[], depth: number): void {
    if (values.some(isZipkinSpan)) readZipkin(values, this.intake)
    else if (values.some(isPrometheusSeries)) readPrometheus(values, this.intake)
    else if (values.length && values.every(isNamedValue))
      this.read(Object.fromEntries(values.map(({ field, value }) => [field, value])), depth + 1)
    else for (const value of values) this.intake.row(this.intake.position, value, () => this.read(value, depth + 1))
  }

  private readKnown(value: Record<string, unknown>): boolean {
    const { intake, log } = this
    const event = kubernetesEventIn(value)
    if (event) {
      intake.format = 'Kubernetes events'
      intake.item(event, () => intake.add(kubernetesRecord(event, log.timeParser.read(event.time))))
    } else if (isZipkinSpan(value) || isPrometheusSeries(value)) this.readList([value], 0)
    else if (value.status === 'error' && 'errorType' in value)
      throw new BrokenRow(`it is a failed query: ${quoted(textOf(value.error))}`)
    else {
      return (
        readOtlpDocument(inCurrentOtlp(value), intake) ||
        readMetricDownload(value, intake) ||
        readJaeger(value, intake) ||
        readLoki(value, intake, log) ||
        readTopology(value, intake)
      )
    }
    return true
  }
}
