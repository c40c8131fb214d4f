import { entry } from '../../analysis/collections.js'
import {
  EventKind,
  MetricKind,
  type MetricRecord,
  type Resource,
  SpanRecord,
  type TelemetryRecord,
} from '../../schemas/telemetry.js'

// A block is a count, that many doubles, then a JSON array of the strings that the doubles point to.
// It lives only as long as the process, so the layout needs no version.
const SIGNALS = ['span', 'log', 'metric', 'event', 'dependency'] as const
const SPAN_KINDS = SpanRecord.shape.kind.options
const MAX_FIELDS = 13

const asJson = (value: object | undefined): string => (value ? JSON.stringify(value) : '')

/** Packs runs of records. Resources stay in memory, so that they come back as the same objects. */
export class BlockCodec {
  private resources: Resource[] = []
  private readonly resourceIds = new Map<Resource, number>()
  private scratch = new Float64Array()

  pack(records: TelemetryRecord[]): Buffer {
    if (this.scratch.length <= records.length * MAX_FIELDS)
      this.scratch = new Float64Array(1 + records.length * MAX_FIELDS)
    const numbers = this.scratch
    const strings = ['']
    const seen = new Map<string, number>()
    let size = 1
    const put = (value: number): void => {
      numbers[size++] = value
    }
    const putUnique = (text: string): void => put(text ? strings.push(text) - 1 : 0)
    const putCommon = (text: string): void => {
      let index = text ? seen.get(text) : 0
      if (index === undefined) {
        index = strings.push(text) - 1
        seen.set(text, index)
      }
      put(index)
    }
    for (const record of records) {
      put(SIGNALS.indexOf(record.signal))
      put(record.timeUs)
      put(this.idOf(record.resource))
      if (record.signal === 'span') {
        put(record.durationUs)
        putUnique(record.traceId)
        putUnique(record.spanId)
        putUnique(record.parentSpanId)
        putCommon(record.operation)
        put(SPAN_KINDS.indexOf(record.kind))
        put(Number(record.failed))
        putCommon(record.peer)
        putCommon(asJson(record.detail))
        putUnique(asJson(record.links))
      } else if (record.signal === 'log') {
        put(record.severity)
        putUnique(record.text)
        putUnique(record.traceId)
        putUnique(record.spanId)
      } else if (record.signal === 'metric') {
        putCommon(record.name)
        putCommon(record.unit)
        putCommon(record.labels)
        put(MetricKind.options.indexOf(record.kind))
        put(record.value)
        put(record.observations ?? Number.NaN)
        putUnique(asJson(record.buckets))
        put(record.startUs ?? 0)
      } else if (record.signal === 'event') {
        put(EventKind.options.indexOf(record.kind))
        putUnique(record.text)
      } else putCommon(record.callee)
    }
    numbers[0] = size
    const json = JSON.stringify(strings)
    const block = Buffer.allocUnsafe(size * 8 + Buffer.byteLength(json))
    block.set(new Uint8Array(numbers.buffer, 0, size * 8))
    block.write(json, size * 8)
    return block
  }

  /** Appends the block's records to `records`. */
  unpack(block: Buffer, records: TelemetryRecord[]): void {
    const aligned = block.byteOffset % 8 ? new Uint8Array(block) : block
    const numbers = new Float64Array(aligned.buffer, aligned.byteOffset, aligned.length >> 3)
    const size = numbers[0] ?? 0
    const strings: string[] = JSON.parse(block.toString('utf8', size * 8))
    let at = 1
    const next = (): number => numbers[at++] as number
    const oneOf = <Item>(items: readonly Item[]): Item => items[next()] as Item
    const text = (): string => strings[next()] as string
    const orNull = (value: number): number | null => (Number.isNaN(value) ? null : value)
    const parsed = new Map<string, unknown>()
    /** Sets an optional field from its JSON, if it has one. */
    const restore = <Target>(record: Target, key: keyof Target): void => {
      const json = text()
      if (json) record[key] = entry(parsed, json, () => JSON.parse(json)) as Target[keyof Target]
    }
    while (at < size) {
      const signal = oneOf(SIGNALS)
      const timeUs = next()
      const resource = oneOf(this.resources)
      if (signal === 'span') {
        const span: SpanRecord = {
          signal,
          timeUs,
          resource,
          durationUs: next(),
          traceId: text(),
          spanId: text(),
          parentSpanId: text(),
          operation: text(),
          kind: oneOf(SPAN_KINDS),
          failed: next() === 1,
          peer: text(),
        }
        restore(span, 'detail')
        restore(span, 'links')
        records.push(span)
      } else if (signal === 'log') {
        records.push({ signal, timeUs, resource, severity: next(), text: text(), traceId: text(), spanId: text() })
      } else if (signal === 'metric') {
        const point: MetricRecord = {
          signal,
          timeUs,
          resource,
          name: text(),
          unit: text(),
          labels: text(),
          kind: oneOf(MetricKind.options),
          value: next(),
          observations: orNull(next()),
        }
        restore(point, 'buckets')
        const startUs = next()
        records.push(startUs ? { ...point, startUs } : point)
      } else if (signal === 'event') {
        records.push({ signal, timeUs, resource, kind: oneOf(EventKind.options), text: text() })
      } else records.push({ signal, timeUs, resource, callee: text() })
    }
  }

  /** Changes the resources of what has been packed already. */
  replaceResources(replace: (resource: Resource) => Resource): void {
    this.resources = this.resources.map(replace)
  }

  private idOf(resource: Resource): number {
    let id = this.resourceIds.get(resource)
    if (id === undefined) {
      id = this.resources.push(resource) - 1
      this.resourceIds.set(resource, id)
    }
    return id
  }
}
