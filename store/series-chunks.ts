// The stored forms of one window's readings, and of one hour's rollups, for a block of signals.
import { deflateRawSync, inflateRawSync } from 'node:zlib'
import { z } from 'zod'
import type { Details, Frame } from '../analysis/memory/frame.js'
import { avroTypeOf, Bytes, Level, Name } from '../schemas/avro.js'
import { columnCodec, DEFLATE } from '../schemas/columns.js'
import { EnvironmentError } from '../schemas/errors.js'
import type { Observation } from '../schemas/series.js'
import { HOUR_MS, type Rollup } from '../schemas/series-query.js'
import type { SeriesTables } from './series-tables.js'

/** Signals to a chunk. Reading one signal decodes its block; writing a window takes a row for each block. */
export const BLOCK_SIZE = 1024

/** Values by their signal's place in the block. */
export type Chunk<Value> = [place: number, value: Value][]

export type Content = Pick<SeriesTables['series_chunks'], 'format' | 'bytes'>

/** Each is written in the first of its formats. */
const FORMATS = {
  readings: ['faultline.Readings/3', 'faultline.Readings/2'],
  rollups: ['faultline.Rollups/2'],
} satisfies Record<string, [string, ...string[]]>

const deflate = (bytes: Uint8Array): Buffer => deflateRawSync(bytes, { ...DEFLATE, level: 6 })

function bytesOf(kind: keyof typeof FORMATS, { format, bytes }: Content): Buffer {
  if (!FORMATS[kind].includes(format))
    throw new EnvironmentError(`the store holds ${kind} as ${format}; this release reads ${FORMATS[kind][0]}`)
  return Buffer.from(new Uint8Array(bytes).buffer)
}

/** A copy, so that typed arrays can be laid over it. */
const inflateAligned = (bytes: Buffer): ArrayBuffer => new Uint8Array(inflateRawSync(bytes)).buffer

/** Each part is deflated by itself, since most readers need only the numbers. A part with no details is empty. */
const StoredReadings = z.object({
  /** A double for each place, NaN where there is no reading, and then a float for each place's count. */
  numbers: Bytes,
  ofEvents: Bytes,
  details: Bytes,
})
const storedReadings = avroTypeOf('Readings', StoredReadings).type

const detailsCodec = columnCodec(
  'Details',
  1,
  z.object({
    rows: z.array(
      z.object({
        /** The place, or if it is negative, how far that is past the row before's. */
        place: z.int(),
        pods: z.array(z.object({ instance: Name, value: Level, count: z.number() })).optional(),
        traceId: z.string().optional(),
        /** The rare fields, as JSON. */
        others: z.string().optional(),
      }),
    ),
  }),
  { earlier: {}, deflate: true },
)

function packDetails(chunk: Chunk<Observation>): Buffer {
  const rows: Parameters<typeof detailsCodec.encode>[0]['rows'] = []
  let before = -1
  for (const [place, { reading }] of chunk.toSorted(([a], [b]) => a - b)) {
    const { pods, traceId, atMs, sample, fault } = reading
    const others = (atMs ?? sample ?? fault) === undefined ? undefined : JSON.stringify({ atMs, sample, fault })
    if ((pods ?? traceId ?? others) === undefined) continue
    rows.push({ place: before - place, pods: pods?.slice(), traceId, others })
    before = place
  }
  return rows.length > 0 ? detailsCodec.encode({ rows }) : Buffer.alloc(0)
}

export function packReadings(chunk: Chunk<Observation>): Content {
  const places = 1 + Math.max(...chunk.map(([place]) => place))
  const numbers = new ArrayBuffer(12 * places)
  const values = new Float64Array(numbers, 0, places).fill(Number.NaN)
  const counts = new Float32Array(numbers, 8 * places)
  for (const [place, { reading }] of chunk) {
    values[place] = reading.value
    counts[place] = reading.count
  }
  const stored: z.infer<typeof StoredReadings> = {
    numbers: deflate(new Uint8Array(numbers)),
    ofEvents: packDetails(chunk.filter(([, { signal }]) => signal.modality === 'event')),
    details: packDetails(chunk.filter(([, { signal }]) => signal.modality !== 'event')),
  }
  return { format: FORMATS.readings[0], bytes: storedReadings.toBuffer(stored) }
}

/**
 * `slots` has the frame's slot for each place of the block, or -1 for a signal that is not wanted. `lastMs` is given the
 * window's end at each place that has a reading.
 */
export function unpackReadings(content: Content, slots: Int32Array, frame: Frame, lastMs: Float64Array): void {
  const stored: z.infer<typeof StoredReadings> = storedReadings.fromBuffer(bytesOf('readings', content))
  const numbers = inflateAligned(stored.numbers)
  const places = numbers.byteLength / 12
  const [values, counts] = [new Float64Array(numbers, 0, places), new Float32Array(numbers, 8 * places)]
  for (let place = 0; place < places; place++) {
    const slot = slots[place] as number
    if (slot < 0 || Number.isNaN(values[place])) continue
    lastMs[place] = frame.endMs
    frame.values[slot] = values[place] as number
    frame.counts[slot] = counts[place] as number
  }
  putDetails(stored.ofEvents, slots, frame.ofEvents)
}

/** The details that `unpackReadings` leaves out. */
export function unpackDetails(content: Content, slots: Int32Array, into: Details): void {
  const stored: z.infer<typeof StoredReadings> = storedReadings.fromBuffer(bytesOf('readings', content))
  putDetails(stored.details, slots, into)
}

function putDetails(bytes: Buffer, slots: Int32Array, into: Details): void {
  let at = -1
  for (const { place, pods, traceId, others } of bytes.length > 0 ? detailsCodec.decode(bytes).rows : []) {
    at = place < 0 ? at - place : place
    const slot = slots[at] ?? -1
    if (slot >= 0) into.put(slot, others ? { pods, traceId, ...JSON.parse(others) } : { pods, traceId })
  }
}

const ROLLUP_FIELDS = 8

/** Eight floats for each rollup, the first of which is its place. */
export function packRollups(chunk: Chunk<Rollup>): Content {
  const numbers = chunk.flatMap(([place, { readings, min, max, median, low, high, troubled }]) => {
    return [place, readings, min, max, median, low, high, Number(troubled)]
  })
  return { format: FORMATS.rollups[0], bytes: deflate(new Uint8Array(Float32Array.from(numbers).buffer)) }
}

/** Adds each rollup to the list at its place, if there is one. */
export function unpackRollups(content: Content, endMs: number, lists: readonly (Rollup[] | undefined)[]): void {
  const numbers = new Float32Array(inflateAligned(bytesOf('rollups', content)))
  for (let at = 0; at < numbers.length; at += ROLLUP_FIELDS) {
    const list = lists[numbers[at] as number]
    if (!list) continue
    const [readings = 0, min = 0, max = 0, median = 0, low = 0, high = 0, troubled] = numbers.subarray(
      at + 1,
      at + ROLLUP_FIELDS,
    )
    list.push({ startMs: endMs - HOUR_MS, readings, min, max, median, low, high, troubled: troubled === 1 })
  }
}
