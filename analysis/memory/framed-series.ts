import type { Reading, Signal } from '../../schemas/series.js'
import type { Series } from '../../schemas/series-query.js'
import { entry } from '../collections.js'
import { type Frame, hasReading } from './frame.js'

const DETAILED = { readings: 600_000, leastWindows: 10 }
/** Readings that have been made into objects are kept up to this many. */
const MAX_UNPACKED = 300_000

/** How many of the last windows of so many signals have their readings' pods, samples and trace ids. */
export const detailedWindows = (signals: number): number =>
  Math.max(DETAILED.leastWindows, Math.floor(DETAILED.readings / Math.max(1, signals)))

type Place = Pick<FramedSeries, 'slot' | 'signal'>

/** The frames, oldest first, that some series share. */
export class Frames {
  list: readonly Frame[] = []
  private firstDetailed = 0
  private readonly unpacked = new Map<number, Reading[]>()
  private unpackedReadings = 0

  /** Only the last `detailed` of them give their details. */
  set(list: readonly Frame[], detailed: number): this {
    this.list = list
    this.firstDetailed = list.length - detailed
    this.forget()
    return this
  }

  filter(isKept: (frame: Frame) => boolean): Frames {
    const detailed = this.list.slice(Math.max(0, this.firstDetailed)).filter(isKept).length
    return new Frames().set(this.list.filter(isKept), detailed)
  }

  readings(place: Place): Reading[] {
    const known = this.unpacked.get(place.slot)
    if (known) return known
    if (this.unpackedReadings > MAX_UNPACKED) this.forget()
    const readings = this.latest(place, this.list.length)
    this.unpackedReadings += readings.length
    this.unpacked.set(place.slot, readings)
    return readings
  }

  latest({ slot, signal }: Place, most: number): Reading[] {
    const isEvent = signal.modality === 'event'
    const readings: Reading[] = []
    for (let at = this.list.length - 1; at >= 0 && readings.length < most; at--) {
      const frame = this.list[at] as Frame
      if (!hasReading(frame, slot)) continue
      const { startMs, endMs, values, counts, ofEvents, details } = frame
      const reading = { startMs, endMs, value: values[slot] as number, count: counts[slot] as number }
      if (isEvent) ofEvents.addTo(reading, slot)
      else if (at >= this.firstDetailed) details?.addTo(reading, slot)
      readings.push(reading)
    }
    return readings.reverse()
  }

  private forget(): void {
    this.unpacked.clear()
    this.unpackedReadings = 0
  }
}

/** A series whose readings become objects when they are asked for. To go through every series, use a `Glance`. */
export class FramedSeries implements Series {
  constructor(
    public signal: Signal,
    readonly frames: Frames,
    readonly slot: number,
  ) {}

  get readings(): Reading[] {
    return this.frames.readings(this)
  }
}

/** The last `most` readings of a series, without unpacking the others. */
export const latestOf = (series: Series, most: number): Reading[] =>
  series instanceof FramedSeries ? series.frames.latest(series, most) : series.readings.slice(-most)

/** The series without their readings of the windows that end at these times, and without those that then have none. */
export function withoutWindows(all: readonly Series[], endsMs: ReadonlySet<number>): Series[] {
  const isKept = ({ endMs }: Pick<Reading, 'endMs'>): boolean => !endsMs.has(endMs)
  const filtered = new Map<Frames, Frames>()
  const without = (series: Series): Series =>
    series instanceof FramedSeries
      ? new FramedSeries(
          series.signal,
          entry(filtered, series.frames, () => series.frames.filter(isKept)),
          series.slot,
        )
      : { signal: series.signal, readings: series.readings.filter(isKept) }
  return all.map(without).filter((series) => latestOf(series, 1).length > 0)
}

/** The times and values of a series' readings, oldest first. The lists may be longer than `length`. */
export class Glance {
  length = 0
  startsMs = new Float64Array(0)
  endsMs = new Float64Array(0)
  values = new Float64Array(0)
  /** That of the last reading. */
  lastCount = 0

  /** Shows this series in place of the last, and makes no objects for its readings. */
  at(series: Series | undefined): this {
    this.length = 0
    if (series instanceof FramedSeries) this.copyFrames(series)
    else if (series) this.copy(series.readings)
    return this
  }

  /** How many readings end at or before a time. */
  countThrough(untilMs: number): number {
    let low = 0
    for (let high = this.length; low < high; ) {
      const middle = (low + high) >>> 1
      if ((this.endsMs[middle] as number) <= untilMs) low = middle + 1
      else high = middle
    }
    return low
  }

  /** Leaves out the readings that end before a time. */
  from(firstMs: number): this {
    const dropped = this.countThrough(firstMs - 1)
    if (dropped > 0) for (const list of [this.startsMs, this.endsMs, this.values]) list.copyWithin(0, dropped)
    this.length -= dropped
    return this
  }

  private copyFrames({ slot, frames: { list } }: FramedSeries): void {
    this.reserve(list.length)
    const { startsMs, endsMs, values } = this
    let length = 0
    let last: Frame | undefined
    for (const frame of list) {
      if (!hasReading(frame, slot)) continue
      startsMs[length] = frame.startMs
      endsMs[length] = frame.endMs
      values[length++] = frame.values[slot] as number
      last = frame
    }
    this.length = length
    this.lastCount = last?.counts[slot] ?? 0
  }

  private copy(readings: readonly Reading[]): void {
    this.reserve(readings.length)
    for (const { startMs, endMs, value, count } of readings) {
      this.startsMs[this.length] = startMs
      this.endsMs[this.length] = endMs
      this.values[this.length++] = value
      this.lastCount = count
    }
  }

  private reserve(length: number): void {
    if (length <= this.values.length) return
    this.startsMs = new Float64Array(length)
    this.endsMs = new Float64Array(length)
    this.values = new Float64Array(length)
  }
}
