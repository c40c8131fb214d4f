import type { ClockMark } from '../../schemas/topics.js'
import { partitionName, type TopicPartition } from './stage.js'

export interface WatermarkOptions {
  sources: TopicPartition[]
  windowMs: number
  latenessMs: number
  idleTimeoutMs: number
}

/** The event time before which no source is expected to send anything more. */
export class Watermark {
  private readonly bySource: Map<string, number>
  /** For the end of each open window that a clock has entered, the wall time at which the first one did. */
  private readonly enteredAtMs = new Map<number, number>()
  private passedMs = 0

  constructor(private readonly options: WatermarkOptions) {
    this.bySource = new Map(options.sources.map((source) => [partitionName(source), 0]))
  }

  /** False for a topic that is no longer configured, and for a partition added since the start. */
  follows(source: TopicPartition): boolean {
    return this.bySource.has(partitionName(source))
  }

  /** Returns the watermark, which never falls. It is 0 until every source has been heard from. */
  observe({ source, clockMs, reachedAtMs, idleAtMs }: ClockMark): number {
    const { windowMs, latenessMs } = this.options
    if (clockMs > 0) {
      const endMs = (Math.floor(clockMs / windowMs) + 1) * windowMs
      this.enteredAtMs.set(endMs, Math.min(reachedAtMs, this.enteredAtMs.get(endMs) ?? reachedAtMs))
    }
    this.bySource.set(partitionName(source), idleAtMs === null ? clockMs - latenessMs : this.whileIdle(idleAtMs))
    this.passedMs = Math.max(this.passedMs, Math.min(...this.bySource.values()))
    for (const endMs of this.enteredAtMs.keys()) if (endMs <= this.passedMs) this.enteredAtMs.delete(endMs)
    return this.passedMs
  }

  /**
   * An idle source follows the others, one idle timeout behind, so the first to wake cannot make it late. It never
   * follows the wall clock past the data, so old telemetry can still be sent to a service that has been waiting.
   */
  private whileIdle(idleAtMs: number): number {
    let followedMs = this.passedMs
    for (const [endMs, atMs] of this.enteredAtMs) {
      if (atMs <= idleAtMs - this.options.idleTimeoutMs) followedMs = Math.max(followedMs, endMs)
    }
    return Math.min(followedMs, idleAtMs - this.options.latenessMs)
  }
}
