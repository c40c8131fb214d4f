import type { MetricRole } from '../../schemas/roles.js'
import type { WindowSummary } from '../../schemas/summary.js'
import { entry } from '../collections.js'
import { rowKey } from '../summaries/merge.js'
import { type Counters, metricObservations } from './metric-observations.js'
import { type Shares, shareObservations } from './share-observations.js'
import type { Reading, Series } from './signal.js'
import { traceObservations } from './trace-observations.js'

interface Group {
  /** A zero for each window in which the group was present. */
  zeros: Reading[]
  members: Series[]
}

// Successive revisions read mostly the same windows.
const observed = new WeakMap<WindowSummary, Shares>()

function observe(window: WindowSummary, counters: Counters, roles: Record<string, MetricRole>): Shares {
  const { observations, wholes } = entry(observed, window, () => {
    const shares = shareObservations(window)
    // Counters depend on the windows before, so those with any are read afresh each time.
    const metrics = hasCounters(window) ? [] : metricObservations(window, counters, roles)
    return { ...shares, observations: [...metrics, ...traceObservations(window), ...shares.observations] }
  })
  if (!hasCounters(window)) return { observations, wholes }
  return { observations: [...metricObservations(window, counters, roles), ...observations], wholes }
}

const hasCounters = (window: WindowSummary): boolean => window.metrics.some((row) => row.kind === 'cumulative')

/** The windows of one environment, turned into a series for each signal. */
export class Timeline {
  readonly windows: WindowSummary[] = []
  readonly series = new Map<string, Series>()
  private readonly groups = new Map<string, Group>()
  private readonly counters: Counters = new Map()

  constructor(
    private readonly metricRoles: Record<string, MetricRole>,
    windows: readonly WindowSummary[] = [],
  ) {
    for (const window of windows) this.append(window)
  }

  append(window: WindowSummary): void {
    const { startMs, endMs } = window
    const { observations, wholes } = observe(window, this.counters, this.metricRoles)
    this.windows.push(window)
    for (const row of window.metrics) {
      const last = row.ends[1]
      if (last) this.counters.set(rowKey('metrics', row), last)
    }
    for (const { signal, reading } of observations) {
      const series = entry(this.series, signal.key, () => {
        const group = signal.group === undefined ? undefined : this.group(signal.group)
        const created = { signal, readings: [...(group?.zeros ?? [])] }
        group?.members.push(created)
        return created
      })
      series.readings.push(reading)
    }
    for (const [key, weight] of wholes) {
      const { zeros, members } = this.group(key)
      const zero = { startMs, endMs, value: 0, weight }
      zeros.push(zero)
      for (const { readings } of members) if (readings.at(-1)?.startMs !== startMs) readings.push(zero)
    }
  }

  /** The zeros of a group, which are the readings of any member that this timeline never saw. */
  zerosOf(group: string | undefined): Reading[] {
    return this.groups.get(group ?? '')?.zeros ?? []
  }

  /** Forgets all but the latest windows. */
  keepLatest(count: number): void {
    if (this.windows.length <= count) return
    this.windows.splice(0, this.windows.length - count)
    const fromMs = this.windows[0]?.startMs ?? 0
    const trim = (readings: Reading[]): void => {
      while (readings[0] && readings[0].startMs < fromMs) readings.shift()
    }
    for (const [key, { signal, readings }] of this.series) {
      trim(readings)
      if (!readings.some((reading) => signal.group === undefined || reading.value > 0)) this.series.delete(key)
    }
    for (const [key, group] of this.groups) {
      trim(group.zeros)
      group.members = group.members.filter(({ signal }) => this.series.has(signal.key))
      if (group.zeros.length === 0) this.groups.delete(key)
    }
    for (const [key, { timeUs }] of this.counters) if (timeUs < fromMs * 1000) this.counters.delete(key)
  }

  private group(key: string): Group {
    return entry(this.groups, key, () => ({ zeros: [], members: [] }))
  }
}
