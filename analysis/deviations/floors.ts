import { entry } from '../collections.js'
import type { Series } from '../series/readings.js'
import type { Signal } from '../series/signal.js'
import { quantile } from '../statistics.js'
import { keyOf } from '../summaries/merge.js'

// Spans are timed in known units, and nobody is woken for a few milliseconds.
const SPAN_FLOOR_MS = 10

/**
 * What counts as a small level for each signal. A metric's unit is often unknown, so the same metric across all the
 * services sets the scale: an idle service that triples its CPU is still idle beside the others.
 */
export function floorsOf(
  all: Iterable<Series>,
  usualValue: (series: Series) => number | undefined,
): (signal: Signal) => number {
  const peersKey = (signal: Signal): string =>
    keyOf(signal.role, signal.modality === 'metric' ? signal.name : '', signal.ownerIsNode)
  const levels = new Map<string, number[]>()
  for (const series of all) {
    if (series.signal.scale !== 'amount') continue
    const level = Math.abs(usualValue(series) ?? 0)
    if (level > 0) entry(levels, peersKey(series.signal), () => []).push(level)
  }
  const floors = new Map<string, number>()
  return (signal) => {
    if (signal.modality === 'trace' && signal.unit === 'ms') return SPAN_FLOOR_MS
    if (signal.role === 'cpu-throttling') return 0.1
    return entry(floors, peersKey(signal), () => {
      // Latencies differ by orders of magnitude from service to service, and the quick ones matter too.
      const share = signal.role === 'latency' ? 0.25 : 0.75
      return quantile(levels.get(peersKey(signal)) ?? [], share) / 2 || 0.01
    })
  }
}
