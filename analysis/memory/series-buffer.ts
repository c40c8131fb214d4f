import type { Observation, Signal } from '../../schemas/series.js'
import {
  DAY_MS,
  HOUR_MS,
  MEMORY_MS,
  type Rollup,
  type RollupQuery,
  type Series,
  type SeriesCheckpoint,
  type SeriesQuery,
  type SeriesStore,
  type SeriesWindow,
} from '../../schemas/series-query.js'
import { entry } from '../collections.js'
import { PackedRollups } from './packed-rollups.js'
import { hourOf, hoursEnded, MOST_WINDOWS_AN_HOUR, rollUpHour } from './rollup.js'

export interface SeriesBufferOptions {
  /** How many windows keep their readings; 360 by default. Those of the hour under way are kept besides. */
  windows?: number
}

export const byKey = ({ signal: a }: Series, { signal: b }: Series): number => (a.key < b.key ? -1 : 1)

/** Field by field, which is several times quicker than comparing their JSON. */
function isSameSignal(a: Signal, b: Signal): boolean {
  if (a === b) return true
  const fields = Object.keys(a) as (keyof Signal)[]
  const isSame = (field: keyof Signal): boolean =>
    a[field] === b[field] || JSON.stringify(a[field]) === JSON.stringify(b[field])
  return fields.length === Object.keys(b).length && fields.every(isSame)
}

/** One environment's recent readings and rollups. */
class Recent {
  checkpoint: SeriesCheckpoint | undefined
  windows: SeriesWindow[] = []
  readonly series = new Map<string, Series>()
  readonly rollups = new Map<string, PackedRollups>()
  /** How a signal was described up to a time, where that has changed since. */
  private readonly formerSignals = new WeakMap<Series, { throughMs: number; signal: Signal }[]>()
  private ordered: Series[] | undefined

  inOrder(): Series[] {
    this.ordered ??= [...this.series.values()].sort(byKey)
    return this.ordered
  }

  /** The part of a series that ends after `fromMs`, and at or before `toMs`, if there is any. */
  slice(series: Series, fromMs: number, toMs: number): Series | undefined {
    const readings = series.readings.filter(({ endMs }) => endMs > fromMs && endMs <= toMs)
    const last = readings.at(-1)
    if (!last) return undefined
    const former = this.formerSignals.get(series)?.find(({ throughMs }) => throughMs >= last.endMs)
    return { signal: (former ?? series).signal, readings }
  }

  addSeries(series: Series): void {
    this.series.set(series.signal.key, series)
    this.ordered = undefined
  }

  add({ signal, reading }: Observation): void {
    const series = this.series.get(signal.key)
    if (!series) {
      this.addSeries({ signal, readings: [reading] })
      return
    }
    const throughMs = series.readings.at(-1)?.endMs ?? -Infinity
    if (throughMs >= reading.endMs) return
    series.readings.push(reading)
    if (!isSameSignal(signal, series.signal)) {
      const firstMs = series.readings[0]?.endMs ?? -Infinity
      const former = this.formerSignals.get(series)?.filter((version) => version.throughMs >= firstMs) ?? []
      this.formerSignals.set(series, [...former, { throughMs, signal: series.signal }])
      series.signal = signal
    }
  }

  addRollup(key: string, rollup: Rollup): void {
    entry(this.rollups, key, () => new PackedRollups()).push(rollup)
  }

  rollUp(hourMs: number): void {
    const rollUp = rollUpHour(hourMs, this.windows)
    for (const [key, series] of this.series) {
      const part = this.slice(series, hourMs, hourMs + HOUR_MS)
      if (part) this.addRollup(key, rollUp(part))
    }
  }

  dropRollupsThrough(timeMs: number): void {
    for (const [key, rollups] of this.rollups) {
      rollups.dropThrough(timeMs)
      if (rollups.isEmpty) this.rollups.delete(key)
    }
  }

  /** Keeps the last `count` windows, and those of the hour under way at `nowMs`. */
  dropWindows(count: number, nowMs: number): void {
    let droppedMs: number | undefined
    while (this.windows.length > count && (this.windows[0]?.endMs ?? Infinity) <= hourOf(nowMs)) {
      droppedMs = this.windows.shift()?.endMs
    }
    if (droppedMs === undefined) return
    for (const { signal, readings } of this.inOrder()) {
      while ((readings[0]?.endMs ?? Infinity) <= droppedMs) readings.shift()
      if (readings.length) continue
      this.series.delete(signal.key)
      this.ordered = undefined
    }
  }
}

