// Takes telemetry in the shapes that exporters and SDKs send, and reads it with the product's own readers.

import { resourceOf } from '../../schemas/resource.js'
import type { EventRecord, MetricRecord, TelemetryRecord } from '../../schemas/telemetry.js'
import { kubernetesRecord } from '../../streams/ingest/meaning/kubernetes-events.js'
import { SPAN_KINDS } from '../../streams/ingest/meaning/spans.js'
import { RecordCollector } from '../../streams/ingest/otlp/collector.js'
import { STATUS_ERROR } from '../../streams/ingest/otlp/items.js'
import { Families } from '../../streams/ingest/prometheus/families.js'
import { recordsOf } from '../../streams/ingest/prometheus/remote-write.js'
import type { TimeSeries } from '../../streams/ingest/prometheus/write-request.js'
import { type Curve, MINUTE, minute } from './curves.js'

export type Labels = Record<string, string>
export type Attributes = Record<string, string | number>

export interface Span {
  name: string
  kind: (typeof SPAN_KINDS)[number]
  at: number
  ms: number
  traceId?: string
  spanId?: string
  parentSpanId?: string
  attributes?: Attributes
  /** Sets its status to ERROR. A text is its exception event, as "Type: message". */
  error?: string | boolean
  traceState?: string
  links?: { traceId: string; spanId: string }[]
}

const SEVERITIES = { DEBUG: 5, INFO: 9, WARN: 13, ERROR: 17 }
const microseconds = (at: number) => Math.round(minute(at) * 1000)
const mapOf = (attributes: Attributes = {}) => new Map(Object.entries(attributes))

/** All times are in minutes from the start. */
export class Recorder {
  private readonly otlp = new RecordCollector()
  private readonly senders = new WeakMap<Attributes, Map<string, string | number>>()
  private readonly scraped: TimeSeries[] = []
  private readonly others: TelemetryRecord[] = []
  private state: number
  private ids = 0

  /** Metrics are sampled every `step` minutes. */
  constructor(
    readonly minutes: number,
    readonly step = 1,
    seed = 1,
  ) {
    this.state = (seed * 2654435761) % 2147483647
  }

  random() {
    this.state = (this.state * 48271) % 2147483647
    return this.state / 2147483647
  }

  pick<Item>(items: readonly Item[]) {
    return items[Math.floor(this.random() * items.length)]
  }

  jitter(value: number, by = 0.06) {
    return value * (1 + by * (2 * this.random() - 1))
  }

  noisy(curve: Curve | number, by?: number): Curve {
    return (at) => {
      const value = typeof curve === 'number' ? curve : curve(at)
      return value && this.jitter(value, by)
    }
  }

  id() {
    return (++this.ids).toString(16).padStart(16, '0')
  }

  /** Random moments, so many a minute. */
  moments(perMinute: Curve | number, from = 0, to = this.minutes) {
    const moments: number[] = []
    for (let at = Math.floor(from); at < to; at++) {
      const count = Math.floor((typeof perMinute === 'number' ? perMinute : (perMinute(at) ?? 0)) + this.random())
      for (let each = 0; each < count; each++) moments.push(at + this.random())
    }
    return moments.filter((at) => at >= from && at < to).sort((a, b) => a - b)
  }

  /** A Prometheus series. */
  gauge(name: string, labels: Labels, curve: Curve | number) {
    const samples = this.samples(curve).map(({ at, value }) => ({ timeMs: minute(at), value, observations: null }))
    this.scraped.push({ labels: new Map(Object.entries({ ...labels, __name__: name })), samples })
  }

  /** A Prometheus counter, which starts again from zero after a gap. */
  counter(name: string, labels: Labels, perSecond: Curve | number) {
    this.gauge(name, labels, this.totalOf(perSecond))
  }

