import type { Observation, Signal } from '../../schemas/series.js'
import {
  HOUR_MS,
  type Rollup,
  type Series,
  type SeriesCheckpoint,
  type SeriesQuery,
  type SeriesWindow,
} from '../../schemas/series-query.js'
import { entry } from '../collections.js'
import { isSameSignal } from '../signals/same-signal.js'
import { emptyFrame, type Frame, hasReading, putReading } from './frame.js'
import { detailedWindows, FramedSeries, Frames } from './framed-series.js'
import { PackedRollups } from './packed-rollups.js'
import { hourOf, rollUpHour } from './rollup.js'

export const byKey = ({ signal: a }: Pick<Series, 'signal'>, { signal: b }: Pick<Series, 'signal'>): number =>
  a.key < b.key ? -1 : 1

/** Details are kept for this many more windows, for a reader that is a little behind. */
const SPARE_DETAILED = 3

class HeldSeries extends FramedSeries {
  lastMs = Number.NEGATIVE_INFINITY
  /** How the signal was described up to a time, where that has changed since. */
  formerSignals: { throughMs: number; signal: Signal }[] | undefined = undefined
}

/** Places each new series by bisection, since a sort would read the keys of all the others. */
function inKeyOrder(ordered: HeldSeries[], added: HeldSeries[]): HeldSeries[] {
  if (added.length === 0) return ordered
  const all: HeldSeries[] = []
  let taken = 0
  for (const series of added.sort(byKey)) {
    let place = taken
    for (let high = ordered.length; place < high; ) {
      const middle = (place + high) >>> 1
      if (byKey(ordered[middle] as HeldSeries, series) < 0) place = middle + 1
      else high = middle
    }
    while (taken < place) all.push(ordered[taken++] as HeldSeries)
    all.push(series)
  }
  return all.concat(ordered.slice(taken))
}

/** One environment's recent readings and rollups. */
export class Recent {
  checkpoint: SeriesCheckpoint | undefined
  /** Those that `all` shows. */
  windows: SeriesWindow[] = []
  readonly rollups = new Map<string, PackedRollups>()
  /** It holds every reading that ends after this. */
  wholeFromMs = Number.NEGATIVE_INFINITY
  /** Those of the windows, and some spare ones before them. */
  private frames: Frame[] = []
  private readonly shown = new Frames()
  private readonly series = new Map<string, HeldSeries>()
  private readonly freeSlots: number[] = []
  private ordered: HeldSeries[] = []
  /** Those that have come since `ordered` was made. */
  private readonly unordered: HeldSeries[] = []
  private showing: HeldSeries[] = []

  get all(): readonly Series[] {
    return this.showing
  }

  get(key: string): Series | undefined {
    const series = this.series.get(key)
    return series && series.lastMs >= (this.windows[0]?.endMs ?? Infinity) ? series : undefined
  }

  add(window: SeriesWindow, observations: readonly Observation[]): void {
    const known = observations.map(({ signal }) => this.series.get(signal.key))
    // Slots that follow the order of the keys are read several times faster.
    for (const { signal } of observations.filter((_, at) => !known[at]).sort(byKey)) this.hold(signal)
    const frame = emptyFrame(window, this.series.size + this.freeSlots.length)
    for (const [at, { signal, reading }] of observations.entries()) {
      const series = known[at] ?? this.hold(signal)
      if (series.lastMs >= window.endMs) continue
      if (!isSameSignal(signal, series.signal)) {
        const former = series.formerSignals?.filter(({ throughMs }) => throughMs > this.wholeFromMs) ?? []
        series.formerSignals = [...former, { throughMs: series.lastMs, signal: series.signal }]
      }
      series.signal = signal
      series.lastMs = window.endMs
      putReading(frame, series.slot, reading, signal.modality === 'event')
    }
    this.windows.push(window)
    this.frames.push(frame)
  }

