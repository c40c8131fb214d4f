import { messageOf } from '../../schemas/errors.js'
import type { TelemetryRecord } from '../../schemas/telemetry.js'
import {
  CLOCK_HEADER,
  type ClockMark,
  END_OF_INPUT_MS,
  RouterCheckpoint,
  type SourcePosition,
} from '../../schemas/topics.js'
import type { OtlpSignal } from '../sources/otlp/decode.js'
import { encodeOtlp } from '../sources/otlp/encode.js'
import { type DeadLetter, MAX_MESSAGE_BYTES, readOtlp } from './messages.js'
import type { Pipeline } from './pipeline.js'
import { route } from './route.js'
import { advancedTo, afterRecords, type ClockState, MAX_SKEW_MS } from './source-clock.js'
import { type Incoming, type Outgoing, type Position, readCheckpoint, type TopicPartition } from './stage.js'

export interface SourceOptions {
  mode: Pipeline['mode']
  signal: OtlpSignal
  targets: TopicPartition[]
  redact(record: TelemetryRecord): TelemetryRecord
  deadLetter: DeadLetter
  now(): number
}

/** One partition of an OTLP topic, as the router reads it. */
export class Source {
  /** The last message that was routed. */
  private place: SourcePosition
  private clock: ClockState
  private promisedMs: number
  private movedAtMs: number

  constructor(
    start: Position,
    private readonly options: SourceOptions,
  ) {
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

  /** What to write for one message: its records for each target, and dead letters. It never throws on bad input. */
  read(message: Incoming): Outgoing[] {
    const before = this.clock
    this.place = { ...this.place, offset: message.offset }
    let outgoing: Outgoing[]
    try {
      outgoing = this.routeRecords(message)
      this.followMark(message)
    } catch (error) {
      outgoing = [this.options.deadLetter(message, messageOf(error))]
    }
    const moved = this.clock.clockMs > before.clockMs || this.clock.claimedMs > before.claimedMs
    if (moved) this.movedAtMs = this.options.now()
    return outgoing
  }

  mark(idleAtMs: number | null = null): ClockMark {
    if (idleAtMs !== null) this.clock = advancedTo(this.clock, this.clock.claimedMs, this.clock.reachedAtMs)
    const { clockMs, reachedAtMs } = this.clock
    return { source: this.place, clockMs, reachedAtMs, promisedMs: this.promisedMs, idleAtMs }
  }

  private routeRecords(message: Incoming): Outgoing[] {
    const { mode, signal, targets, redact, deadLetter } = this.options
    const { records: decoded, rejected } = readOtlp(signal, message)
    const latestUs = mode === 'live' ? (message.arrivedAtMs + MAX_SKEW_MS) * 1000 : Number.POSITIVE_INFINITY
    const records: TelemetryRecord[] = []
    const future: TelemetryRecord[] = []
    for (const record of decoded) (record.timeUs > latestUs ? future : records).push(redact(record))

    const { messages, oversized } = route(records, this.place, targets)
    if (rejected.length > 0) messages.push(deadLetter(message, `${rejected.length} unreadable: ${rejected[0]}`))
    if (oversized > 0) messages.push(deadLetter(message, `${oversized} larger than ${MAX_MESSAGE_BYTES} bytes`))
    if (future.length > 0) {
      const reason = `${future.length} dated more than ${MAX_SKEW_MS / 60_000} minutes into the future`
      for (const { bytes } of encodeOtlp(future)) messages.push(deadLetter(message, reason, bytes))
    }
    if (mode === 'live') {
      const timesMs = records.map((record) => record.timeUs / 1000)
      this.clock = afterRecords(this.clock, timesMs, message.arrivedAtMs)
    }
    return messages
  }

  private followMark({ headers, arrivedAtMs }: Incoming): void {
    const markMs = Number(headers[CLOCK_HEADER])
    const latestMs = this.options.mode === 'live' ? arrivedAtMs : END_OF_INPUT_MS
    if (!Number.isInteger(markMs) || markMs > latestMs) return
    this.promisedMs = Math.max(this.promisedMs, markMs)
    this.clock = advancedTo(this.clock, markMs, arrivedAtMs)
  }
}
