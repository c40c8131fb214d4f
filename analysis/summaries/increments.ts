import type { CounterReading, MetricRow, WindowSummary } from '../../schemas/summary.js'
import { Branch, entry } from '../collections.js'
import { addBuckets } from './buckets.js'
import { type Rise, rise } from './counters.js'
import { compareCopies, keyOf } from './merge.js'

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
  const histogram: MetricValue = { row, name, type: 'histogram', value, count: observations, seconds }
  if (counted) histogram.buckets = counted
  return histogram
}

const NO_RISE: Rise = { value: 0, observations: 0 }

/** A counter's last reading, and its last from an earlier window, for when a window is given again. */
interface Known {
  last: CounterReading
  before: CounterReading | undefined
}

/** The counters' readings, by sender and then by series. A key for each whole series would take long to build. */
class Readings {
  private readonly bySender = new Map<string, Map<string, Known>>()
  private keys = new Branch<string>()
  private sender: { row: MetricRow; own: Map<string, Known> } | undefined

  /** Remembers a series' last reading, and gives its last one before `startUs`. */
  exchange(row: MetricRow, last: CounterReading, startUs: number): CounterReading | undefined {
    const { name, unit, labels, kind, histogram } = row
    const key = this.keys.at(name).at(unit).at(kind).at(histogram).at(labels)
    key.value ??= keyOf(name, unit, labels, kind, histogram)
    const own = this.ofSender(row)
    const known = own.get(key.value)
    if (!known) return void own.set(key.value, { last, before: undefined })
    if (known.last.timeUs < startUs) known.before = known.last
    known.last = last
    return known.before
  }

  forgetBefore(oldestUs: number): void {
    for (const [sender, own] of this.bySender) {
      for (const [key, { last }] of own) if (last.timeUs < oldestUs) own.delete(key)
      if (own.size === 0) this.bySender.delete(sender)
    }
    this.keys = new Branch()
    this.sender = undefined
  }

  private ofSender(row: MetricRow): Map<string, Known> {
    const { sender } = this
    if (sender && sender.row.node === row.node && compareCopies(sender.row, row) === 0) return sender.own
    const key = keyOf(row.service, row.instance, row.namespace, row.cluster, row.node)
    this.sender = { row, own: entry(this.bySender, key, () => new Map()) }
    return this.sender.own
  }
}

/** Turns the metric rows of one environment's windows, oldest first, into what each series did in each. */
export class Increments {
  private readonly readings = new Readings()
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
      this.readings.forgetBefore(oldestUs)
      this.sweptAtMs = startMs
    }
    return values
  }

  private bridged(row: MetricRow, oldestUs: number, startUs: number): MetricValue | undefined {
    const last = row.ends.at(-1) ?? { timeUs: row.firstUs, value: row.value / row.points, observations: 0 }
    const first = row.ends[0] ?? last
    const within = row.kind === 'cumulative' ? row : NO_RISE
    const previous = this.readings.exchange(row, last, startUs)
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
}
