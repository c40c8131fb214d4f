import { HOUR_MS, type Rollup } from '../../schemas/series-query.js'

const FIELDS = 8
const GROWTH = 24 * FIELDS

/** One signal's rollups, oldest first, at 32 bytes each. As objects, weeks of a large system's would take gigabytes. */
export class PackedRollups {
  private numbers = new Float32Array(0)
  private used = 0

  get isEmpty(): boolean {
    return this.used === 0
  }

  push({ startMs, readings, min, max, median, low, high, troubled }: Rollup): void {
    if (this.used === this.numbers.length) {
      const grown = new Float32Array(this.used + GROWTH)
      grown.set(this.numbers)
      this.numbers = grown
    }
    this.numbers.set([startMs / HOUR_MS, readings, min, max, median, low, high, Number(troubled)], this.used)
    this.used += FIELDS
  }

  /** Removes the hours that end at or before this time. */
  dropThrough(timeMs: number): void {
    const dropped = this.firstAfter(timeMs)
    this.numbers.copyWithin(0, dropped, this.used)
    this.used -= dropped
  }

  /** The hours that end after `fromMs`, and at or before `toMs`. */
  between(fromMs: number, toMs: number): Rollup[] {
    const rollups: Rollup[] = []
    for (let at = this.firstAfter(fromMs), end = this.firstAfter(toMs); at < end; at += FIELDS) {
      rollups.push({
        startMs: this.at(at) * HOUR_MS,
        readings: this.at(at + 1),
        min: this.at(at + 2),
        max: this.at(at + 3),
        median: this.at(at + 4),
        low: this.at(at + 5),
        high: this.at(at + 6),
        troubled: this.at(at + 7) === 1,
      })
    }
    return rollups
  }

  private firstAfter(timeMs: number): number {
    let at = 0
    while (at < this.used && (this.at(at) + 1) * HOUR_MS <= timeMs) at += FIELDS
    return at
  }

  private at(index: number): number {
    return this.numbers[index] ?? Number.NaN
  }
}
