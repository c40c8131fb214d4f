import { isObject } from '../../schemas/json.js'
import { textOf } from '../../streams/ingest/meaning/attributes.js'
import { kubernetesEventIn, kubernetesRecord } from '../../streams/ingest/meaning/kubernetes-events.js'
import { BrokenRow, type Intake, quoted } from '../intake.js'
import { readClusterObject } from '../kubernetes/objects.js'
import { flatten } from '../logs/fields.js'
import { LogLines } from '../logs/log-lines.js'
import { readOtlpDocument } from '../otlp.js'
import { readJaeger } from './jaeger.js'
import { readLoki } from './loki.js'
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
]
const OWN_FIELDS = ['time', 'timestamp', '@timestamp', 'ts', 'msg', 'message', 'level']
const MAX_NESTING = 8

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
    else for (const value of values) this.intake.row(this.intake.position, value, () => this.read(value, depth + 1))
  }

  private readKnown(value: Record<string, unknown>): boolean {
    const { intake, log } = this
    const event = kubernetesEventIn(value)
    if (event) {
      intake.format = 'Kubernetes events'
      intake.item(event, () => intake.add(kubernetesRecord(event, log.clock.read(event.time))))
    } else if (isZipkinSpan(value) || isPrometheusSeries(value)) this.readList([value], 0)
    else if (value.status === 'error' && 'errorType' in value)
      throw new BrokenRow(`it is a failed query: ${quoted(textOf(value.error))}`)
    else {
      // Tempo calls OTLP's resourceSpans "batches".
      const otlp = Array.isArray(value.batches) ? { resourceSpans: value.batches } : value
      return (
        readOtlpDocument(otlp, intake) ||
        readJaeger(value, intake) ||
        readLoki(value, intake, log) ||
        readTopology(value, intake)
      )
    }
    return true
  }
}