  /** Takes over the frames of a store's answer about its windows, while it has no others. */
  fill(all: readonly Series[]): void {
    const byEnd = new Map<number, Frame>()
    const taken: boolean[] = []
    for (const series of all) {
      if (!(series instanceof FramedSeries)) throw new Error('a store must answer with frames')
      const { signal, slot, frames } = series
      if (byEnd.size === 0) for (const frame of frames.list) byEnd.set(frame.endMs, frame)
      const held = new HeldSeries(signal, this.shown, slot)
      held.lastMs = frames.list.findLast((frame) => hasReading(frame, slot))?.endMs ?? held.lastMs
      this.series.set(signal.key, held)
      this.unordered.push(held)
      taken[slot] = true
    }
    for (let slot = 0; slot < taken.length; slot++) if (!taken[slot]) this.freeSlots.push(slot)
    const firstDetailed = this.windows.length - detailedWindows(all.length)
    this.frames = this.windows.map((window, at) => {
      const frame = byEnd.get(window.endMs) ?? emptyFrame(window, 0)
      return at < firstDetailed ? { ...frame, details: undefined } : frame
    })
  }

  /** The series that have a reading in the range. `isWhole` is false if a store would give more details. */
  read({ fromMs, toMs, keys, entities }: SeriesQuery): { series: Series[]; isWhole: boolean } {
    const chosen = keys ? [...new Set(keys)].flatMap((key) => this.series.get(key) ?? []).sort(byKey) : this.ordered
    const wanted = entities && new Set<string | undefined>(entities)
    const list = this.frames.filter(({ endMs }) => endMs > fromMs && endMs <= toMs)
    const frames = new Frames()
    const series: Series[] = []
    for (const { signal, slot, formerSignals } of chosen) {
      if (wanted && !wanted.has(signal.entity) && !wanted.has(signal.caller)) continue
      const last = list.findLast((frame) => hasReading(frame, slot))
      const former = last && formerSignals?.find(({ throughMs }) => throughMs >= last.endMs)
      if (last) series.push(new FramedSeries(former?.signal ?? signal, frames, slot))
    }
    const detailed = detailedWindows(series.length)
    frames.set(list, detailed)
    return { series, isWhole: list.slice(-detailed).every(({ details }) => details) }
  }

  addRollup(key: string, rollup: Rollup): void {
    entry(this.rollups, key, () => new PackedRollups()).push(rollup)
  }

  rollUp(hourMs: number): void {
    const frames = new Frames().set(
      this.frames.filter(({ endMs }) => endMs > hourMs && endMs <= hourMs + HOUR_MS),
      0,
    )
    const ofHour = [...this.series.values()].map(({ signal, slot }) => new FramedSeries(signal, frames, slot))
    for (const { signal, rollup } of rollUpHour(hourMs, this.windows, ofHour).rollups)
      this.addRollup(signal.key, rollup)
  }

  dropRollupsThrough(timeMs: number): void {
    for (const [key, rollups] of this.rollups) {
      rollups.dropThrough(timeMs)
      if (rollups.isEmpty) this.rollups.delete(key)
    }
  }

  /** Shows the last `count` windows and those of the hour under way at `nowMs`, and keeps `spare` more for `read`. */
  settle(count: number, spare: number, nowMs: number): void {
    const { windows, frames } = this
    while (windows.length > count && (windows[0]?.endMs ?? Infinity) <= hourOf(nowMs)) windows.shift()
    while (frames.length > windows.length + spare) this.wholeFromMs = frames.shift()?.endMs ?? this.wholeFromMs
    this.ordered = inKeyOrder(this.ordered, this.unordered.splice(0))
    for (const { signal, slot, lastMs } of this.ordered) {
      if (lastMs > this.wholeFromMs) continue
      this.series.delete(signal.key)
      this.freeSlots.push(slot)
    }
    if (this.ordered.length > this.series.size)
      this.ordered = this.ordered.filter(({ lastMs }) => lastMs > this.wholeFromMs)
    const firstMs = windows[0]?.endMs ?? Infinity
    this.showing = this.ordered.filter(({ lastMs }) => lastMs >= firstMs)
    const detailed = detailedWindows(this.showing.length)
    // A frame is replaced and not changed, since an earlier answer may still be using it.
    for (let at = frames.length - detailed - SPARE_DETAILED - 1; frames[at]?.details; at--)
      frames[at] = { ...(frames[at] as Frame), details: undefined }
    this.shown.set(frames.slice(frames.length - windows.length), detailed)
  }

  private hold(signal: Signal): HeldSeries {
    return entry(this.series, signal.key, () => {
      const held = new HeldSeries(signal, this.shown, this.freeSlots.pop() ?? this.series.size)
      this.unordered.push(held)
      return held
    })
  }
}
