import type { z } from 'zod'
import { entry } from '../../../analysis/collections.js'
import { compactBuckets } from '../../../analysis/summaries/buckets.js'
import { spellLabels } from '../../../schemas/labels.js'
import { resourceOf, serviceOfPod } from '../../../schemas/resource.js'
import {
  Buckets,
  type MetricRecord,
  type Resource,
  SpanRecord,
  type TelemetryRecord,
} from '../../../schemas/telemetry.js'
import { TooLarge } from '../../compression/bound.js'
import { type Attributes, firstText, NO_ATTRIBUTES, parseObject, resourceFrom, textOf } from '../meaning/attributes.js'
import { clusterByLabels, namespaceByLabels } from '../meaning/prometheus.js'
import { withServiceGraphEdge } from '../meaning/service-graph.js'
import { MAX_LINKS, SPAN_KINDS, spanMeaning } from '../meaning/spans.js'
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
const CHARS_PER_RECORD = 300
/** Resource attributes that a Resource has no place for, but without which two counters would be taken for one. */
const SERIES_KEYS = [
  ...['container', 'volume', 'persistentvolumeclaim', 'hpa', 'resourcequota'].map((kind) => `k8s.${kind}.name`),
  ...['database', 'table', 'index'].map((kind) => `postgresql.${kind}.name`),
  ...['queue', 'vhost'].map((kind) => `rabbitmq.${kind}.name`),
  'mysql.instance.endpoint',
]
/** The same, for a sender that names no instance. */
const PROCESS_KEYS = ['container.id', 'process.pid', 'k8s.replicaset.name', 'k8s.job.name']
/** The Collector's prometheus receiver gives the address that it scraped under one of these. */
const SCRAPED_HOSTS = ['server.address', 'net.host.name']

/** The value that an attribute of Faultline's own holds as JSON, if it is a valid one. */
function ownValue<Value>(contract: z.ZodType<Value>, attributes: Attributes, key: string): Value | undefined {
  if (!attributes.has(key)) return undefined
  return contract.safeParse(parseObject(`{"value":${textOf(attributes.get(key))}}`)?.value).data
}

type Meaning = Pick<SpanRecord, 'failed' | 'peer' | 'detail' | 'links'>

function exactMeaning({ attributes, status }: SpanItem): Meaning {
  const detail = ownValue(SpanRecord.shape.detail, attributes, OWN.detail)
  const links = ownValue(SpanRecord.shape.links, attributes, OWN.links)?.slice(0, MAX_LINKS)
  const peer = textOf(attributes.get('peer.service'))
  return { failed: status === STATUS_ERROR, peer, ...(detail && { detail }), ...(links && { links }) }
}

function inferredMeaning(span: SpanItem, kind: SpanRecord['kind']): Meaning {
  const { status, statusMessage: message, exception, traceState } = span
  const failed = status === STATUS_ERROR ? true : status === STATUS_OK ? false : undefined
  const meaning = spanMeaning(kind, span.attributes, { failed, message, exception, traceState })
  if (kind !== 'consumer') return meaning
  const links = span.links.filter(({ traceId, spanId }) => /[^0]/.test(traceId) && /[^0]/.test(spanId))
  return links.length > 0 ? { ...meaning, links } : meaning
}

function exactResource(attributes: Attributes): Resource {
  return resourceOf(
    Object.fromEntries(Object.entries(RESOURCE_KEYS).map(([field, key]) => [field, textOf(attributes.get(key))])),
  )
}

function nameCharsOf({ resource, name, unit, labels }: MetricRecord): number {
  const { service, instance, node, namespace, cluster } = resource
  const ofResource = service.length + instance.length + node.length + namespace.length + cluster.length
  return ofResource + name.length + unit.length + labels.length
}

/** What a resource's attributes say about its items. */
interface Origin {
  sender: Resource
  exact: boolean
  /** The host and port that the metrics were scraped from; '' if they were not. */
  scraped: string
  seriesLabels: [string, string][]
}

function originOf(attributes: Attributes): Origin {
  const exact = attributes.get(OWN.exact) === true
  const sender = exact ? exactResource(attributes) : resourceFrom(attributes)
  const scraped = firstText(attributes, SCRAPED_HOSTS) && firstText(attributes, ['service.instance.id'])
  const keys = (sender.instance ? SERIES_KEYS : [...SERIES_KEYS, ...PROCESS_KEYS]).filter((key) => attributes.has(key))
  return { sender, exact, scraped, seriesLabels: keys.map((key) => [key, textOf(attributes.get(key))]) }
}

// The protobuf reader gives the same map for the same bytes, so what follows from one is worked out once.
const origins = new WeakMap<Attributes, Origin>()
const spellings = new WeakMap<Attributes, string>()

/** Turns the items of one payload into records. */
export class RecordCollector implements ItemSink {
  readonly records: TelemetryRecord[] = []
  readonly rejected: string[] = []
  private attributes = NO_ATTRIBUTES
  private origin = originOf(NO_ATTRIBUTES)
  private resources = 0
  /** Of the names and labels, which a request states once and each of its records repeats. */
  private chars = 0

