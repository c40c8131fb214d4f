import type { MetricRole } from '../../schemas/roles.js'
import type { WindowSummary } from '../../schemas/summary.js'
import { entry } from '../collections.js'
import { type Counters, metricObservations } from './metric-observations.js'
import { type Shares, shareObservations } from './share-observations.js'
import type { Observation, Signal } from './signal.js'
import { traceObservations } from './trace-observations.js'

const MAX_SHARED_SIGNALS = 200_000

// The sentinel and each revision read mostly the same windows, and windows hold mostly the same signals.
const observed = new WeakMap<Record<string, MetricRole>, WeakMap<WindowSummary, Shares>>()
const signals = new Map<string, Signal>()

function withSharedSignals(observations: Observation[]): Observation[] {
  if (signals.size > MAX_SHARED_SIGNALS) signals.clear()
  for (const observation of observations) {
    observation.signal = entry(signals, observation.signal.key, () => observation.signal)
  }
  return observations
}

/** Every reading in a window. */
export function observe(window: WindowSummary, counters: Counters, roles: Record<string, MetricRole>): Shares {
  // A counter's reading depends on the windows before, so a window with any has its metrics read afresh.
  const hasCounters = window.metrics.some((row) => row.kind === 'cumulative')
  const metrics = (): Observation[] => withSharedSignals(metricObservations(window, counters, roles))
  const withTheseRoles = entry(observed, roles, () => new WeakMap<WindowSummary, Shares>())
  const known = entry(withTheseRoles, window, () => {
    const { observations, wholes } = shareObservations(window)
    const others = withSharedSignals(traceObservations(window).concat(observations))
    return { wholes, observations: hasCounters ? others : metrics().concat(others) }
  })
  return hasCounters ? { ...known, observations: metrics().concat(known.observations) } : known
}
