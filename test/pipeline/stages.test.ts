import { randomBytes } from 'node:crypto'
import fc from 'fast-check'
import protobuf from 'protobufjs'
import { describe, expect, it } from 'vitest'
import { redactor } from '../../analysis/redaction/redact.js'
import { Config } from '../../schemas/config/config.js'
import type { WindowSummary } from '../../schemas/summary.js'
import type { TelemetryRecord } from '../../schemas/telemetry.js'
import { CLOCK_HEADER, END_OF_INPUT_MS, FORMAT_HEADER, recordsIn, topicCodecs } from '../../schemas/topics.js'
import { decodeOtlp } from '../../streams/ingest/otlp/decode.js'
import { encodeOtlp } from '../../streams/ingest/otlp/encode.js'
import { OWN } from '../../streams/ingest/otlp/items.js'
import { avroMessage, deadLetterTo, MAX_MESSAGE_BYTES, readAvro } from '../../streams/pipeline/messages.js'
import { type Pipeline, pipelineNames } from '../../streams/pipeline/pipeline.js'
import { type Incoming, type Outgoing, partitionsOf } from '../../streams/pipeline/stage.js'
import { OwnClock } from '../../streams/router/own-clock.js'
import { route } from '../../streams/router/route.js'
import { Source } from '../../streams/router/source.js'
import { WindowMerger } from '../../streams/sentinel/window-merger.js'
import { PartitionSummarizer } from '../../streams/summarizer/partition-summarizer.js'
import { routeAll } from './routed.js'
import { counts, exactCounts, gaugeAt, logAt, START_MS, traffic, WINDOW_MS } from './telemetry.js'

const config = Config.parse({})
const pipeline: Pipeline = { ...pipelineNames(config.kafka), config, windowMs: WINDOW_MS, mode: 'replay' }
const deadLetter = deadLetterTo('dead', { info() {}, warn() {}, error() {} })
const RAW = { topic: 'raw', partition: 0 }
const NOW_MS = START_MS + 3_600_000
const place = (offset: number, epochMs = 1) => ({ ...RAW, epochMs, offset })
const arrive = (message: Outgoing, offset: number): Incoming => ({
  headers: {},
  ...message,
  offset,
  arrivedAtMs: NOW_MS,
})

const field = (number: number, bytes: Uint8Array) =>
  protobuf.Writer.create()
    .uint32((number << 3) | 2)
    .bytes(bytes)
    .finish()
/** A request of one resource and one scope, which has these fields. */
const nestedTwice = (scope: Uint8Array) => field(1, field(2, scope))

