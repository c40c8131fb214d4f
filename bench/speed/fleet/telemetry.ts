// What the pods export in each tick.
import { backgroundLine, requestLine } from './logs.js'
import { addExport } from './points.js'
import type { Item } from './protobuf.js'
import { addTrace, type Served, SPANS_PER_TRACE } from './spans.js'
import { PODS, type System } from './system.js'

/** How often an SDK exports its spans and lines by default. */
export const TICK_MS = 5000
export const MINUTE_MS = 60_000
export const TRACES_PER_TICK = Math.round((1700 * TICK_MS) / 1000 / SPANS_PER_TRACE)
export const LINES_PER_TICK = (2000 * TICK_MS) / 1000
const LONGEST_TRACE_MS = 100

export function replacePods(system: System, fromMs: number): void {
  if (fromMs % MINUTE_MS === MINUTE_MS / 2) system.replacePods(PODS / 100, fromMs)
}

export function tracesIn(
  system: System,
  fromMs: number,
  count = TRACES_PER_TICK,
): { spans: Item[]; requests: Served[] } {
  const spans: Item[] = []
  const requests = Array.from({ length: count }, (_, trace) =>
    addTrace(system, fromMs + (trace * (TICK_MS - LONGEST_TRACE_MS)) / count, spans),
  ).flat()
  return { spans, requests }
}

export function linesIn(system: System, fromMs: number, requests: Served[]): Item[] {
  const lines = requests.map((request) => requestLine(system, request))
  const time = new Date(fromMs).toISOString()
  while (lines.length < LINES_PER_TICK) lines.push(backgroundLine(system, fromMs + system.random(TICK_MS), time))
  return lines
}

/** The pods take turns, and each exports once in `intervalMs`. An SDK's default is a minute. */
export function metricsIn(system: System, fromMs: number, intervalMs = MINUTE_MS): Item[] {
  const metrics: Item[] = []
  for (const [place, pod] of system.pods.entries()) {
    const dueMs = (place * intervalMs) / PODS - (fromMs % intervalMs)
    if (dueMs >= 0 && dueMs < TICK_MS) addExport(system, pod, fromMs + dueMs, metrics)
  }
  return metrics
}
