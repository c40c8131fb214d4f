import { compactBuckets, exponentialBuckets } from '../../../analysis/summaries/buckets.js'
import { type Attributes, NO_ATTRIBUTES } from '../meaning/attributes.js'
import { EXCEPTION_ATTRIBUTES, MAX_LINKS, OUTCOME_ATTRIBUTES, TARGET_ATTRIBUTES } from '../meaning/spans.js'
import {
  type ItemSink,
  type LogItem,
  type MetricType,
  metricKindOf,
  type OtlpSignal,
  OWN,
  type PointItem,
  type SpanItem,
} from './items.js'
import { LOG_ATTRIBUTES } from './log-meaning.js'
import { fixed64, nested, varint, Wire } from './wire.js'

// Field numbers are those of opentelemetry-proto's trace.proto, logs.proto and metrics.proto.

const WANTED = new Set([...OUTCOME_ATTRIBUTES, ...TARGET_ATTRIBUTES, ...Object.values(OWN)])
/** The maps that `joined` made, which are not shared. */
const JOINED = new WeakSet<Attributes>()
const WANTED_OF_LOGS = new Set([...LOG_ATTRIBUTES, ...Object.values(OWN)])
const WANTED_OF_EVENTS = new Set(EXCEPTION_ATTRIBUTES)

function readEvent(wire: Wire, span: SpanItem): void {
  const attributes = new Map<string, unknown>()
  wire.fields(wire.end(), (tag) => tag === nested(3) && wire.attribute(attributes, WANTED_OF_EVENTS))
  if (EXCEPTION_ATTRIBUTES.some((key) => attributes.has(key))) span.exception = attributes
}

function readLink(wire: Wire, span: SpanItem): void {
  const link = { traceId: '', spanId: '' }
  wire.fields(wire.end(), (tag) => {
    if (tag === nested(1)) link.traceId = wire.text('hex')
    else if (tag === nested(2)) link.spanId = wire.text('hex')
  })
  span.links.push(link)
}

function readSpan(wire: Wire, sink: ItemSink): void {
  const span: SpanItem = {
    traceId: '',
    spanId: '',
    parentSpanId: '',
    name: '',
    kind: 0,
    startUs: 0,
    endUs: 0,
    status: 0,
    statusMessage: '',
    traceState: '',
    exception: undefined,
    links: [],
    attributes: NO_ATTRIBUTES,
  }
  let attributes: Map<string, unknown> | undefined
  wire.fields(wire.end(), (tag) => {
    if (tag === nested(1)) span.traceId = wire.text('hex')
    else if (tag === nested(2)) span.spanId = wire.text('hex')
    else if (tag === nested(3)) span.traceState = wire.text()
    else if (tag === nested(11)) readEvent(wire, span)
    else if (tag === nested(13) && span.links.length < MAX_LINKS) readLink(wire, span)
    else if (tag === nested(4)) span.parentSpanId = wire.text('hex')
    else if (tag === nested(5)) span.name = wire.text()
    else if (tag === varint(6)) span.kind = wire.reader.uint32()
    else if (tag === fixed64(7)) span.startUs = wire.timeUs()
    else if (tag === fixed64(8)) span.endUs = wire.timeUs()
    else if (tag === nested(9)) {
      attributes ??= new Map()
      wire.attribute(attributes, WANTED)
      span.attributes = attributes
    } else if (tag === nested(15)) {
      wire.fields(wire.end(), (inner) => {
        if (inner === varint(3)) span.status = wire.reader.uint32()
        else if (inner === nested(2)) span.statusMessage = wire.text()
      })
    }
  })
  sink.span(span)
}

