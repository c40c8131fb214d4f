import { nested, varint } from '../../../streams/ingest/otlp/wire.js'
import { attributes, encoded, type Item, writeAttributes, writeId, writeTime } from './protobuf.js'
import type { Served } from './spans.js'
import { nounOf, PODS, type Pod, type System } from './system.js'

const stated = (severity: number, name: string): Uint8Array =>
  encoded((writer) => {
    writer.uint32(varint(2)).uint32(severity).uint32(nested(3)).string(name)
    writeAttributes(writer, 6, { 'thread.name': 'worker-7', 'code.function.name': 'handle', 'code.line.number': 42 })
  })
const [INFO, ERROR] = [stated(9, 'INFO'), stated(17, 'ERROR')]
const FROM_FILE = attributes(6, { 'log.iostream': 'stdout', 'log.file.name': '0.log' })

/** Each has values that never repeat. */
const BACKGROUND: ((system: System, time: string) => string)[] = [
  (system) => `Reserved ${system.random(9)} items for cart ${system.random().toString(16)}${system.random(1e4)}`,
  (system) => `Cache miss for product ${system.random(1e5)}, loading it from the database`,
  (system) => `Published order.created to partition ${system.random(12)} at offset ${system.random(1e9)}`,
  (system, time) => `${time} INFO [scheduler-2] c.e.jobs.Sweeper : Swept ${system.random(500)} expired carts`,
  (system, time) => `{"level":"info","ts":"${time}","msg":"batch flushed","size":${system.random(900)}}`,
  (system, time) =>
    `time=${time} level=info msg="peer connected" peer=10.2.${system.random(256)}.${system.random(256)}`,
]
/** The others state no severity, as lines read from a file do not. */
const STATED_LINES = 3

function line({ resource }: Pod, timeMs: number, text: string, fields: Uint8Array, request?: Served): Item {
  return {
    resource,
    records: 1,
    write(writer) {
      writeTime(writer, 1, timeMs)
      writer.uint32(nested(5)).fork().uint32(nested(1)).string(text).ldelim().raw(fields)
      if (request) writeId(writer, 9, request.trace)
      if (request) writeId(writer, 10, request.id)
      writeTime(writer, 11, timeMs)
    },
  }
}

/** The line that a request writes as it ends. */
export function requestLine(system: System, request: Served): Item {
  const { pod, operation, endMs, threw } = request
  const subject = `${nounOf(operation)} ${system.random(1e6)}`
  return threw
    ? line(pod, endMs - 0.1, `Could not load ${subject}: unexpected null in column "price"`, ERROR, request)
    : line(pod, endMs - 0.1, `Handled ${subject} in ${system.random(90)} ms`, INFO, request)
}

/** A line that belongs to no trace. `time` is how it spells its time. */
export function backgroundLine(system: System, timeMs: number, time: string): Item {
  const kind = system.random(BACKGROUND.length)
  const text = BACKGROUND[kind]?.(system, time) ?? ''
  return line(system.pods[system.random(PODS)] as Pod, timeMs, text, kind < STATED_LINES ? INFO : FROM_FILE)
}
