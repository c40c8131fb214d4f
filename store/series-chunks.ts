import { deflateRawSync, inflateRawSync } from 'node:zlib'
import avsc from 'avsc'
import { entry } from '../analysis/collections.js'
import { EnvironmentError } from '../schemas/errors.js'
import type { Reading } from '../schemas/series.js'
import { HOUR_MS, type Rollup } from '../schemas/series-query.js'
import type { SeriesTables } from './series-tables.js'

/** Signals to a chunk. Reading one signal decodes its block; writing a window takes a row for each block. */
export const BLOCK_SIZE = 256

/** Values by their signal's place in the block. */
export type Chunk<Value> = [slot: number, value: Value][]

export interface ChunkCodec<Value> {
  kind: SeriesTables['series_chunks']['kind']
  format: string
  encode(chunk: Chunk<Value>): Buffer
  decode(bytes: Buffer, endMs: number, take: (slot: number, value: Value) => void): void
}

const array = (items: unknown): object => ({ type: 'array', items })
const record = (name: string, fields: Record<string, unknown>): object => ({
  type: 'record',
  name,
  fields: Object.entries(fields).map(([field, type]) => ({ name: field, type })),
})

interface StoredReadings {
  /** Pods' names, each once. */
  instances: string[]
  readings: {
    slot: number
    lengthMs: number
    value: number
    count: number
    pods: { instance: number; value: number; count: number }[] | null
    /** The other fields as JSON, if there are any. */
    details: string | null
  }[]
}

const storedReadings = avsc.Type.forSchema(
  record('Readings', {
    instances: array('string'),
    readings: array(
      record('Reading', {
        slot: 'int',
        lengthMs: 'long',
        value: 'double',
        count: 'double',
        pods: ['null', array(record('Pod', { instance: 'int', value: 'double', count: 'double' }))],
        details: ['null', 'string'],
      }),
    ),
  }) as avsc.Schema,
)

export const readingsCodec: ChunkCodec<Reading> = {
  kind: 'readings',
  format: 'faultline.Readings/1+deflate',
  encode(chunk) {
    const instances = new Map<string, number>()
    const readings = chunk.map(([slot, { startMs, endMs, value, count, pods, ...rest }]) => {
      const details = JSON.stringify(rest)
      return {
        slot,
        lengthMs: Math.round(endMs - startMs),
        value,
        count,
        pods: pods?.map((pod) => ({ ...pod, instance: entry(instances, pod.instance, () => instances.size) })) ?? null,
        details: details === '{}' ? null : details,
      }
    })
    return storedReadings.toBuffer({ instances: [...instances.keys()], readings } satisfies StoredReadings)
  },
  decode(bytes, endMs, take) {
    const { instances, readings }: StoredReadings = storedReadings.fromBuffer(bytes)
    for (const { slot, lengthMs, value, count, pods, details } of readings) {
      const reading: Reading = { startMs: endMs - lengthMs, endMs, value, count }
      if (pods) {
        reading.pods = pods.map((pod) => ({
          instance: instances[pod.instance] ?? '',
          value: pod.value,
          count: pod.count,
        }))
      }
      take(slot, details ? Object.assign(reading, JSON.parse(details)) : reading)
    }
  },
}

const storedRollups = avsc.Type.forSchema(
  array(
    record('Rollup', {
      slot: 'int',
      readings: 'int',
      min: 'float',
      max: 'float',
      median: 'float',
      low: 'float',
      high: 'float',
      troubled: 'boolean',
    }),
  ) as avsc.Schema,
)

export const rollupsCodec: ChunkCodec<Rollup> = {
  kind: 'rollups',
  format: 'faultline.Rollups/1+deflate',
  encode: (chunk) => storedRollups.toBuffer(chunk.map(([slot, rollup]) => ({ slot, ...rollup }))),
  decode(bytes, endMs, take) {
    const stored: (Omit<Rollup, 'startMs'> & { slot: number })[] = storedRollups.fromBuffer(bytes)
    for (const { slot, readings, min, max, median, low, high, troubled } of stored) {
      take(slot, { startMs: endMs - HOUR_MS, readings, min, max, median, low, high, troubled })
    }
  },
}

type Content = Pick<SeriesTables['series_chunks'], 'format' | 'bytes'>

export function packChunk<Value>(codec: ChunkCodec<Value>, chunk: Chunk<Value>): Content {
  return { format: codec.format, bytes: deflateRawSync(codec.encode(chunk), { level: 1 }) }
}

export function unpackChunk<Value>(
  codec: ChunkCodec<Value>,
  { format, bytes, end_ms }: Content & { end_ms: number },
  take: (slot: number, value: Value) => void,
): void {
  if (format !== codec.format) {
    throw new EnvironmentError(`the store holds ${codec.kind} as ${format}; this release reads ${codec.format}`)
  }
  codec.decode(inflateRawSync(new Uint8Array(bytes)), end_ms, take)
}
