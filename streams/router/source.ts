import { best, groupBy } from '../../analysis/collections.js'
import { messageOf } from '../../schemas/errors.js'
import type { TelemetryRecord } from '../../schemas/telemetry.js'
import {
  CLOCK_HEADER,
  type ClockMark,
  END_OF_INPUT_MS,
  RouterCheckpoint,
  type SourcePosition,
} from '../../schemas/topics.js'
import type { OtlpSignal } from '../ingest/otlp/decode.js'
import { encodeOtlp } from '../ingest/otlp/encode.js'
import { QuickSpans } from '../ingest/otlp/quick-spans.js'
import { type DeadLetter, MAX_MESSAGE_BYTES, readOtlp, UNREADABLE_HEADER } from '../pipeline/messages.js'
import type { Pipeline } from '../pipeline/pipeline.js'
import { type Incoming, type Outgoing, type Position, readCheckpoint, type TopicPartition } from '../pipeline/stage.js'
import { SpanTable } from '../spans/span-table.js'
import type { OwnClock } from './own-clock.js'
import { type OtherRecord, type Routed, route, routeSpans } from './route.js'
import { advancedTo, afterRecords, type ClockState, MAX_SKEW_MS } from './source-clock.js'

export interface SourceOptions {
  mode: Pipeline['mode']
  signal: OtlpSignal
  targets: TopicPartition[]
  redact(record: TelemetryRecord): TelemetryRecord
  deadLetter: DeadLetter
  ownClock?: OwnClock
  now(): number
}

/** One partition of an OTLP topic, as the router reads it. */
export class Source {
  /** The last message that was routed. */
  private place: SourcePosition
  private clock: ClockState
  private promisedMs: number
  private movedAtMs: number
  private readThroughMs = 0
  /** Those of the batch in hand. */
  private readonly spans = new SpanTable()
  private readonly quickSpans: QuickSpans

  constructor(
    start: Position,
    private readonly options: SourceOptions,
  ) {
    this.quickSpans = new QuickSpans(options.redact)
    this.movedAtMs = options.now()
    const fresh = { epochMs: this.movedAtMs, clockMs: 0, claimedMs: 0, promisedMs: 0, reachedAtMs: 0 }
    const { epochMs, promisedMs, ...clock } = readCheckpoint(RouterCheckpoint, start) ?? fresh
    this.place = { topic: start.topic, partition: start.partition, epochMs, offset: start.offset - 1 }
    this.clock = clock
    this.promisedMs = promisedMs
  }

  get clockMs(): number {
    return this.clock.clockMs
  }

  /** Messages that move no clock count as silence, so a trickle of garbage or stale data holds nothing open. */
  get silentForMs(): number {
    return this.options.now() - this.movedAtMs
  }

  get position(): Position {
    const { topic, partition, epochMs, offset } = this.place
    const metadata = JSON.stringify({ version: 1, epochMs, promisedMs: this.promisedMs, ...this.clock })
    return { topic, partition, offset: offset + 1, metadata }
  }

  /** What to write for a batch: its records for each target, and dead letters. It never throws on bad input. `behind` says that more are waiting. */
  read(messages: Incoming[], behind = true): Outgoing[] {
    const { targets, deadLetter, now } = this.options
    const before = this.clock
    const start = { ...this.place, offset: messages[0]?.offset ?? 0 }
    const outgoing: Outgoing[] = []
    this.spans.clear()
    for (const message of messages) {
      const firstRow = this.spans.length
      try {
        if (!this.readQuickly(message)) for (const each of this.readFully(message)) outgoing.push(each)
        this.followMark(message)
      } catch (error) {
        outgoing.push(deadLetter(message, messageOf(error)))
      }
      this.spans.attribute(firstRow, message.offset - start.offset)
    }
    this.place = { ...this.place, offset: messages.at(-1)?.offset ?? this.place.offset }
    if (this.options.mode === 'live') this.readThroughMs = behind ? (messages.at(-1)?.arrivedAtMs ?? 0) : now()
    if (this.clock.clockMs > before.clockMs || this.clock.claimedMs > before.claimedMs) this.movedAtMs = now()
    return outgoing.concat(this.withOversized(routeSpans(this.spans, start, targets), messages))
  }

