// One signal of the fleet at a time, for the races.
import { sumOf } from '../../../analysis/collections.js'
import { countTraces, type Workload } from '../workload.js'
import { SERIES_PER_POD } from './points.js'
import { type Item, requestsOf } from './protobuf.js'
import { SPANS_PER_TRACE } from './spans.js'
import { PODS, System } from './system.js'
import {
  LINES_PER_TICK,
  linesIn,
  MINUTE_MS,
  metricsIn,
  replacePods,
  TICK_MS,
  TRACES_PER_TICK,
  tracesIn,
} from './telemetry.js'

/** The race of spans has ten times the fleet's traffic, which is where their cost begins to decide a machine's size. */
const BUSY_TRACES_PER_TICK = 10 * TRACES_PER_TICK
/** As the Prometheus operator scrapes by default. */
const SCRAPE_MS = 30_000

function played(
  minutes: number,
  itemsIn: (system: System, fromMs: number) => Item[],
): Pick<Workload, 'durationMs' | 'messages'> {
  const durationMs = minutes * MINUTE_MS
  return {
    durationMs,
    *messages(startMs) {
      const system = new System(startMs)
      for (let fromMs = startMs; fromMs < startMs + durationMs; fromMs += TICK_MS) {
        replacePods(system, fromMs)
        for (const value of requestsOf(itemsIn(system, fromMs))) yield { value, timeMs: fromMs + TICK_MS }
      }
    },
  }
}

export function fleetSpans(minutes: number): Workload {
  const counted = ((minutes * MINUTE_MS) / TICK_MS) * BUSY_TRACES_PER_TICK
  const stream = played(minutes, (system, fromMs) => tracesIn(system, fromMs, BUSY_TRACES_PER_TICK).spans)
  return { signal: 'traces', ...stream, records: counted * SPANS_PER_TRACE, count: countTraces, counted }
}

export function fleetLines(minutes: number): Workload {
  const records = ((minutes * MINUTE_MS) / TICK_MS) * LINES_PER_TICK
  const stream = played(minutes, (system, fromMs) => linesIn(system, fromMs, tracesIn(system, fromMs).requests))
  return {
    signal: 'logs',
    ...stream,
    records,
    count: ({ logs }) => sumOf(logs, ({ count }) => count),
    counted: records,
  }
}

export function fleetPoints(minutes: number): Workload {
  const records = ((minutes * MINUTE_MS) / SCRAPE_MS) * PODS * SERIES_PER_POD
  const stream = played(minutes, (system, fromMs) => metricsIn(system, fromMs, SCRAPE_MS))
  const count: Workload['count'] = ({ metrics }) => sumOf(metrics, ({ points }) => points)
  return { signal: 'metrics', ...stream, records, count, counted: records }
}
