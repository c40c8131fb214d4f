import type { Scope } from '../schemas/case-file.js'
import type { Incident } from '../schemas/incident.js'

const HISTORY_WINDOWS = 120
const MIN_HISTORY_MS = 600_000

/** How many earlier windows a baseline is drawn from. They are counted, not timed, so history reaches across gaps. */
export function historyWindows(windowMs: number): number {
  return Math.max(HISTORY_WINDOWS, Math.ceil(MIN_HISTORY_MS / windowMs))
}

export function scopeOf(incident: Incident, asOfMs: number): Scope {
  return { environment: incident.environment, fromMs: incident.startedAtMs, toMs: asOfMs }
}