  mark(idleAtMs: number | null = null): ClockMark {
    if (idleAtMs !== null) this.clock = advancedTo(this.clock, this.clock.claimedMs, this.clock.reachedAtMs)
    const { clockMs, reachedAtMs } = this.clock
    return {
      source: this.place,
      clockMs,
      reachedAtMs,
      promisedMs: this.promisedMs,
      idleAtMs,
      readThroughMs: this.readThroughMs,
    }
  }

  private latestUsOf({ arrivedAtMs }: Incoming): number {
    return this.options.mode === 'live' ? (arrivedAtMs + MAX_SKEW_MS) * 1000 : Number.POSITIVE_INFINITY
  }

  private readQuickly(message: Incoming): boolean {
    const { spans } = this
    const firstRow = spans.length
    const mayBePlain = this.options.signal === 'traces' && !message.headers[UNREADABLE_HEADER]
    if (!mayBePlain || !this.quickSpans.read(message.value, spans, this.latestUsOf(message))) return false
    const timesMs: number[] = []
    for (let row = firstRow; row < spans.length; row++) timesMs.push(spans.endUs(row) / 1000)
    this.followTimes(timesMs, message)
    return true
  }

  private readFully(message: Incoming): Outgoing[] {
    const { signal, targets, redact, deadLetter } = this.options
    const { records, rejected } = readOtlp(signal, message)
    const latestUs = this.latestUsOf(message)
    const others: OtherRecord[] = []
    const future: TelemetryRecord[] = []
    const timesMs: number[] = []
    for (const record of records.map(redact)) {
      if (record.timeUs > latestUs) future.push(record)
      else {
        timesMs.push(record.timeUs / 1000)
        if (record.signal === 'span') this.spans.add(record)
        else others.push(record)
      }
    }
    const senders = [...groupBy(future, ({ resource }) => resource)].map(([resource, own]) => {
      const furthestUs = best(own, ({ timeUs }) => timeUs)?.timeUs ?? 0
      return { resource, records: own.length, offsetMs: Math.round(furthestUs / 1000 - message.arrivedAtMs) }
    })
    const outgoing = this.withOversized(route(others, { ...this.place, offset: message.offset }, targets, senders), [
      message,
    ])
    if (rejected.length > 0) outgoing.push(deadLetter(message, `${rejected.length} unreadable: ${rejected[0]}`))
    if (future.length > 0) {
      if (timesMs.length === 0) this.options.ownClock?.observe(false, this.options.now())
      const reason = `${future.length} dated more than ${MAX_SKEW_MS / 60_000} minutes into the future`
      for (const { bytes } of encodeOtlp(future)) outgoing.push(deadLetter(message, reason, bytes))
    }
    this.followTimes(timesMs, message)
    return outgoing
  }

  private withOversized({ messages, oversized }: Routed, origins: Incoming[]): Outgoing[] {
    if (oversized.length === 0) return messages
    const deadLetters = origins.flatMap((origin) => {
      const count = oversized.filter((offset) => offset === origin.offset).length
      return count ? [this.options.deadLetter(origin, `${count} larger than ${MAX_MESSAGE_BYTES} bytes`)] : []
    })
    return messages.concat(deadLetters)
  }

  private followTimes(timesMs: number[], { arrivedAtMs }: Incoming): void {
    if (this.options.mode === 'replay' || timesMs.length === 0) return
    this.clock = afterRecords(this.clock, timesMs, arrivedAtMs)
    this.options.ownClock?.observe(true, this.options.now())
  }

  private followMark({ headers, arrivedAtMs }: Incoming): void {
    const markMs = Number(headers[CLOCK_HEADER])
    const latestMs = this.options.mode === 'live' ? arrivedAtMs : END_OF_INPUT_MS
    if (!Number.isInteger(markMs) || markMs > latestMs) return
    this.promisedMs = Math.max(this.promisedMs, markMs)
    this.clock = advancedTo(this.clock, markMs, arrivedAtMs)
  }
}
