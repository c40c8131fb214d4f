import type { Modality } from '../schemas/diagnosis.js'
import type { Observation, Reading, Signal } from '../schemas/series.js'
import type { Series } from '../schemas/series-query.js'
import { groupBy } from './collections.js'
import { latestOf } from './memory/framed-series.js'
import { presenceKey } from './signals/sheet.js'

const HISTORY_WINDOWS = 120
const MIN_HISTORY_MS = 600_000

/** How many earlier windows a baseline is drawn from. They are counted, not timed, so history reaches across gaps. */
export function historyWindows(windowMs: number): number {
  return Math.max(HISTORY_WINDOWS, Math.ceil(MIN_HISTORY_MS / windowMs))
}

type Described = Pick<Signal, 'key' | 'whole' | 'scale' | 'harmful'>

/** Traffic was not zero before its service was first seen. */
export const startsWhenSeen = ({ whole, scale, harmful }: Described): boolean =>
  whole !== undefined && scale === 'amount' && harmful === 'both'

/** The recent readings of every signal of one environment, ordered by key. */
export class History {
  private byKey: Map<string, Series> | undefined
  private byEntity: Map<string, Series[]> | undefined

  constructor(
    readonly series: readonly Series[] = [],
    private readonly find?: (key: string) => Series | undefined,
  ) {}

  /** From the observations of each window in turn, after those of `earlier`. */
  static of(windows: Iterable<readonly Observation[]>, earlier: readonly Series[] = []): History {
    const all = new Map(earlier.map(({ signal, readings }) => [signal.key, { signal, readings: [...readings] }]))
    for (const observations of windows) {
      for (const { signal, reading } of observations) {
        const readings = all.get(signal.key)?.readings
        if (!readings) all.set(signal.key, { signal, readings: [reading] })
        else if (readings.at(-1)?.endMs !== reading.endMs) readings.push(reading)
      }
    }
    return new History([...all.values()].sort((a, b) => (a.signal.key < b.signal.key ? -1 : 1)))
  }

  get(key: string): Series | undefined {
    if (!this.find) this.byKey ??= new Map(this.series.map((series) => [series.signal.key, series]))
    return this.find?.(key) ?? this.byKey?.get(key)
  }

  ofEntity(entity: string): readonly Series[] {
    this.byEntity ??= groupBy(this.series, ({ signal }) => signal.entity)
    return this.byEntity.get(entity) ?? []
  }

  /** Only the readings that are stored: a sparse signal has none where it was zero. */
  stored(key: string): readonly Reading[] {
    return this.get(key)?.readings ?? []
  }

  get lastEndMs(): number | undefined {
    const series = this.get(presenceKey('event'))
    return series && latestOf(series, 1)[0]?.endMs
  }

  /** The windows that had telemetry of this kind. Every window counts as having events. */
  windows(modality: Modality = 'event'): readonly Reading[] {
    return this.stored(presenceKey(modality))
  }

  /** A reading for each window in which a signal could have shown: its own, or for a sparse one those of its whole. */
  times(signal: Described): readonly Reading[] {
    const all = this.stored(signal.whole ?? signal.key)
    if (!startsWhenSeen(signal)) return all
    const firstMs = this.stored(signal.key)[0]?.endMs ?? Number.POSITIVE_INFINITY
    return (all[0]?.endMs ?? 0) >= firstMs ? all : all.filter(({ endMs }) => endMs >= firstMs)
  }

  /** A signal's readings, with a zero for each window in which a sparse one could have shown and did not. */
  readings(signal: Described): readonly Reading[] {
    const own = this.stored(signal.key)
    if (signal.whole === undefined) return own
    let next = 0
    return this.times(signal).map(({ startMs, endMs, count }): Reading => {
      while ((own[next]?.endMs ?? endMs) < endMs) next++
      const reading = own[next]
      return reading?.endMs === endMs
        ? reading
        : { startMs, endMs, value: 0, count: signal.scale === 'share' ? count : 0 }
    })
  }
}
