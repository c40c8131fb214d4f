import { MAX_SKEW_MS } from './source-clock.js'

/**
 * Notices that this machine's clock is behind, which would make all telemetry look as if it came from the future.
 * One sender whose clock is ahead is no such sign, as long as others are on time.
 */
export class OwnClock {
  /** The wall times of the first and the latest future-dated records since the last that was on time. */
  private run: { fromMs: number; toMs: number } | undefined

  /** `patienceMs` is how long nothing else may come before the clock is doubted. */
  constructor(private readonly patienceMs: number) {}

  /** Hears of each message that had records. */
  observe(hadOneOnTime: boolean, nowMs: number): void {
    const goesOn = this.run && nowMs - this.run.toMs < MAX_SKEW_MS
    this.run = hadOneOnTime ? undefined : { fromMs: goesOn ? (this.run?.fromMs ?? nowMs) : nowMs, toMs: nowMs }
  }

  isBehind(nowMs: number): boolean {
    const { run } = this
    return run !== undefined && run.toMs - run.fromMs >= this.patienceMs && nowMs - run.toMs < MAX_SKEW_MS
  }
}
