import type { CounterReading, MetricRow, WindowSummary } from '../../schemas/summary.js'
import { addBuckets } from './buckets.js'
import { type Rise, rise } from './counters.js'
import { seriesKey } from './merge.js'

/** What one series did in one window. */
export interface MetricValue {
  /** Says which series it is. Its figures are not those of the window. */
  row: MetricRow
  name: string
  type: 'gauge' | 'counter' | 'histogram'
  /** A gauge's mean, a counter's rise, or the sum of the values that a histogram observed. */
  value: number
  /** How many values a histogram observed. For the other types, how many points the window had. */
  count: number
  /** The time that a rise covers, which is never 0. For a gauge, the window's length. */
  seconds: number
  /**
   * How many of a histogram's values were above the previous `le` and at most this one. The last `le` is Infinity.
   * A run of empty buckets is given as one, so two series of a metric may list different bounds.
   */
  buckets?: { le: number; count: number }[]
}

/** How long before a window a reading may be and still be joined to it. */
export const bridgeMs = (windowMs: number): number => Math.max(5 * 60_000, 2 * windowMs)

/** Where samples are so seldom that most windows are empty, a reading this many windows with data ago is joined too. */
export const BRIDGED_WINDOWS = 3
const LONGEST_BRIDGE_MS = 2 * 3_600_000

function measured(row: MetricRow, { value, observations, buckets }: Rise, seconds: number): MetricValue {
  const { name } = row
  if (!row.histogram) return { row, name, type: 'counter', value, count: row.points, seconds }
  const counted = buckets?.counts.map((count, at) => ({ le: buckets.bounds[at] ?? Number.POSITIVE_INFINITY, count }))
  return { row, name, type: 'histogram', value, count: observations, seconds, ...(counted && { buckets: counted }) }
}

const NO_RISE: Rise = { value: 0, observations: 0 }

/** Turns the metric rows of one environment's windows, oldest first, into what each series did in each. */
export class Increments {
  /** Each counter's last reading, and its last from an earlier window, for when a window is given again. */
  private readonly readings = new Map<string, { last: CounterReading; before: CounterReading | undefined }>()
  private sweptAtMs = 0
  private startsMs: number[] = []

  /** `isCounter` names the counters that arrive as gauges because nothing stated their type. */
  constructor(private readonly isCounter: (name: string) => boolean) {}

  /** A counter has no value in a window that holds its only reading, or none. */
  next({ startMs, endMs, metrics }: Pick<WindowSummary, 'startMs' | 'endMs' | 'metrics'>): MetricValue[] {
    const seconds = (endMs - startMs) / 1000
    const earlier = this.startsMs
      .filter((ms) => ms < startMs && ms >= startMs - LONGEST_BRIDGE_MS)
      .slice(-BRIDGED_WINDOWS)
    this.startsMs = [...earlier, startMs]
    const reachMs = bridgeMs(endMs - startMs)
    const isSeldom = earlier.every((ms, index) => ms - (earlier[index - 1] ?? Number.NEGATIVE_INFINITY) > reachMs)
    const oldestUs = Math.min(startMs - reachMs, ...(isSeldom ? earlier : [])) * 1000
    const values: MetricValue[] = []
    for (const row of metrics) {
      const { kind, name, points, ends } = row
      if (kind === 'delta') {
        const coveredUs = (ends[1]?.timeUs ?? 0) - (ends[0]?.timeUs ?? 0)
        values.push(measured(row, row, Math.max(seconds, coveredUs / 1e6)))
      } else if (kind === 'gauge' && row.histogram) values.push(measured(row, row, seconds))
      else if (kind === 'gauge' && !this.isCounter(name)) {
        values.push({ row, name, type: 'gauge', value: row.value / points, count: points, seconds })
      } else {
        const value = this.bridged(row, oldestUs, startMs * 1000)
        if (value) values.push(value)
      }
    }
    if (startMs * 1000 - oldestUs <= (startMs - this.sweptAtMs) * 1000) {
      for (const [key, { last }] of this.readings) if (last.timeUs < oldestUs) this.readings.delete(key)
      this.sweptAtMs = startMs
    }
    return values
  }

  private bridged(row: MetricRow, oldestUs: number, startUs: number): MetricValue | undefined {
    const last = row.ends.at(-1) ?? { timeUs: row.firstUs, value: row.value / row.points, observations: 0 }
    const first = row.ends[0] ?? last
    const within = row.kind === 'cumulative' ? row : NO_RISE
    const previous = this.exchange(seriesKey(row), last, startUs)
    const from = previous && previous.timeUs >= oldestUs && previous.timeUs < first.timeUs ? previous : first
    if (from.timeUs === last.timeUs) return undefined
    const bridge = from === first ? NO_RISE : rise(from, first)
    const gained = {
      value: within.value + bridge.value,
      observations: within.observations + bridge.observations,
      buckets: addBuckets(within.buckets, bridge.buckets),
    }
    return measured(row, gained, (last.timeUs - from.timeUs) / 1e6)
  }

  /** Remembers a series' last reading, and gives its last one before `startUs`. */
  private exchange(key: string, last: CounterReading, startUs: number): CounterReading | undefined {
    const known = this.readings.get(key)
    if (!known) return void this.readings.set(key, { last, before: undefined })
    if (known.last.timeUs < startUs) known.before = known.last
    known.last = last
    return known.before
  }
}