  /** An OTLP metric. A cumulative one is given by its rate a second. */
  metric(
    sender: Attributes,
    shape: Pick<MetricRecord, 'name'> & Partial<Pick<MetricRecord, 'unit' | 'kind'>>,
    curve: Curve | number,
    labels?: Attributes,
  ) {
    const { name, unit = '', kind = 'gauge' } = shape
    const point = { startUs: 0, count: null, buckets: undefined, flags: 0, attributes: mapOf(labels) }
    for (const { at, value } of this.samples(kind === 'cumulative' ? this.totalOf(curve) : curve))
      this.from(sender).point({ name, unit, kind }, { ...point, timeUs: microseconds(at), value })
  }

  span(sender: Attributes, span: Span) {
    const { name, kind, at, ms, error, traceId = this.id(), spanId = this.id(), parentSpanId = '' } = span
    const [, type, message] = (typeof error === 'string' && /^(?:([\w.]+): )?(.*)/.exec(error)) || []
    this.from(sender).span({
      traceId,
      spanId,
      parentSpanId,
      name,
      kind: SPAN_KINDS.indexOf(kind),
      startUs: microseconds(at),
      endUs: microseconds(at + ms / MINUTE),
      status: error ? STATUS_ERROR : 0,
      statusMessage: '',
      traceState: span.traceState ?? '',
      exception: message ? mapOf({ 'exception.type': type ?? '', 'exception.message': message }) : undefined,
      links: span.links ?? [],
      attributes: mapOf(span.attributes),
    })
  }

  /** Each line of the text is a record of its own, as a log shipper sends them. */
  log(sender: Attributes, at: number, level: keyof typeof SEVERITIES, text: string) {
    const log = { observedUs: 0, severityText: level, eventName: '', traceId: '', spanId: '', attributes: mapOf() }
    for (const [index, body] of text.split('\n').entries())
      this.from(sender).log({ ...log, timeUs: microseconds(at) + index, severity: SEVERITIES[level], body })
  }

  /** What a deploy tool posts. */
  event(at: number, service: string, kind: EventRecord['kind'], text: string, instance = '') {
    const resource = resourceOf({ service, instance })
    this.others.push({ signal: 'event', timeUs: microseconds(at), resource, kind, text })
  }

  /** `object` is as kubectl writes it: Pod/name. */
  kubernetesEvent(at: number, type: 'Normal' | 'Warning', object: string, reason: string, message: string) {
    const [objectKind, objectName] = object.split('/')
    const event = { reason, message, warning: type === 'Warning', objectKind, objectName, node: '', time: '' }
    this.others.push(kubernetesRecord({ ...event, namespace: 'taxi' }, microseconds(at)))
  }

  /** In time order. */
  records(): TelemetryRecord[] {
    if (this.otlp.rejected.length) throw new Error(this.otlp.rejected[0])
    const families = new Families()
    families.learn({ series: this.scraped, metadata: [] })
    const scraped = this.scraped.flatMap((series) => {
      const name = series.labels.get('__name__') ?? ''
      return recordsOf(series, name, families.kindOf(name) ?? 'gauge')
    })
    return [...this.otlp.records, ...scraped, ...this.others]
      .filter(({ timeUs }) => timeUs < microseconds(this.minutes))
      .sort((a, b) => a.timeUs - b.timeUs)
  }

  private from(sender: Attributes) {
    const attributes = this.senders.get(sender) ?? mapOf(sender)
    this.senders.set(sender, attributes)
    this.otlp.resource(attributes)
    return this.otlp
  }

  /** Taken just before the end of a minute. */
  private samples(curve: Curve | number) {
    return Array.from({ length: Math.ceil(this.minutes / this.step) }, (_, index) => {
      const at = index * this.step + 0.95
      const value = typeof curve === 'number' ? curve : curve(at)
      return value === undefined ? [] : { at, value }
    }).flat()
  }

  private totalOf(perSecond: Curve | number): Curve {
    let total: number | undefined = 5000
    return (at) => {
      const rate = typeof perSecond === 'number' ? perSecond : perSecond(at)
      total = rate === undefined ? undefined : (total ?? 0) + rate * 60 * this.step
      return total
    }
  }
}