function readLog(wire: Wire, sink: ItemSink): void {
  const attributes = new Map<string, unknown>()
  const log: LogItem = {
    timeUs: 0,
    observedUs: 0,
    severity: 0,
    severityText: '',
    eventName: '',
    body: '',
    traceId: '',
    spanId: '',
    attributes,
  }
  for (let end = wire.end(), tag = wire.next(end); tag; tag = wire.next(end)) {
    if (tag === fixed64(1)) log.timeUs = wire.timeUs()
    else if (tag === varint(2)) log.severity = wire.reader.uint32()
    else if (tag === nested(3)) log.severityText = wire.name()
    else if (tag === nested(5)) log.body = wire.anyValue()
    else if (tag === nested(6)) wire.attribute(attributes, WANTED_OF_LOGS)
    else if (tag === nested(9)) log.traceId = wire.text('hex')
    else if (tag === nested(10)) log.spanId = wire.text('hex')
    else if (tag === fixed64(11)) log.observedUs = wire.timeUs()
    else if (tag === nested(12)) log.eventName = wire.text()
    else wire.skip(tag)
  }
  sink.log(log)
}

interface PointLayout {
  type: MetricType
  attributes: number
  flags: number
}

const LAYOUTS = new Map<number, PointLayout>([
  [nested(5), { type: 'gauge', attributes: nested(7), flags: varint(8) }],
  [nested(7), { type: 'sum', attributes: nested(7), flags: varint(8) }],
  [nested(9), { type: 'histogram', attributes: nested(9), flags: varint(10) }],
  [nested(10), { type: 'exponentialHistogram', attributes: nested(1), flags: varint(10) }],
  [nested(11), { type: 'summary', attributes: nested(7), flags: varint(8) }],
])

/** Reads the fields that hold a histogram's buckets, and then gives the buckets. */
interface BucketReader {
  read(tag: number): void
  buckets(): PointItem['buckets']
}

function explicitReader(wire: Wire): BucketReader {
  const counts: number[] = []
  const bounds: number[] = []
  return {
    read(tag) {
      if (tag >> 3 === 6) wire.repeated(tag, () => counts.push(wire.fixedInteger()))
      else if (tag >> 3 === 7) wire.repeated(tag, () => bounds.push(wire.reader.double()))
    },
    buckets: () => compactBuckets({ bounds, counts }),
  }
}

function exponentialReader(wire: Wire): BucketReader {
  const histogram = { scale: 0, zeroCount: 0, offset: 0, counts: [] as number[] }
  return {
    read(tag) {
      if (tag === varint(6)) histogram.scale = wire.reader.sint32()
      else if (tag === fixed64(7)) histogram.zeroCount = wire.fixedInteger()
      else if (tag === nested(8)) {
        wire.fields(wire.end(), (inner) => {
          if (inner === varint(1)) histogram.offset = wire.reader.sint32()
          else if (inner >> 3 === 2) wire.repeated(inner, () => histogram.counts.push(wire.integer()))
        })
      }
    },
    buckets: () => exponentialBuckets(histogram),
  }
}

const BUCKET_READERS: Partial<Record<MetricType, (wire: Wire) => BucketReader>> = {
  histogram: explicitReader,
  exponentialHistogram: exponentialReader,
}

/** Encoders write all of a message's attributes in one run, but protobuf does not promise it. */
function joined(before: Attributes, more: Attributes): Attributes {
  if (before.size === 0) return more
  const all = JOINED.has(before) ? (before as Map<string, unknown>) : new Map(before)
  for (const [key, value] of more) all.set(key, value)
  JOINED.add(all)
  return all
}

function readPoint(wire: Wire, layout: PointLayout): PointItem {
  const single = layout.type === 'gauge' || layout.type === 'sum'
  const point: PointItem = {
    startUs: 0,
    timeUs: 0,
    value: single ? Number.NaN : 0,
    count: single ? null : 0,
    buckets: undefined,
    flags: 0,
    attributes: NO_ATTRIBUTES,
  }
  const histogram = BUCKET_READERS[layout.type]?.(wire)
  const end = wire.end()
  wire.fields(end, (tag) => {
    if (tag === layout.attributes) point.attributes = joined(point.attributes, wire.sharedAttributes(tag, end))
    else if (tag === layout.flags) point.flags = wire.reader.uint32()
    else if (tag === fixed64(2)) point.startUs = wire.timeUs()
    else if (tag === fixed64(3)) point.timeUs = wire.timeUs()
    else if (tag === fixed64(single ? 4 : 5)) point.value = wire.reader.double()
    else if (tag === fixed64(6) && single) point.value = wire.fixedInteger()
    else if (tag === fixed64(4)) point.count = wire.fixedInteger()
    else histogram?.read(tag)
  })
  point.buckets = histogram?.buckets()
  return point
}