describe('a source', () => {
  const start = { ...RAW, offset: 0, metadata: null }
  const targets = partitionsOf('records', 1)
  const options = {
    mode: 'live',
    signal: 'logs',
    targets,
    redact: redactor(config),
    deadLetter,
    now: () => NOW_MS,
  } as const
  const otlp = (...records: TelemetryRecord[]) => [
    arrive({ ...RAW, value: Buffer.from(encodeOtlp(records)[0].bytes) }, 7),
  ]

  it('redacts before it writes', () => {
    const [routed] = new Source(start, options).read(otlp(logAt(NOW_MS, 'login failed for someone@example.com')))
    expect(routed.value.toString()).toContain('login failed for')
    expect(routed.value.toString()).not.toContain('someone@example.com')
  })

  it('sets aside only the future-dated record of a message, and keeps its clock', () => {
    const source = new Source(start, options)
    const future = logAt(NOW_MS + 86_400_000)
    const [routed, senders, dead] = source.read(otlp(logAt(NOW_MS - 5), future))
    expect(topicCodecs.records.decode(senders.value).future).toEqual([
      { resource: future.resource, records: 1, offsetMs: 86_400_000 },
    ])
    expect(recordsIn(topicCodecs.records.decode(routed.value))).toEqual([logAt(NOW_MS - 5)])
    expect(dead.headers).toEqual({
      'faultline-place': 'raw/0@7',
      'faultline-reason': expect.stringContaining('future'),
    })
    expect(decodeOtlp('logs', dead.value).records).toEqual([future])
    expect(source.clockMs).toBe(NOW_MS - 5)
  })

  it('doubts its own clock when all that comes is from the future, and not for one such sender', () => {
    let nowMs = NOW_MS
    const ownClock = new OwnClock(10_000)
    const source = new Source(start, { ...options, ownClock, now: () => nowMs })
    const verdicts = [600, 0, 600, 600, 0].map((aheadSeconds) => {
      nowMs += 10_000
      source.read(otlp(logAt(NOW_MS + aheadSeconds * 1000)))
      return ownClock.isBehind(nowMs)
    })
    expect(verdicts).toEqual([false, false, false, true, false])
  })

  it.each([
    ['logs', 'records', () => Buffer.from(nestedTwice(Buffer.alloc(2 * 5_000_000, Buffer.from([0x12, 0]))))],
    [
      'metrics',
      'records',
      () => Buffer.from(nestedTwice(field(2, field(9, Buffer.alloc(2 * 300_000, Buffer.from([0x0a, 0])))))),
    ],
    [
      'logs',
      'values',
      () => Buffer.from(nestedTwice(field(2, field(5, field(5, Buffer.alloc(2 * 4_000_000, Buffer.from([0x0a, 0]))))))),
    ],
    [
      'logs',
      'values',
      () => Buffer.from(`{"resourceLogs":[{"scopeLogs":[{"logRecords":[${'{},'.repeat(5_000_000)}{}]}]}]}`),
    ],
  ] as const)('sets aside a message of %s with too many %s', (signal, what, value) => {
    const [dead, ...others] = new Source(start, { ...options, signal }).read([arrive({ ...RAW, value: value() }, 0)])
    expect([dead.headers?.['faultline-reason'], others]).toEqual([
      expect.stringMatching(`it may hold [\\d,]+ ${what}`),
      [],
    ])
  })

  it("ignores a live sender's mark that is in the future", () => {
    const source = new Source(start, options)
    source.read([arrive({ ...RAW, value: Buffer.alloc(0), headers: { [CLOCK_HEADER]: String(END_OF_INPUT_MS) } }, 0)])
    expect(source.clockMs).toBe(0)
  })

  it('has the same mark after a restart', () => {
    const source = new Source(start, options)
    source.read(otlp(logAt(NOW_MS - 5)))
    expect(new Source(source.position, { ...options, now: () => NOW_MS + 1 }).mark()).toEqual({
      ...source.mark(),
      readThroughMs: 0,
    })
  })

  it('believes a last jump once it falls idle', () => {
    const source = new Source(start, options)
    for (const timeMs of [START_MS, START_MS + 1_800_000]) source.read(otlp(logAt(timeMs)))
    expect([source.mark().clockMs, source.mark(NOW_MS).clockMs]).toEqual([START_MS, START_MS + 1_800_000])
  })
})

it('routes a large share in parts that fit, and counts a record that cannot', () => {
  const records = Array.from({ length: 30 }, (_, n) => logAt(START_MS + n, String(n).padEnd(100_000)))
  const { messages, oversized } = route(
    [...records, logAt(START_MS, 'x'.repeat(1e6))],
    place(0),
    partitionsOf('records', 1),
  )
  expect(Math.max(...messages.map(({ value }) => value.length))).toBeLessThanOrEqual(MAX_MESSAGE_BYTES)
  const routed = messages.map(({ value }) => topicCodecs.records.decode(value))
  expect(routed.map(({ part }) => part)).toEqual([...routed.keys()])
  expect([routed.flatMap(recordsIn), oversized]).toEqual([records, [0]])
})

it("refuses a newer release's format, and sets aside what is not Faultline's", () => {
  const message = (headers: Record<string, string>) => arrive({ ...RAW, value: Buffer.from('?'), headers }, 3)
  expect(() => readAvro(message({ [FORMAT_HEADER]: 'faultline.Diagnosis/2' }), 'diagnosis')).toThrow(
    /raw\/0@3 has the format "faultline.Diagnosis\/2".*upgrade/,
  )
  expect(readAvro(message({}), 'diagnosis').kind).toBe('unreadable')
  expect(readAvro(message({ [FORMAT_HEADER]: topicCodecs.diagnosis.format }), 'diagnosis').kind).toBe('unreadable')
})

