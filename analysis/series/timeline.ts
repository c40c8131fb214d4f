import type { MetricRole } from '../../schemas/roles.js'
import type { WindowSummary } from '../../schemas/summary.js'
import { entry } from '../collections.js'
import { keyOf, rowKey } from '../summaries/merge.js'
import type { Counters } from './metric-observations.js'
import { observe } from './observe.js'
import { type Outline, outlineOf } from './outline.js'
import type { Series } from './readings.js'
import { areAlike, Readings } from './readings.js'
import type { Reading, Signal } from './signal.js'

interface Group {
  /** A zero for each window in which the group was present. */
  zeros: Readings
  members: Series[]
}

const NO_READINGS = new Readings()

/** The windows of one environment, turned into a series for each signal. */
export class Timeline {
  readonly windows: Outline[] = []
  readonly series = new Map<string, Series>()
  private readonly groups = new Map<string, Group>()
  private readonly latestCalls = new Map<string, { caller: string; callee: string; startMs: number }>()
  private readonly counters: Counters = new Map()

  constructor(
    private readonly metricRoles: Record<string, MetricRole>,
    windows: readonly WindowSummary[] = [],
  ) {
    for (const window of windows) this.append(window)
  }

  /** Takes one window at a time, since all those of a large system would not fit in memory. */
  static async of(metricRoles: Record<string, MetricRole>, windows: AsyncIterable<WindowSummary>): Promise<Timeline> {
    const timeline = new Timeline(metricRoles)
    for await (const window of windows) timeline.append(window)
    return timeline
  }

  append(window: WindowSummary): void {
    const { startMs, endMs } = window
    const { observations, wholes } = observe(window, this.counters, this.metricRoles)
    this.windows.push(outlineOf(window))
    for (const row of window.metrics) {
      const last = row.kind === 'cumulative' && row.ends.at(-1)
      if (last) this.counters.set(rowKey('metrics', row), last)
    }
    for (const { service: caller, callee } of window.calls)
      this.latestCalls.set(keyOf(caller, callee), { caller, callee, startMs })
    let model: Reading | undefined
    for (const { signal, reading } of observations) {
      if (!model || !areAlike(model, reading)) model = reading
      const series = this.series.get(signal.key) ?? this.begin(signal)
      series.readings.push(reading, model)
    }
    for (const [key, weight] of wholes) {
      const { zeros, members } = this.group(key)
      const zero = { startMs, endMs, value: 0, weight }
      zeros.push(zero)
      for (const { readings } of members) if (readings.times.at(-1)?.startMs !== startMs) readings.push(zero)
    }
  }

  /** Every call that was seen or declared. */
  get calls(): Iterable<{ caller: string; callee: string }> {
    return this.latestCalls.values()
  }

  /** The zeros of a group, which are the readings of any member that this timeline never saw. */
  zerosOf(group: string | undefined): Readings {
    return this.groups.get(group ?? '')?.zeros ?? NO_READINGS
  }

  /** Forgets all but the latest windows. */
  keepLatest(count: number): void {
    if (this.windows.length <= count) return
    this.windows.splice(0, this.windows.length - count)
    const fromMs = this.windows[0]?.startMs ?? 0
    for (const [key, series] of this.series) {
      const { signal, readings } = series
      readings.dropBefore(fromMs)
      if (readings.values.some((value) => signal.group === undefined || value > 0)) continue
      this.series.delete(key)
      const members = this.groups.get(signal.group ?? '')?.members
      members?.splice(members.indexOf(series), 1)
    }
    for (const [key, { zeros }] of this.groups) {
      zeros.dropBefore(fromMs)
      if (zeros.length === 0) this.groups.delete(key)
    }
    for (const [key, { startMs }] of this.latestCalls) if (startMs < fromMs) this.latestCalls.delete(key)
    for (const [key, { timeUs }] of this.counters) if (timeUs < fromMs * 1000) this.counters.delete(key)
  }

  private begin(signal: Signal): Series {
    const group = signal.group === undefined ? undefined : this.group(signal.group)
    const series = { signal, readings: new Readings() }
    for (const zero of group?.zeros.all() ?? []) series.readings.push(zero)
    group?.members.push(series)
    this.series.set(signal.key, series)
    return series
  }

  private group(key: string): Group {
    return entry(this.groups, key, () => ({ zeros: new Readings(), members: [] }))
  }
}
