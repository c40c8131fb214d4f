// The bundled recording of the shop, played many times at once, so that every span is one that the real SDK wrote.
import { readFileSync } from 'node:fs'
import { gunzipSync } from 'node:zlib'
import { entry, groupBy, sumOf } from '../../analysis/collections.js'
import { countOf } from '../../analysis/summaries/sketch.js'
import type { WindowSummary } from '../../schemas/summary.js'
import type { OtlpSignal } from '../../streams/ingest/otlp/items.js'
import { readEnvelope, readSpanHead, requestsIn, writeEnvelope } from './otlp-proto.js'

export const SAMPLE = 'examples/sample/telemetry'
/** A little longer than the recording. */
export const LAP_MS = 450_000
/** Together they make a little over a million spans. */
const COPIES = 51
const STAGGER_MS = 97
const SPANS_PER_BATCH = 1000

interface Recorded {
  resource: Buffer
  scope: Buffer
  bytes: Buffer
  traceId: string
  isRoot: boolean
  endMs: number
  /** Where its ids and times lie in its bytes. */
  idsAt: number[]
  timesAt: number[]
}

export interface Message {
  value: Buffer
  key?: string
  /** When its last span ended. */
  timeMs: number
}

function readRecording(): Recorded[] {
  const alike = new Map<string, Buffer>()
  const shared = (bytes: Buffer): Buffer => entry(alike, bytes.toString('latin1'), () => bytes)
  function describe(bytes: Buffer): Omit<Recorded, 'resource' | 'scope'> {
    const { traceId, spanId, parentId, start, end } = readSpanHead(bytes)
    const placeOf = (time: object): number => bytes.indexOf(Buffer.from(BigUint64Array.of(BigInt(`${time}`)).buffer))
    return {
      bytes,
      traceId: traceId.toString('hex'),
      isRoot: parentId.length === 0,
      endMs: Number(`${end}`) / 1e6,
      idsAt: [traceId, spanId, parentId].filter((id) => id.length).map((id) => bytes.indexOf(id)),
      timesAt: [placeOf(start), placeOf(start) + 9],
    }
  }
  return [...requestsIn(gunzipSync(readFileSync(`${SAMPLE}/traces.binpb.gz`)))]
    .flatMap((request) => readEnvelope(request).resources)
    .flatMap(({ resource, scopes }) =>
      scopes.flatMap(({ scope, spans }) =>
        spans.map((bytes) => ({ resource: shared(resource), scope: shared(scope), ...describe(bytes) })),
      ),
    )
    .sort((a, b) => a.endMs - b.endMs)
}

const recorded = readRecording()
const recordedFromMs = Math.floor(recorded[0]?.endMs ?? 0)
export const SPANS_PER_LAP = recorded.length * COPIES
const TRACES_PER_LAP = recorded.filter(({ isRoot }) => isRoot).length * COPIES

/** What fills a topic. */
export interface Workload {
  signal: OtlpSignal
  durationMs: number
  messages(fromMs: number): Iterable<Message>
  records: number
  /** What shows that all was summarized: the summaries' counts of it must add up to `counted`. */
  count(summary: WindowSummary): number
  counted: number
}

interface Played {
  span: Recorded
  salt: number
  shiftMs: number
}

const endOf = ({ span, shiftMs }: Played): number => span.endMs + shiftMs

function bytesOf({ span, salt, shiftMs }: Played): Buffer {
  const bytes = Buffer.from(span.bytes)
  for (const at of span.idsAt) bytes.writeInt32BE(bytes.readInt32BE(at) ^ salt, at)
  for (const at of span.timesAt) bytes.writeBigUInt64LE(bytes.readBigUInt64LE(at) + BigInt(shiftMs) * 1_000_000n, at)
  return bytes
}

function messageOf(spans: Played[]): Message {
  const resources = [...groupBy(spans, ({ span }) => span.resource)].map(([resource, own]) => ({
    resource,
    scopes: [...groupBy(own, ({ span }) => span.scope)].map(([scope, items]) => ({ scope, spans: items.map(bytesOf) })),
  }))
  return { value: writeEnvelope({ resources }), timeMs: Math.ceil(Math.max(...spans.map(endOf))) }
}

function copiesIn(lap: number, fromMs: number): Omit<Played, 'span'>[] {
  return Array.from({ length: COPIES }, (_, copy) => ({
    salt: Math.imul(lap * COPIES + copy, 0x9e3779b1),
    shiftMs: fromMs - recordedFromMs + lap * LAP_MS + copy * STAGGER_MS,
  }))
}

/** As a Collector's batch processor sends them: spans of many services and traces together. */
export function* batches(laps: number, fromMs: number): Generator<Message> {
  for (let lap = 0; lap < laps; lap++) {
    const played = copiesIn(lap, fromMs).flatMap(({ salt, shiftMs }) =>
      recorded.map((span) => ({ span, salt, shiftMs })),
    )
    played.sort((a, b) => endOf(a) - endOf(b))
    for (let at = 0; at < played.length; at += SPANS_PER_BATCH) yield messageOf(played.slice(at, at + SPANS_PER_BATCH))
  }
}

/** As a Collector with `partition_traces_by_id` sends them: a message for each trace, with its id as the key. */
export function* traces(laps: number, fromMs: number): Generator<Message> {
  const byTrace = [...groupBy(recorded, ({ traceId }) => traceId).values()]
  for (let lap = 0; lap < laps; lap++) {
    const played = copiesIn(lap, fromMs).flatMap(({ salt, shiftMs }) =>
      byTrace.map((spans) => ({ spans, salt, shiftMs, endMs: (spans.at(-1)?.endMs ?? 0) + shiftMs })),
    )
    for (const { spans, salt, shiftMs } of played.sort((a, b) => a.endMs - b.endMs)) {
      yield { ...messageOf(spans.map((span) => ({ span, salt, shiftMs }))), key: `${salt}${spans[0]?.traceId}` }
    }
  }
}

export const countTraces = ({ operations }: WindowSummary): number =>
  sumOf(operations, ({ root, duration }) => (root ? countOf(duration) : 0))

export const shopSpans = (laps: number, messagesOf: typeof batches): Workload => ({
  signal: 'traces',
  durationMs: laps * LAP_MS,
  messages: (fromMs) => messagesOf(laps, fromMs),
  records: laps * SPANS_PER_LAP,
  count: countTraces,
  counted: laps * TRACES_PER_LAP,
})
