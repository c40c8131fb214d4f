import { nested, varint } from '../../../streams/ingest/otlp/wire.js'
import { attributes, encoded, type Item, type Values, writeAttributes, writeId, writeTime } from './protobuf.js'
import {
  CULPRIT,
  calleeOf,
  methodOf,
  nounOf,
  OPERATIONS,
  type Pod,
  pathOf,
  SERVICES,
  type System,
  serviceName,
  TIER,
} from './system.js'

export const SPANS_PER_TRACE = 6
const [SERVER, CLIENT] = [2, 3]
const WIRE_MS = 0.4

/** A request that one pod served. */
export interface Served {
  pod: Pod
  operation: number
  trace: number[]
  id: number[]
  endMs: number
  /** It is where a failure began. */
  threw: boolean
  failed: boolean
}

const head = (name: string, kind: number, values: Values): Uint8Array =>
  encoded((writer) => {
    writer.uint32(nested(5)).string(name).uint32(varint(6)).uint32(kind)
    writeAttributes(writer, 9, values)
  })

/** What is the same in all the spans of an operation, and in those of its call. */
const HEADS = Array.from({ length: SERVICES * OPERATIONS }, (_, index) => {
  const [service, operation] = [Math.floor(index / OPERATIONS), index % OPERATIONS]
  const [method, table] = [methodOf(operation), `${nounOf(operation)}s`]
  const route = `${pathOf(service, operation)}/{id}`
  const http = { 'http.request.method': method, 'network.protocol.version': '1.1' }
  const query = { 'db.system.name': 'postgresql', 'db.query.text': `SELECT * FROM ${table} WHERE id = $1` }
  const callee = serviceName(calleeOf(service, operation))
  return {
    server: head(`${method} ${route}`, SERVER, { ...http, 'http.route': route, 'url.scheme': 'http' }),
    client:
      service < 2 * TIER
        ? head(method, CLIENT, { ...http, 'server.address': callee, 'server.port': 8080 })
        : head(`SELECT ${table}`, CLIENT, { ...query, 'server.address': `db-${service % TIER}`, 'server.port': 5432 }),
  }
})

const OK = attributes(9, { 'http.response.status_code': 200 })
const FAILED = encoded((writer) => {
  writeAttributes(writer, 9, { 'http.response.status_code': 500, 'error.type': '500' })
  writer.uint32(nested(15)).fork().uint32(varint(3)).uint32(2).ldelim()
})

/** Adds the six spans of one trace through the three tiers. Gives its three requests. */
export function addTrace(system: System, startMs: number, into: Item[]): Served[] {
  const trace = [system.random(), system.random(), system.random(), system.random()]
  const operation = system.random(OPERATIONS)
  const item = system.random(1e6)
  const path = (service: number): string => `${pathOf(service, operation)}/${item}`
  const requests: Served[] = []

  function serve(service: number, fromMs: number, parent?: number[]): Served {
    const pod = system.podOf(service)
    const heads = HEADS[service * OPERATIONS + operation] as (typeof HEADS)[number]
    const [id, callId] = [
      [system.random(), system.random()],
      [system.random(), system.random()],
    ]
    const callMs = fromMs + (2 + operation / 3) * system.noise()
    const below = service < 2 * TIER ? serve(calleeOf(service, operation), callMs + WIRE_MS, callId) : undefined
    const replyMs = below ? below.endMs + WIRE_MS * system.noise() : callMs + 3 * system.noise()
    const threw = system.random(5000) < (system.isFaulty && service === CULPRIT ? 2000 : 1)
    const served = {
      pod,
      operation,
      trace,
      id,
      endMs: replyMs + system.noise(),
      threw,
      failed: threw || !!below?.failed,
    }
    const add = (own: number[], of: number[] | undefined, times: number[], fields: Uint8Array[], url: Values): void =>
      void into.push({
        resource: pod.resource,
        records: 1,
        write(writer) {
          writeId(writer, 1, trace)
          writeId(writer, 2, own)
          if (of) writeId(writer, 4, of)
          for (const [index, timeMs] of times.entries()) writeTime(writer, 7 + index, timeMs)
          writeAttributes(writer, 9, url)
          for (const bytes of fields) writer.raw(bytes)
        },
      })
    const answer = below ? [below.failed ? FAILED : OK] : []
    const url: Values = below
      ? { 'url.full': `http://${serviceName(below.pod.service)}:8080${path(below.pod.service)}` }
      : {}
    add(callId, id, [callMs, replyMs], [heads.client, ...answer], url)
    add(id, parent, [fromMs, served.endMs], [heads.server, served.failed ? FAILED : OK], { 'url.path': path(service) })
    requests.push(served)
    return served
  }

  serve(system.random(TIER), startMs)
  return requests
}