/** A series store in memory: the sentinel's working set, and all that an offline run needs. */
export class SeriesBuffer implements SeriesStore {
  private readonly environments = new Map<string, Recent>()
  private readonly windowsKept: number

  constructor({ windows = 360 }: SeriesBufferOptions = {}) {
    this.windowsKept = windows
  }

  /** Every signal with a recent reading, ordered by key. These are not copies: the next `append` changes them. */
  all(environment: string): readonly Series[] {
    return this.of(environment).inOrder()
  }

  get(environment: string, key: string): Series | undefined {
    return this.of(environment).series.get(key)
  }

  /** Unpacks them on each call, which takes some microseconds. They change only when an hour ends. */
  rollupsOf(environment: string, key: string): Rollup[] {
    return this.of(environment).rollups.get(key)?.between(-Infinity, Infinity) ?? []
  }

  /** The windows whose readings are held, oldest first. The next `append` changes the list. */
  recentWindows(environment: string): readonly SeriesWindow[] {
    return this.of(environment).windows
  }

  async append(
    environment: string,
    { startMs, endMs, troubled }: SeriesWindow,
    observations: readonly Observation[],
    state?: unknown,
  ): Promise<void> {
    const recent = this.of(environment)
    const throughMs = recent.checkpoint?.throughMs ?? startMs
    if (endMs <= throughMs) return
    if (observations.length) recent.windows.push({ startMs, endMs, ...(troubled?.length ? { troubled } : {}) })
    for (const observation of observations) recent.add(observation)
    for (const hourMs of hoursEnded(throughMs, endMs)) {
      recent.rollUp(hourMs)
      recent.dropRollupsThrough(hourOf(endMs) - MEMORY_MS)
    }
    recent.dropWindows(this.windowsKept, endMs)
    recent.checkpoint = { throughMs: endMs, state: state === undefined ? recent.checkpoint?.state : state }
  }

  async checkpoint(environment: string): Promise<SeriesCheckpoint | undefined> {
    return this.of(environment).checkpoint
  }

  async read({ environment, fromMs, toMs, keys, entities }: SeriesQuery): Promise<Series[]> {
    const recent = this.of(environment)
    const chosen = keys
      ? [...new Set(keys)].flatMap((key) => recent.series.get(key) ?? []).sort(byKey)
      : recent.inOrder()
    const wanted = entities && new Set<string | undefined>(entities)
    return chosen.flatMap((series) => {
      if (wanted && !wanted.has(series.signal.entity) && !wanted.has(series.signal.caller)) return []
      return recent.slice(series, fromMs, toMs) ?? []
    })
  }

  async rollups({ environment, fromMs, toMs, keys }: RollupQuery): Promise<Map<string, Rollup[]>> {
    const held = this.of(environment).rollups
    const found = new Map<string, Rollup[]>()
    for (const key of keys ?? held.keys()) {
      const rollups = held.get(key)?.between(fromMs, toMs)
      if (rollups?.length) found.set(key, rollups)
    }
    return found
  }

  async windows(environment: string, beforeMs: number, limit: number): Promise<SeriesWindow[]> {
    const windows = this.of(environment).windows.filter(({ endMs }) => endMs <= beforeMs)
    return windows.slice(Math.max(0, windows.length - limit))
  }

  /** Replaces what it holds of an environment by what it would hold had it been given all that `store` was. */
  async load(environment: string, store: SeriesStore): Promise<void> {
    const recent = new Recent()
    recent.checkpoint = await store.checkpoint(environment)
    const toMs = recent.checkpoint?.throughMs
    if (toMs !== undefined) {
      recent.windows = await store.windows(environment, toMs, Math.max(this.windowsKept, MOST_WINDOWS_AN_HOUR))
      recent.dropWindows(this.windowsKept, toMs)
      const fromMs = (recent.windows[0]?.endMs ?? toMs) - 1
      for (const series of await store.read({ environment, fromMs, toMs })) recent.addSeries(series)
      // A day at a time, because all the rollups as objects might not fit in memory.
      for (let dayMs = hourOf(toMs) - MEMORY_MS; dayMs < hourOf(toMs); dayMs += DAY_MS) {
        for (const [key, rollups] of await store.rollups({ environment, fromMs: dayMs, toMs: dayMs + DAY_MS })) {
          for (const rollup of rollups) recent.addRollup(key, rollup)
        }
      }
    }
    this.environments.set(environment, recent)
  }

  private of(environment: string): Recent {
    return entry(this.environments, environment, () => new Recent())
  }
}
