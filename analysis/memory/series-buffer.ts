import type { Observation } from '../../schemas/series.js'
import {
  DAY_MS,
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
import { Recent } from './recent.js'
import { hourOf, hoursEnded, MOST_WINDOWS_AN_HOUR } from './rollup.js'

export interface SeriesBufferOptions {
  /** How many windows keep their readings; 360 by default. Those of the hour under way are kept besides. */
  windows?: number
  /** How many windows before those only `read` can see; none by default. */
  spareWindows?: number
}

/** A series store in memory: the sentinel's working set, and all that an offline run needs. */
export class SeriesBuffer implements SeriesStore {
  private readonly environments = new Map<string, Recent>()
  private readonly windowsKept: number
  private readonly spareWindows: number

  constructor({ windows = 360, spareWindows = 0 }: SeriesBufferOptions = {}) {
    this.windowsKept = windows
    this.spareWindows = spareWindows
  }

  /** Every signal with a recent reading, ordered by key. These are not copies: the next `append` changes them. */
  all(environment: string): readonly Series[] {
    return this.of(environment).all
  }

  get(environment: string, key: string): Series | undefined {
    return this.of(environment).get(key)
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
    if (observations.length) recent.add({ startMs, endMs, ...(troubled?.length ? { troubled } : {}) }, observations)
    for (const hourMs of hoursEnded(throughMs, endMs)) {
      recent.rollUp(hourMs)
      recent.dropRollupsThrough(hourOf(endMs) - MEMORY_MS)
    }
    recent.settle(this.windowsKept, this.spareWindows, endMs)
    recent.checkpoint = { throughMs: endMs, state: state === undefined ? recent.checkpoint?.state : state }
  }

  async checkpoint(environment: string): Promise<SeriesCheckpoint | undefined> {
    return this.of(environment).checkpoint
  }

  async read(query: SeriesQuery): Promise<Series[]> {
    return this.of(query.environment).read(query).series
  }

  /** As `read`, but only if it still holds all that a store would give. */
  readWhole(query: SeriesQuery): Series[] | undefined {
    const recent = this.of(query.environment)
    if (query.fromMs < recent.wholeFromMs) return undefined
    const { series, isWhole } = recent.read(query)
    return isWhole ? series : undefined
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
      const held = this.windowsKept + this.spareWindows
      const windows = await store.windows(environment, toMs, Math.max(held, MOST_WINDOWS_AN_HOUR) + 1)
      const shown = Math.max(this.windowsKept, windows.filter(({ endMs }) => endMs > hourOf(toMs)).length)
      recent.windows = windows.splice(-shown - this.spareWindows)
      recent.wholeFromMs = windows.at(-1)?.endMs ?? -Infinity
      recent.fill(await store.read({ environment, fromMs: recent.wholeFromMs, toMs }))
      recent.settle(this.windowsKept, this.spareWindows, toMs)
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
