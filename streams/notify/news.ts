// Whether a diagnosis is news to a sink, given what that sink has been told.
import type { Notification, QueuedNotification } from '../../schemas/alert-notification.js'
import { blamed, type Diagnosis, Severity } from '../../schemas/diagnosis.js'

/** An incident that ended before its diagnosis was read still pages, unless it ended longer ago than this. */
const LATE_PAGE_MS = 3_600_000

export const rank = (severity: Severity): number => Severity.options.indexOf(severity)

/** The service or node that a diagnosis blames, or '' while it is inconclusive. */
export const statedCause = ({ status, causes: [cause] }: Diagnosis): string =>
  status === 'diagnosed' && cause ? blamed(cause) : ''

/** Doubt about a cause is no news, and nor is another kind of failure unless a person says so. */
function hasNewCause(diagnosis: Diagnosis, told: Diagnosis[]): boolean {
  const before = told.findLast(statedCause)
  if (!statedCause(diagnosis)) return false
  if (!before || statedCause(before) !== statedCause(diagnosis)) return true
  return diagnosis.correction !== undefined && diagnosis.causes[0]?.family !== before.causes[0]?.family
}

export interface Moment {
  nowMs: number
  /** When the incident ended, which the store may know before the diagnosis does. */
  endedAtMs?: number | null
}

/** `history` is what the sink has been told of the incident, oldest first. Undefined: this is no news. */
export function eventOf(
  diagnosis: Diagnosis,
  history: readonly QueuedNotification[],
  { nowMs, endedAtMs }: Moment,
): Notification['event'] | undefined {
  const loud = history.filter(({ quiet }) => !quiet)
  const openedAt = loud.findLastIndex(({ event }) => event === 'opened')
  const told = loud.slice(Math.max(0, openedAt)).map((notification) => notification.diagnosis)
  const toldEnd = told.at(-1)?.resolvedAt
  if (diagnosis.resolvedAt) {
    if (!toldEnd) return 'resolved'
    const isByPerson = diagnosis.correction ?? told.at(-1)?.correction
    return isByPerson && hasNewCause(diagnosis, told) ? 'revised' : undefined
  }
  if (told.length === 0 || toldEnd) {
    const isPast = endedAtMs && (nowMs - endedAtMs > LATE_PAGE_MS || endedAtMs <= Date.parse(toldEnd ?? ''))
    return isPast ? undefined : 'opened'
  }
  // The resolution is about to follow, with the last word.
  if (endedAtMs) return undefined
  const isWorse = told.every(({ severity }) => rank(diagnosis.severity) > rank(severity))
  return isWorse || hasNewCause(diagnosis, told) ? 'revised' : undefined
}
