import type protobuf from 'protobufjs/minimal.js'
import { parseLabels, spellLabels } from '../../../schemas/labels.js'
import type {
  DependencyRecord,
  EventRecord,
  LogRecord,
  MetricRecord,
  SpanRecord,
  TelemetryRecord,
} from '../../../schemas/telemetry.js'
import { SPAN_KINDS } from '../meaning/spans.js'
import { CUMULATIVE, DELTA, OWN, STATUS_ERROR } from './items.js'
import { fixed64, nested, varint } from './wire.js'

type Writer = protobuf.Writer

const TWO_32 = 2 ** 32
const TRACE_ID = /^(?!0+$)[0-9a-f]{32}$/
const SPAN_ID = /^(?!0+$)[0-9a-f]{16}$/

export function writeAttribute(writer: Writer, field: number, key: string, value: string | number | boolean): void {
  writer.uint32(nested(field)).fork().uint32(nested(1)).string(key).uint32(nested(2)).fork()
  if (typeof value === 'string') writer.uint32(nested(1)).string(value)
  else if (typeof value === 'number') writer.uint32(fixed64(4)).double(value)
  else writer.uint32(varint(2)).bool(value)
  writer.ldelim().ldelim()
}

/** Nanoseconds overflow a double, so each half is multiplied on its own. */
function writeTime(writer: Writer, field: number, timeUs: number): void {
  const lowNs = (timeUs % TWO_32) * 1000
  writer
    .uint32(fixed64(field))
    .fixed32(lowNs % TWO_32)
    .fixed32(Math.floor(timeUs / TWO_32) * 1000 + Math.floor(lowNs / TWO_32))
}

const idBytes = Buffer.alloc(16)
const spanIdBytes = idBytes.subarray(0, 8)

/** An id that is not hex of OTLP's length travels as an attribute. */
function writeId(writer: Writer, field: number, id: string, attributeField: number, ownKey: string): void {
  const ofTrace = ownKey === OWN.traceId
  if ((ofTrace ? TRACE_ID : SPAN_ID).test(id)) {
    idBytes.write(id, 'hex')
    writer.uint32(nested(field)).bytes(ofTrace ? idBytes : spanIdBytes)
  } else if (id) writeAttribute(writer, attributeField, ownKey, id)
}

function writeSpan(writer: Writer, span: SpanRecord): void {
  writeId(writer, 1, span.traceId, 9, OWN.traceId)
  writeId(writer, 2, span.spanId, 9, OWN.spanId)
  writeId(writer, 4, span.parentSpanId, 9, OWN.parentSpanId)
  writer.uint32(nested(5)).string(span.operation).uint32(varint(6)).uint32(SPAN_KINDS.indexOf(span.kind))
  if (span.durationUs < span.timeUs) writeTime(writer, 7, span.timeUs - span.durationUs)
  else writeAttribute(writer, 9, OWN.durationUs, span.durationUs)
  writeTime(writer, 8, span.timeUs)
  if (span.peer) writeAttribute(writer, 9, 'peer.service', span.peer)
  if (span.detail) writeAttribute(writer, 9, OWN.detail, JSON.stringify(span.detail))
  if (span.links) writeAttribute(writer, 9, OWN.links, JSON.stringify(span.links))
  if (span.failed) writer.uint32(nested(15)).fork().uint32(varint(3)).uint32(STATUS_ERROR).ldelim()
}

function writeLog(writer: Writer, log: LogRecord | EventRecord): void {
  writeTime(writer, 1, log.timeUs)
  writer.uint32(nested(5)).fork().uint32(nested(1)).string(log.text).ldelim()
  if (log.signal === 'event') writer.uint32(nested(12)).string(OWN.event + log.kind)
  else {
    writer.uint32(varint(2)).uint32(log.severity)
    writeId(writer, 9, log.traceId, 6, OWN.traceId)
    writeId(writer, 10, log.spanId, 6, OWN.spanId)
  }
}

/** Real attributes where they spell the same labels again; otherwise the text itself. */
function labelAttributes(labels: string, plain: boolean): Iterable<[string, string]> {
  const pairs = plain && !labels.includes(OWN.event) ? parseLabels(labels) : undefined
  return pairs && spellLabels(pairs) === labels ? pairs : [[OWN.labels, labels]]
}

function writeMetric(writer: Writer, point: MetricRecord): void {
  const { timeUs, startUs, name, unit, labels, kind, value, observations, buckets } = point
  const histogram = kind !== 'gauge' && observations !== null && Number.isSafeInteger(observations) && observations > 0
  const plain = histogram || observations === null
  const attributeField = histogram ? 9 : 7
  writer.uint32(nested(1)).string(name).uint32(nested(3)).string(unit)
  writer
    .uint32(nested(histogram ? 9 : kind === 'gauge' ? 5 : 7))
    .fork()
    .uint32(nested(1))
    .fork()
  if (startUs) writeTime(writer, 2, startUs)
  writeTime(writer, 3, timeUs)
  if (histogram) writer.uint32(fixed64(4)).fixed64(observations)
  writer.uint32(fixed64(histogram ? 5 : 4)).double(value)
  if (!plain) writeAttribute(writer, attributeField, OWN.observations, observations ?? 0)
  if (buckets) writeAttribute(writer, attributeField, OWN.buckets, JSON.stringify(buckets))
  if (labels || !plain || buckets)
    for (const [key, text] of labelAttributes(labels, plain && !buckets))
      writeAttribute(writer, attributeField, key, text)
  writer.ldelim()
  if (kind !== 'gauge') writer.uint32(varint(2)).uint32(kind === 'delta' ? DELTA : CUMULATIVE)
  if (kind !== 'gauge' && !histogram) writer.uint32(varint(3)).bool(true)
  writer.ldelim()
}

function writeDependency(writer: Writer, { timeUs, resource, callee }: DependencyRecord): void {
  writer.uint32(nested(1)).string(OWN.dependency).uint32(nested(5)).fork().uint32(nested(1)).fork()
  writeTime(writer, 3, timeUs)
  writer.uint32(fixed64(4)).double(1)
  writeAttribute(writer, 7, OWN.dependency, true)
  writeAttribute(writer, 7, 'client', resource.service)
  writeAttribute(writer, 7, 'server', callee)
  writer.ldelim().ldelim()
}

/** Writes the record as an item of a scope. */
export function writeItem(writer: Writer, record: TelemetryRecord): void {
  writer.uint32(nested(2)).fork()
  if (record.signal === 'span') writeSpan(writer, record)
  else if (record.signal === 'metric') writeMetric(writer, record)
  else if (record.signal === 'dependency') writeDependency(writer, record)
  else writeLog(writer, record)
  writer.ldelim()
}