  constructor(private readonly maxRecords = Number.POSITIVE_INFINITY) {}

  /** Whether Faultline wrote the resource in hand. */
  get isExact(): boolean {
    return this.origin.exact
  }

  resource(attributes: Attributes): void {
    if (++this.resources > this.maxRecords) throw this.tooMany()
    this.attributes = attributes
    this.origin = entry(origins, attributes, () => originOf(attributes))
  }

  reject(reason: string): void {
    this.count(0)
    this.rejected.push(`item ${this.records.length + this.rejected.length + 1}: ${reason}`)
  }

  span(span: SpanItem): void {
    const { attributes, startUs, endUs } = span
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
        resource: this.origin.sender,
        durationUs,
        traceId,
        spanId,
        parentSpanId: idOf(span.parentSpanId, attributes, OWN.parentSpanId),
        operation: span.name,
        kind,
        ...(this.origin.exact ? exactMeaning(span) : inferredMeaning(span, kind)),
      })
    }
  }

  log(log: LogItem): void {
    for (const record of logMeaning(log, this.origin.sender, this.attributes, this.records.length)) this.keep(record)
  }

  point({ name, unit, kind }: MetricShape, item: PointItem): void {
    const { startUs, timeUs, value, attributes } = item
    if (item.flags & NO_RECORDED_VALUE || !Number.isFinite(value)) return
    const callee = this.origin.exact && attributes.has(OWN.dependency) ? textOf(attributes.get('server')) : ''
    const observations = attributes.has(OWN.observations) ? Number(attributes.get(OWN.observations)) : item.count
    if (callee) this.keep({ signal: 'dependency', timeUs, resource: this.origin.sender, callee })
    else if (!name) this.reject('the metric has no name')
    else if (!Number.isFinite(observations ?? 0)) this.reject('the count is not a number')
    else {
      const resource = this.origin.exact ? this.origin.sender : this.subjectOf(attributes, name)
      const labels = this.labelsOf(attributes, resource)
      const point: MetricRecord = { signal: 'metric', timeUs, resource, name, unit, labels, kind, value, observations }
      const own = ownValue(Buckets, attributes, OWN.buckets)
      const buckets = own ? compactBuckets(own) : item.buckets
      if (buckets) point.buckets = buckets
      if (kind === 'delta' && startUs > 0 && startUs < timeUs) point.startUs = startUs
      for (const record of this.origin.exact ? [point] : withServiceGraphEdge(point, attributes)) this.keep(record)
    }
  }

  private labelsOf(attributes: Attributes, subject: Resource): string {
    if (attributes.has(OWN.labels)) return textOf(attributes.get(OWN.labels))
    const { scraped, seriesLabels } = this.origin
    const namesTarget = scraped !== '' && scraped !== subject.instance && !attributes.has('instance')
    const added: [string, string][] = namesTarget ? [['instance', scraped], ...seriesLabels] : seriesLabels
    const spell = (): string =>
      spellLabels([...[...attributes].map(([key, label]) => [key, textOf(label)] as const), ...added])
    return added.length > 0 ? spell() : entry(spellings, attributes, spell)
  }

  /** A scraper or a connector reports on others, and names them in each point. */
  private subjectOf(attributes: Attributes, metric: string): Resource {
    const { sender } = this.origin
    if (attributes.size === 0) return sender
    const pod = firstText(attributes, ['k8s.pod.name', 'pod'])
    const service = firstText(attributes, ['service.name'])
    const isOtherPod = pod !== '' && pod !== sender.instance
    const isOther = isOtherPod || (service !== '' && service !== sender.service)
    if (!isOther && !this.origin.scraped) return sender
    const named = firstText(attributes, ['k8s.namespace.name', 'service.namespace']) || namespaceByLabels(attributes)
    const cluster = sender.cluster || clusterByLabels(attributes, metric)
    if (!isOther) return resourceOf({ ...sender, cluster, namespace: sender.namespace || named })
    const place = { environment: sender.environment, cluster, namespace: named }
    return resourceOf({ ...place, service: service || serviceOfPod(pod), instance: isOtherPod ? pod : '' })
  }

  private keep(record: TelemetryRecord): void {
    if (record.timeUs > 0 && Number.isSafeInteger(record.timeUs)) {
      this.count(record.signal === 'metric' ? nameCharsOf(record) : 0)
      this.records.push(record)
    } else this.reject(record.timeUs ? 'its time is centuries away' : 'it has no time')
  }

  private count(chars: number): void {
    this.chars += chars
    if (this.records.length + this.rejected.length >= this.maxRecords) throw this.tooMany()
    if (this.chars > this.maxRecords * CHARS_PER_RECORD)
      throw new TooLarge("its points' names and labels are too long in all")
  }

  private tooMany(): TooLarge {
    return new TooLarge(`it may hold ${this.maxRecords.toLocaleString('en')} records; send smaller batches`)
  }
}
