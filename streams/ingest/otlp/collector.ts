import { spellLabels } from '../../../schemas/labels.js'
import { resourceOf, serviceOfPod } from '../../../schemas/resource.js'
import type { Resource, TelemetryRecord } from '../../../schemas/telemetry.js'
import { type Attributes, firstText, NO_ATTRIBUTES, resourceFrom, textOf } from '../meaning/attributes.js'
import { serviceGraphEdge } from '../meaning/service-graph.js'
import { failedByCode, peerOf, SPAN_KINDS } from '../meaning/spans.js'
import {
  type ItemSink,
  type LogItem,
  type MetricShape,
  OWN,
  type PointItem,
  RESOURCE_KEYS,
  type SpanItem,
  STATUS_ERROR,
  STATUS_OK,
} from './items.js'
import { idOf, logMeaning } from './log-meaning.js'

const NO_RECORDED_VALUE = 1
/** Resource attributes that a Resource has no place for, but without which two counters would be taken for one. */
const SERIES_KEYS = ['k8s.container.name', 'k8s.volume.name']
const PROCESS_KEYS = ['container.id', 'process.pid']

function exactResource(attributes: Attributes): Resource {
  return resourceOf(
    Object.fromEntries(Object.entries(RESOURCE_KEYS).map(([field, key]) => [field, textOf(attributes.get(key))])),
  )
}

/** Turns the items of one payload into records. */
export class RecordCollector implements ItemSink {
  readonly records: TelemetryRecord[] = []
  readonly rejected: string[] = []
  private attributes = NO_ATTRIBUTES
  private sender = resourceFrom(NO_ATTRIBUTES)
  private exact = false
  private seriesLabels: [string, string][] = []

  resource(attributes: Attributes): void {
    this.attributes = attributes
    this.exact = attributes.get(OWN.exact) === true
    this.sender = this.exact ? exactResource(attributes) : resourceFrom(attributes)
    const keys = this.sender.instance ? SERIES_KEYS : [...SERIES_KEYS, ...PROCESS_KEYS]
    this.seriesLabels = keys.filter((key) => attributes.has(key)).map((key) => [key, textOf(attributes.get(key))])
  }

  reject(reason: string): void {
    this.rejected.push(`item ${this.records.length + this.rejected.length + 1}: ${reason}`)
  }

  span(span: SpanItem): void {
    const { attributes, startUs, endUs, status } = span
    const traceId = idOf(span.traceId, attributes, OWN.traceId)
    const spanId = idOf(span.spanId, attributes, OWN.spanId)
    const durationUs = Number(attributes.get(OWN.durationUs) ?? (startUs ? endUs - startUs : Number.NaN))
    const kind = SPAN_KINDS[span.kind] ?? 'unknown'
    if (!traceId || !spanId) this.reject('the span lacks a trace id or a span id')
    else if (!Number.isSafeInteger(durationUs) || !endUs) this.reject('the span lacks a start or an end')
    else if (durationUs < 0) this.reject('the span ends before it starts')
    else {
      this.keep({
        signal: 'span',
        timeUs: endUs,
        resource: this.sender,
        durationUs,
        traceId,
        spanId,
        parentSpanId: idOf(span.parentSpanId, attributes, OWN.parentSpanId),
        operation: span.name,
        kind,
        failed: status === STATUS_ERROR || (status !== STATUS_OK && failedByCode(attributes)),
        peer: peerOf(this.exact ? 'client' : kind, attributes),
      })
    }
  }

  log(log: LogItem): void {
    this.keep(logMeaning(log, this.sender, this.attributes))
  }

  point({ name, unit, kind }: MetricShape, { timeUs, value, count, flags, attributes }: PointItem): void {
    if (flags & NO_RECORDED_VALUE || !Number.isFinite(value)) return
    const edge = this.exact ? undefined : serviceGraphEdge(name, attributes, timeUs, this.sender.environment)
    const callee = this.exact && attributes.has(OWN.dependency) ? textOf(attributes.get('server')) : ''
    const observations = attributes.has(OWN.observations) ? Number(attributes.get(OWN.observations)) : count
    if (edge) this.keep(edge)
    else if (callee) this.keep({ signal: 'dependency', timeUs, resource: this.sender, callee })
    else if (!name) this.reject('the metric has no name')
    else if (!Number.isFinite(observations ?? 0)) this.reject('the count is not a number')
    else {
      const pairs = [...attributes].map(([key, label]): [string, string] => [key, textOf(label)])
      const labels = attributes.has(OWN.labels)
        ? textOf(attributes.get(OWN.labels))
        : spellLabels([...pairs, ...this.seriesLabels])
      this.keep({
        signal: 'metric',
        timeUs,
        resource: this.subjectOf(attributes),
        name,
        unit,
        labels,
        kind,
        value,
        observations,
      })
    }
  }

  /** A scraper or a connector reports on others, and names them in each point. */
  private subjectOf(attributes: Attributes): Resource {
    if (this.exact) return this.sender
    const pod = firstText(attributes, ['k8s.pod.name', 'pod'])
    const service = firstText(attributes, ['service.name'])
    const { environment } = this.sender
    if (pod && pod !== this.sender.instance)
      return resourceOf({ environment, service: service || serviceOfPod(pod), instance: pod })
    return service && service !== this.sender.service ? resourceOf({ environment, service }) : this.sender
  }

  private keep(record: TelemetryRecord): void {
    if (record.timeUs > 0 && Number.isSafeInteger(record.timeUs)) this.records.push(record)
    else this.reject(record.timeUs ? 'its time is centuries away' : 'it has no time')
  }
}
