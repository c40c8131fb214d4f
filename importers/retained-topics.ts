import { redactor } from '../analysis/redaction/redact.js'
import { DEFAULT_LIVE_WINDOW_MS } from '../schemas/config/analysis.js'
import type { Config } from '../schemas/config/config.js'
import { messageOf } from '../schemas/errors.js'
import type { TelemetryRecord } from '../schemas/telemetry.js'
import type { OtlpSignal } from '../streams/ingest/otlp/decode.js'
import { placeOf, readOtlp } from '../streams/pipeline/messages.js'
import { type Incoming, partitionName } from '../streams/pipeline/stage.js'
import { afterRecords, type ClockState, MAX_SKEW_MS } from '../streams/router/source-clock.js'
import { Cadence } from './cadence.js'
import type { Skipped } from './intake.js'
import type { Recording } from './recording.js'
import { Spool } from './sort/spool.js'

/** A partition is read until its clock is this far past the range. A live service waits much less for stragglers. */
const STRAGGLERS_MS = 5 * 60_000
const MAX_EXAMPLES = 5
/** Less than this leaves too few live windows to learn from. */
const MIN_LIVE_SPAN_MS = 20 * DEFAULT_LIVE_WINDOW_MS

/** Gathers the records of a range of event time from the messages of the OTLP topics, as a recording. */
export class RetainedTelemetry {
  records = 0
  private readonly spool = new Spool()
  private readonly cadence = new Cadence()
  private readonly skipped: Skipped = { count: 0, examples: [] }
  private readonly clocks = new Map<string, ClockState>()
  private readonly redact: (record: TelemetryRecord) => TelemetryRecord
  private firstMs = Number.POSITIVE_INFINITY
  private lastMs = 0

  constructor(
    config: Config,
    private readonly range: { fromMs: number; toMs: number },
  ) {
    this.redact = redactor(config)
  }

  /** Returns whether the message's partition may hold more of the range. */
  add(signal: OtlpSignal, message: Incoming): boolean {
    const { fromMs, toMs } = this.range
    const timesMs: number[] = []
    for (const record of this.usableIn(signal, message)) {
      const timeMs = record.timeUs / 1000
      timesMs.push(timeMs)
      if (timeMs < fromMs || timeMs >= toMs) continue
      this.spool.add(this.redact(record))
      this.cadence.observe(record)
      this.records++
      this.firstMs = Math.min(this.firstMs, timeMs)
      this.lastMs = Math.max(this.lastMs, timeMs)
    }
    const before = this.clocks.get(partitionName(message)) ?? { clockMs: 0, claimedMs: 0, reachedAtMs: 0 }
    const clock = afterRecords(before, timesMs, message.arrivedAtMs)
    this.clocks.set(partitionName(message), clock)
    return clock.clockMs < toMs + STRAGGLERS_MS
  }

  recording(): Recording {
    const { spool, records, skipped, firstMs, lastMs } = this
    const spanMs = lastMs - firstMs
    return {
      batches: () => spool.sorted(),
      fromMs: firstMs,
      toMs: lastMs,
      records,
      suggestedWindowMs:
        spanMs >= MIN_LIVE_SPAN_MS ? DEFAULT_LIVE_WINDOW_MS : this.cadence.suggestWindowMs(spanMs, records),
      skipped,
      warnings: [],
      files: [],
      close: async () => spool.close(),
    }
  }

  /** Leaves out what the router would have set aside. */
  private usableIn(signal: OtlpSignal, message: Incoming): TelemetryRecord[] {
    try {
      const { records, rejected } = readOtlp(signal, message)
      for (const reason of rejected) this.skip(message, reason)
      return records.filter(({ timeUs }) => timeUs / 1000 <= message.arrivedAtMs + MAX_SKEW_MS)
    } catch (error) {
      this.skip(message, messageOf(error))
      return []
    }
  }

  private skip(message: Incoming, reason: string): void {
    if (++this.skipped.count <= MAX_EXAMPLES) this.skipped.examples.push({ place: placeOf(message), reason })
  }
}
