// Writes OTLP field by field, because encoding objects would cost more than reading them does.
import protobuf from 'protobufjs/minimal.js'
import { fixed64, nested, varint } from '../../../streams/ingest/otlp/wire.js'

export type Writer = protobuf.Writer
export type Values = Record<string, string | number>

/** A span, a log record, or a metric with its points. */
export interface Item {
  resource: Uint8Array
  records: number
  write(writer: Writer): void
}

/** As in deploy/collector.yaml. */
const RECORDS_PER_BATCH = 512

export function encoded(write: (writer: Writer) => void): Uint8Array {
  const writer = protobuf.Writer.create()
  write(writer)
  return writer.finish()
}

export function writeAttributes(writer: Writer, field: number, values: Values): void {
  for (const [key, value] of Object.entries(values)) {
    writer.uint32(nested(field)).fork().uint32(nested(1)).string(key).uint32(nested(2)).fork()
    if (typeof value === 'string') writer.uint32(nested(1)).string(value)
    else writer.uint32(varint(3)).uint32(value)
    writer.ldelim().ldelim()
  }
}

export const attributes = (field: number, values: Values): Uint8Array =>
  encoded((writer) => writeAttributes(writer, field, values))

export function writeTime(writer: Writer, field: number, timeMs: number): void {
  const us = Math.floor(timeMs * 1000)
  const low = (us % 2 ** 32) * 1000
  const high = Math.floor(us / 2 ** 32) * 1000 + Math.floor(low / 2 ** 32)
  writer.uint32(fixed64(field)).fixed32(low % 2 ** 32)
  writer.fixed32(high)
}

export function writeId(writer: Writer, field: number, words: readonly number[]): void {
  writer.uint32(nested(field)).uint32(4 * words.length)
  for (const word of words) writer.fixed32(word)
}

const SCOPE = encoded((writer) => writer.uint32(nested(1)).string('instrumentation').uint32(nested(2)).string('1.0.0'))

/** Export requests as a Collector makes them: each pod's items together, and many pods in each. */
export function* requestsOf(items: readonly Item[]): Generator<Buffer> {
  const byPod = new Map<Uint8Array, Item[]>()
  for (const item of items) byPod.get(item.resource)?.push(item) ?? byPod.set(item.resource, [item])
  let [writer, records, left] = [protobuf.Writer.create(), 0, byPod.size]
  for (const [resource, own] of byPod) {
    writer.uint32(nested(1)).fork().uint32(nested(1)).bytes(resource)
    writer.uint32(nested(2)).fork().uint32(nested(1)).bytes(SCOPE)
    for (const item of own) {
      item.write(writer.uint32(nested(2)).fork())
      writer.ldelim()
      records += item.records
    }
    writer.ldelim().ldelim()
    if (--left > 0 && records < RECORDS_PER_BATCH) continue
    yield Buffer.from(writer.finish())
    ;[writer, records] = [protobuf.Writer.create(), 0]
  }
}
