import { InputError, messageOf } from '../../../schemas/errors.js'
import { TooLarge } from '../../compression/bound.js'
import { fixed64, nested, varint, Wire } from '../otlp/wire.js'

/** In the order of the protocol's numbers. */
const TYPES = ['unknown', 'counter', 'gauge', 'histogram', 'gauge-histogram', 'summary'] as const
const GAUGE_RESET_HINT = 3
/** Two bytes can stand for a series or a sample, so a limit on bytes alone does not bound the memory. */
export const MAX_ITEMS = 200_000

export type MetricType = (typeof TYPES)[number]

export interface Sample {
  timeMs: number
  /** For a native histogram, its sum. */
  value: number
  /** For a native histogram, its count; otherwise null. */
  observations: number | null
  isGaugeHistogram?: boolean
}

export interface TimeSeries {
  labels: Map<string, string>
  samples: Sample[]
}

export interface WriteRequest {
  series: TimeSeries[]
  metadata: { family: string; type: MetricType }[]
}

function readLabel(wire: Wire, into: Map<string, string>): void {
  let [name, value] = ['', '']
  wire.fields(wire.end(), (tag) => {
    if (tag === nested(1)) name = wire.text()
    else if (tag === nested(2)) value = wire.text()
  })
  // To Prometheus, an empty label is no label.
  if (value) into.set(name, value)
}

function readSample(wire: Wire): Sample {
  const sample: Sample = { timeMs: 0, value: 0, observations: null }
  wire.fields(wire.end(), (tag) => {
    if (tag === fixed64(1)) sample.value = wire.reader.double()
    else if (tag === varint(2)) sample.timeMs = wire.integer()
  })
  return sample
}

function readNativeHistogram(wire: Wire): Sample {
  const sample: Sample = { timeMs: 0, value: 0, observations: 0 }
  wire.fields(wire.end(), (tag) => {
    if (tag === varint(1)) sample.observations = wire.integer()
    else if (tag === fixed64(2)) sample.observations = wire.reader.double()
    else if (tag === fixed64(3)) sample.value = wire.reader.double()
    else if (tag === varint(14)) sample.isGaugeHistogram = wire.reader.uint32() === GAUGE_RESET_HINT
    else if (tag === varint(15)) sample.timeMs = wire.integer()
  })
  return sample
}

function readSeries(wire: Wire, count: () => void): TimeSeries {
  const series: TimeSeries = { labels: new Map(), samples: [] }
  wire.fields(wire.end(), (tag) => {
    if (tag === nested(1)) readLabel(wire, series.labels)
    else if (tag === nested(2)) series.samples.push(readSample(wire))
    else if (tag === nested(4)) series.samples.push(readNativeHistogram(wire))
    if (tag !== nested(1)) count()
  })
  return series
}

function readMetadata(wire: Wire): WriteRequest['metadata'][number] {
  const metadata = { family: '', type: 'unknown' as MetricType }
  wire.fields(wire.end(), (tag) => {
    if (tag === varint(1)) metadata.type = TYPES[wire.reader.uint32()] ?? 'unknown'
    else if (tag === nested(2)) metadata.family = wire.text()
  })
  return metadata
}

/** Reads the protobuf of Prometheus remote write 1.0. */
export function readWriteRequest(bytes: Uint8Array): WriteRequest {
  const wire = new Wire(bytes)
  const request: WriteRequest = { series: [], metadata: [] }
  let items = 0
  const count = (): void => {
    if (++items > MAX_ITEMS) throw new TooLarge(`it may hold ${MAX_ITEMS.toLocaleString('en')} series and samples`)
  }
  try {
    wire.fields(bytes.length, (tag) => {
      count()
      if (tag === nested(1)) request.series.push(readSeries(wire, count))
      else if (tag === nested(3)) request.metadata.push(readMetadata(wire))
    })
  } catch (error) {
    throw error instanceof TooLarge ? error : new InputError(`malformed remote write: ${messageOf(error)}`)
  }
  return request
}
