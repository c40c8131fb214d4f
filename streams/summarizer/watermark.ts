import type { ClockMark } from '../../schemas/topics.js'
import { partitionName, type TopicPartition } from '../pipeline/stage.js'

export interface WatermarkOptions {
  sources: TopicPartition[]
  windowMs: number
  latenessMs: number
  idleTimeoutMs: number
}

/** How much longer than the lateness a window waits for a partition whose records are old while another's are current. */
export const MAX_EXTRA_WAIT_MS = 30_000

/** The event time before which no source is expected to send anything more. */
export class Watermark {
  private readonly bySource: Map<string, number>
  /** For the end of each open window that a clock has entered, the wall time at which the first one did. */
  private readonly enteredAtMs = new Map<number, number>()
  /** For each window that a current clock has left, its end and the wall time at which the first one did. */
  private readonly leftAtMs = new Map<number, number>()
  private passedMs = 0

  constructor(private readonly options: WatermarkOptions) {
    this.bySource = new Map(options.sources.map((source) => [partitionName(source), 0]))
  }

  /** False for a topic that is no longer configured, and for a partition added since the start. */
  follows(source: TopicPartition): boolean {
    return this.bySource.has(partitionName(source))
  }

  /** Returns the watermark, which never falls. It is 0 until every source has been heard from. */
  observe({ source, clockMs, reachedAtMs, promisedMs, idleAtMs, readThroughMs }: ClockMark): number {
    const { windowMs, latenessMs } = this.options
    if (clockMs > 0) {
      const endMs = (Math.floor(clockMs / windowMs) + 1) * windowMs
      this.enteredAtMs.set(endMs, Math.min(reachedAtMs, this.enteredAtMs.get(endMs) ?? reachedAtMs))
      const isCurrent = reachedAtMs - clockMs <= latenessMs + MAX_EXTRA_WAIT_MS
      if (isCurrent && !this.leftAtMs.has(endMs - windowMs)) this.leftAtMs.set(endMs - windowMs, reachedAtMs)
    }
    const inferredMs = Math.min((idleAtMs ?? clockMs) - latenessMs, this.settledBy(idleAtMs ?? reachedAtMs))
    this.bySource.set(
      partitionName(source),
      Math.max(inferredMs, promisedMs - latenessMs, this.overdueBy(readThroughMs)),
    )
    this.passedMs = Math.max(this.passedMs, Math.min(...this.bySource.values()))
    for (const times of [this.enteredAtMs, this.leftAtMs])
      for (const endMs of times.keys()) if (endMs <= this.passedMs) times.delete(endMs)
    return this.passedMs
  }

  /** The end of the latest window that has been waited for long enough by this wall time. */
  private overdueBy(wallMs: number): number {
    let overdueMs = 0
    for (const [endMs, atMs] of this.leftAtMs) {
      if (atMs <= wallMs - this.options.latenessMs - MAX_EXTRA_WAIT_MS) overdueMs = Math.max(overdueMs, endMs)
    }
    return overdueMs
  }

  /**
   * The end of the latest window that any clock had entered an idle timeout before this wall time. Going no further
   * leaves time for the rest of a burst of old telemetry, in whatever order, and never closes a window that has no data.
   */
  private settledBy(wallMs: number): number {
    let settledMs = this.passedMs
    for (const [endMs, atMs] of this.enteredAtMs) {
      if (atMs <= wallMs - this.options.idleTimeoutMs) settledMs = Math.max(settledMs, endMs)
    }
    return settledMs
  }
}