function readMetric(wire: Wire, sink: ItemSink): void {
  let [name, unit, temporality, monotonic] = ['', '', 0, false]
  const pointsAt: number[] = []
  let pointLayout: PointLayout | undefined
  wire.fields(wire.end(), (tag) => {
    const layout = LAYOUTS.get(tag)
    if (tag === nested(1)) name = wire.name()
    else if (tag === nested(3)) unit = wire.name()
    else if (layout) {
      pointLayout = layout
      pointsAt.length = 0
      wire.fields(wire.end(), (inner) => {
        if (inner === nested(1)) pointsAt.push(wire.passOver())
        else if (inner === varint(2)) temporality = wire.reader.uint32()
        else if (inner === varint(3)) monotonic = wire.reader.bool()
      })
    }
  })
  if (!pointLayout) return
  // The fields that say what the points are may follow them.
  const shape = { name, unit, kind: metricKindOf(pointLayout.type, temporality, monotonic) }
  const end = wire.reader.pos
  for (const at of pointsAt) {
    wire.reader.pos = at
    sink.point(shape, readPoint(wire, pointLayout))
  }
  wire.reader.pos = end
}

function readResource(wire: Wire, before = NO_ATTRIBUTES): Attributes {
  let attributes = before
  const end = wire.end()
  wire.fields(end, (tag) => {
    if (tag === nested(1)) attributes = joined(attributes, wire.sharedAttributes(tag, end))
  })
  return attributes
}

/** `at` is just after the field's tag. */
export function readResourceAt(bytes: Uint8Array, at: number, sink: ItemSink): void {
  sink.resource(readResource(new Wire(bytes, at)))
}

export function readSpanAt(bytes: Uint8Array, at: number, sink: ItemSink): void {
  readSpan(new Wire(bytes, at), sink)
}

/** The three signals share their outer layers: resources, which hold scopes, which hold items. */
function eachItem(wire: Wire, onResource: ItemSink['resource'], readItem: (wire: Wire) => void): void {
  wire.fields(wire.reader.len, (outer) => {
    if (outer !== nested(1)) throw new Error('it does not begin with a list of resources')
    let attributes = NO_ATTRIBUTES
    let announced = false
    wire.twice(
      (tag) => {
        if (tag === nested(1)) attributes = readResource(wire, attributes)
      },
      (tag) => {
        if (tag !== nested(2)) return
        if (!announced) onResource(attributes)
        announced = true
        wire.fields(wire.end(), (inner) => inner === nested(2) && readItem(wire))
      },
    )
  })
}

export function readProtobuf(signal: OtlpSignal, bytes: Uint8Array, sink: ItemSink, maxValues?: number): void {
  const read = { traces: readSpan, metrics: readMetric, logs: readLog }[signal]
  eachItem(
    new Wire(bytes, 0, maxValues),
    (attributes) => sink.resource(attributes),
    (wire) => read(wire, sink),
  )
}

/** A file does not say which signal it holds, but only spans and logs have times of their own, in different fields. */
export function signalOfProtobuf(bytes: Uint8Array): OtlpSignal {
  let signal: OtlpSignal = 'metrics'
  eachItem(
    new Wire(bytes),
    () => {},
    (wire) =>
      wire.fields(wire.end(), (tag) => {
        if (tag === fixed64(7) || tag === fixed64(8)) signal = 'traces'
        else if (tag === fixed64(1) || tag === fixed64(11)) signal = 'logs'
      }),
  )
  return signal
}