describe('counting once', () => {
  /** What a router writes for one raw message. */
  function routed(records: TelemetryRecord[], source: ReturnType<typeof place>, clockMs: number, partitions: number) {
    const targets = partitionsOf('records', partitions)
    const marks = [{ source, clockMs, reachedAtMs: 0, promisedMs: clockMs, idleAtMs: null, readThroughMs: 0 }]
    return [
      ...routeAll(records, source, targets),
      ...targets.map((to) => avroMessage(to, topicCodecs.marks, { marks })),
    ]
  }

  /** Commits after every third message. At each of `crashes` messages read, it loses all but its commit. */
  function summarize(partition: number, written: Outgoing[], crashes: number[] = []): Outgoing[] {
    const log = written.filter((message) => message.partition === partition).map(arrive)
    let committed = { topic: 'records', partition, offset: 0, metadata: null as string | null }
    const output: Outgoing[] = []
    for (const budget of [...crashes, log.length]) {
      const summarizer = new PartitionSummarizer(committed, [RAW], pipeline, deadLetter)
      for (const message of log.slice(committed.offset, committed.offset + budget)) {
        output.push(...summarizer.read(message))
        if (message.offset % 3 === 0) committed = summarizer.position
      }
    }
    return output
  }

  /** Restarts from its commit after every `restartEvery` messages. */
  function merge(partitions: number, summaries: Outgoing[], restartEvery = summaries.length): WindowSummary[] {
    const windows: WindowSummary[] = []
    let merger = new WindowMerger(partitions, 0)
    for (let from = 0, to = restartEvery; to < summaries.length + restartEvery; to += restartEvery) {
      for (const message of summaries.map(arrive).slice(from, to)) {
        const read = readAvro(message, 'partial', 'progress')
        if (read.kind === 'partial') merger.addPartial(read.value, message.offset)
        if (read.kind === 'progress') windows.push(...merger.addProgress(read.value, message.offset))
      }
      from = Math.min(to, merger.neededOffset)
      merger = new WindowMerger(partitions, merger.closedThroughMs)
    }
    return windows
  }

  it('is exact whenever the router, the summarizers and the sentinel restart', () => {
    const raw = Array.from({ length: 25 }, (_, n) =>
      routed(traffic(4 * n, 4 * n + 4), place(2 * n), n === 24 ? END_OF_INPUT_MS : START_MS + (4 * n + 4) * 1000, 2),
    )
    const crashes = fc.array(fc.nat(60), { maxLength: 3 })
    const plan = fc.tuple(fc.nat(24), fc.nat(24), crashes, crashes, fc.integer({ min: 1, max: 20 }))
    fc.assert(
      fc.property(plan, ([routerCrash, rewind, first, second, sentinelEvery]) => {
        const written = [...raw.slice(0, routerCrash), ...raw.slice(Math.max(0, routerCrash - rewind))].flat()
        const shares = [summarize(0, written, first), summarize(1, written, second)]
        const interleaved = shares.flatMap((share) => [...share.entries()]).sort(([a], [b]) => a - b)
        const windows = merge(
          2,
          interleaved.map(([, message]) => message),
          sentinelEvery,
        )
        expect(windows.map(counts)).toEqual(exactCounts(100))
      }),
      { seed: 1, numRuns: 30 },
    )
  })

  function routeBatches(spansOf: (TelemetryRecord[] | Buffer)[], cuts: [from: number, to: number][]): Outgoing[] {
    const raw = spansOf.map((spans, offset) =>
      arrive({ ...RAW, value: Array.isArray(spans) ? Buffer.from(encodeOtlp(spans)[0].bytes) : spans }, offset),
    )
    const targets = partitionsOf('records', 1)
    const options = {
      mode: 'replay',
      signal: 'traces',
      targets,
      redact: redactor(config),
      deadLetter,
      now: () => 1,
    } as const
    const source = new Source({ ...RAW, offset: 0, metadata: null }, options)
    return [
      ...cuts.flatMap(([from, to]) => source.read(raw.slice(from, to))),
      ...routed([], place(99), END_OF_INPUT_MS, 1),
    ]
  }
  const spansIn = (from: number, to: number) => traffic(from, to).filter(({ signal }) => signal === 'span')

  it('takes only the news from a batch that a restarted router cut elsewhere', () => {
    const written = routeBatches(
      [spansIn(0, 3), spansIn(3, 6), spansIn(6, 10)],
      [
        [0, 2],
        [0, 1],
        [1, 3],
      ],
    )
    // A repeated span would be folded once anyway, so the limit on what is held is what shows it.
    const limited = { ...pipeline, config: Config.parse({ limits: { pendingRecords: 420 } }) }
    const summarizer = new PartitionSummarizer({ ...RAW, offset: 0, metadata: null }, [RAW], limited, deadLetter)
    const [window] = merge(
      1,
      written.map(arrive).flatMap((message) => summarizer.read(message)),
    )
    expect([counts(window).linkedCalls, window.droppedRecords]).toEqual([100, 0])
  })

  it('counts the requests of an access log once, with its lines, though the router sends them again', () => {
    const body = { stringValue: '10.0.0.1 - - [01/Jan/2024:00:00:01 +0000] "GET /cart HTTP/1.1" 200 12' }
    const raw = [1, 2, 3].map((second, offset) => {
      const logRecords = [{ timeUnixNano: `${START_MS + second * 1000}000000`, body }]
      return arrive(
        { ...RAW, value: Buffer.from(JSON.stringify({ resourceLogs: [{ scopeLogs: [{ logRecords }] }] })) },
        offset,
      )
    })
    const options = {
      mode: 'replay',
      signal: 'logs',
      targets: partitionsOf('records', 1),
      redact: redactor(config),
      deadLetter,
      now: () => 1,
    } as const
    const source = new Source({ ...RAW, offset: 0, metadata: null }, options)
    const written = [...source.read(raw.slice(0, 2)), ...source.read(raw), ...routed([], place(99), END_OF_INPUT_MS, 1)]
    expect(counts(merge(1, summarize(0, written))[0])).toMatchObject({ logs: 3, operations: 3 })
  })

  it('carries more spans than fit in one message, and sets aside one that fits in none', () => {
    const [span] = spansIn(0, 1)
    const many = Array.from({ length: 20_000 }, (_, n) => ({ ...span, traceId: `trace ${n}` }))
    const attributes = [{ key: OWN.traceId, value: { stringValue: 'x'.repeat(MAX_MESSAGE_BYTES) } }]
    const times = { startTimeUnixNano: '1000', endTimeUnixNano: '2000' }
    const spans = [{ traceId: span.traceId, spanId: span.spanId, attributes, ...times }]
    const huge = Buffer.from(JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans }] }] }))
    const messages = many.flatMap((_, n) => (n % 500 ? [] : [many.slice(n, n + 500)]))
    const written = routeBatches([...messages, huge], [[0, 41]])
    expect(Math.max(...written.map(({ value }) => value.length))).toBeLessThanOrEqual(MAX_MESSAGE_BYTES)
    expect(written.filter(({ topic }) => topic === 'dead').map(({ headers }) => headers)).toEqual([
      { 'faultline-place': 'raw/0@40', 'faultline-reason': expect.stringContaining('1 larger than') },
    ])
    const [window] = merge(
      1,
      summarize(
        0,
        written.filter(({ topic }) => topic !== 'dead'),
      ),
    )
    expect(counts(window).operations).toBe(20_000)
    expect(window.operations[0].slowTraceId).toBe('trace 9999')
  })

  it.each([
    ['cut off', Buffer.alloc(65), 'its last row is cut off'],
    ['without a time or a site', Buffer.alloc(64), 'row 1 is damaged'],
  ])('sets aside rows of spans that are %s', (_, rows, reason) => {
    const value = { source: place(0), sites: [], resources: [], traceNames: [], rows, senders: Buffer.alloc(0) }
    const [dead] = summarize(0, [avroMessage({ topic: 'records', partition: 0 }, topicCodecs.spans, value)])
    expect(dead.headers?.['faultline-reason']).toContain(reason)
  })

  it('lets go of messages that it no longer needs', () => {
    const summarizer = new PartitionSummarizer({ ...RAW, offset: 0, metadata: null }, [RAW], pipeline, deadLetter)
    const written = [0, 1, 2].flatMap((n) =>
      routed(traffic(50 * n, 50 * n + 1), place(2 * n), START_MS + 50_000 * n, 1),
    )
    for (const message of written.map(arrive)) summarizer.read(message)
    expect(summarizer.position.offset).toBe(6)
  })

  it('does not take a recreated topic for a repeat', () => {
    const written = [
      ...routed(traffic(0, 5), place(9, 1), START_MS, 1),
      ...routed(traffic(5, 10), place(0, 2), END_OF_INPUT_MS, 1),
    ]
    expect(merge(1, summarize(0, written)).map(counts)).toEqual(exactCounts(10))
  })

  it('carries a window that is too large for one message', () => {
    const gauges = Array.from({ length: 10_000 }, () => gaugeAt(START_MS, `series.${randomBytes(100).toString('hex')}`))
    const summaries = summarize(0, routed(gauges, place(0), END_OF_INPUT_MS, 1))
    expect(Math.max(...summaries.map(({ value }) => value.length))).toBeLessThanOrEqual(MAX_MESSAGE_BYTES)
    expect(summaries.length).toBeGreaterThan(2)
    expect(merge(1, summaries)[0].metrics).toHaveLength(10_000)
  })
})
