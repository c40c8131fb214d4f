import { createHash } from 'node:crypto'
import type { Assessment } from '../../analysis/assess.js'
import { areConnected } from '../../analysis/causes/connection.js'
import { type Suspect, troubledPods } from '../../analysis/causes/suspect.js'
import { unique } from '../../analysis/collections.js'
import { type History, historyWindows } from '../../analysis/history.js'
import type { Incident } from '../../schemas/incident.js'
import type { WindowSummary } from '../../schemas/summary.js'
import type { Alarm } from './alarms.js'
import { spanMs } from './spans.js'
import { lastShownMs, presenceOf, withSymptoms } from './symptoms.js'

/** Failures come and go more often than other faults do. */
export const REOPEN_WITHIN_MS = { failure: 5 * 60_000, other: 2 * 60_000 }

/** The window that has just closed, and all that is known at its end. */
export interface Moment {
  window: Pick<WindowSummary, 'environment' | 'startMs' | 'endMs'>
  history: History
}

/** Once an incident fills half the history, a level that it changed is the new normal. */
export function hasOutlastedHistory({ startedAtMs }: Incident, { window, history }: Moment): boolean {
  const during = history.windows().filter(({ startMs }) => startMs >= startedAtMs)
  return during.length > historyWindows(window.endMs - window.startMs) / 2
}

/**
 * An open incident after one more window. Its symptoms keep the thresholds that they had when they appeared, so its own
 * readings never become the baseline that it is judged by.
 */
export function follow(incident: Incident, moment: Moment, { suspects }: Assessment): Incident {
  const { window, history } = moment
  // After a calm, symptoms that another entity accounts for are of a new problem.
  const { explainedBy } = suspects.find(({ id }) => id === incident.suspects[0]) ?? {}
  const wasCalm = window.startMs - incident.lastSeenAtMs >= Math.max(spanMs('together', window), incident.settleMs ?? 0)
  const isAnothers = wasCalm && explainedBy !== undefined && !incident.suspects.includes(explainedBy)
  const symptoms = (incident.symptoms ?? []).filter(
    ({ kind }) => kind !== 'level' || !hasOutlastedHistory(incident, moment),
  )
  const presences = symptoms.map((symptom) => presenceOf(symptom, history, window.endMs))
  if (presences.includes('present'))
    return { ...incident, [isAnothers ? 'resolvedAtMs' : 'lastSeenAtMs']: window.endMs }
  const isCalm =
    !presences.includes('unknown') &&
    window.endMs - incident.lastSeenAtMs >= (incident.settleMs ?? spanMs('calm', window))
  return isCalm ? { ...incident, resolvedAtMs: window.endMs } : incident
}

/** Revisions come each window at first, then ever more rarely, and again when the incident takes a new turn. */
export function withRevision(incident: Incident, moment: Moment, hasTurned: boolean): Incident {
  const { startMs, endMs } = moment.window
  const { checkpointsMs, lastSeenAtMs, detectedAtMs } = incident
  const lastMs = checkpointsMs.at(-1) ?? 0
  if (lastSeenAtMs < endMs || lastMs >= endMs) return incident
  const isOld = hasOutlastedHistory(incident, moment)
  const isDue = endMs - lastMs >= Math.max(endMs - startMs, (lastMs - detectedAtMs) / 2) && !isOld
  if (!isDue && !hasTurned) return incident
  const turn = isOld && { turn: { fromMs: endMs - spanMs('focus', moment.window), atMs: endMs } }
  return { ...incident, ...turn, checkpointsMs: [...checkpointsMs, endMs] }
}

/** Whether a change in an incident is worth a diagnosis. */
export const isNews = (before: Incident | undefined, after: Incident): boolean =>
  before?.checkpointsMs.length !== after.checkpointsMs.length || before.resolvedAtMs !== after.resolvedAtMs

/** Whether an alarm is of this incident, and not of another problem. */
export function belongsTo(
  incident: Incident,
  alarm: Alarm,
  { suspects, topology }: Assessment,
  { window, history }: Moment,
  reopenWithinMs: number | undefined,
): boolean {
  const { suspect, sinceMs, findings } = alarm
  const isKnown = incident.suspects.includes(suspect.id)
  const isSameSymptom = findings
    .slice(0, 1)
    .some(({ deviation }) => incident.symptoms?.some(({ key }) => key === deviation.signal.key))
  const isOpen = incident.resolvedAtMs === null
  if (isKnown && isOpen && alarm.settleMs && incident.settleMs) return true
  const isCrashing = isOpen && incident.symptoms?.some(({ holdMs }) => holdMs > spanMs('focus', window)) === true
  const wasFailing = incident.symptoms?.some(({ kind }) => kind === 'failure')
  const returnsWithinMs = reopenWithinMs ?? REOPEN_WITHIN_MS[wasFailing ? 'failure' : 'other']
  if (sinceMs >= incident.lastSeenAtMs) {
    // After a calm, it is the same fault only if the same symptom is back, or the service is still expected to crash.
    return isKnown && (isCrashing || (isSameSymptom && (isOpen || sinceMs - incident.lastSeenAtMs <= returnsWithinMs)))
  }
  if (isKnown) {
    // A lesser symptom that lingers does not make a later failure part of the same incident.
    const [lead] = incident.symptoms ?? []
    const shownMs = lead && sinceMs > incident.detectedAtMs ? lastShownMs(lead, history, sinceMs) : undefined
    const calmMs = sinceMs - (shownMs ?? sinceMs)
    return (
      isCrashing ||
      (isSameSymptom ? calmMs <= Math.max(returnsWithinMs, incident.settleMs ?? 0) : calmMs < spanMs('calm', window))
    )
  }
  const members = incident.suspects.map(
    (id): Suspect => suspects.find((other) => other.id === id) ?? { id, findings: [], score: 0 },
  )
  const dependencies = topology.calls.dependenciesOf(suspect.id)
  const nodes = troubledPods(suspect, topology).map(({ node }) => node)
  if (nodes.some((node) => incident.suspects.includes(node)) && findings[0]?.spreads !== 'none') return true
  if (findings[0]?.isRelayed && dependencies.size === 0) return true
  const isSymptom = findings[0]?.spreads !== 'none' && incident.suspects.some((id) => dependencies.has(id))
  const beganTogether = sinceMs - incident.startedAtMs <= spanMs('together', window)
  return (
    (isSymptom && suspect.explainedBy !== undefined) ||
    ((beganTogether || isSymptom || members.some(({ explainedBy }) => explainedBy === suspect.id)) &&
      sinceMs <= incident.detectedAtMs + spanMs('together', window) &&
      members.some((member) => areConnected(member, suspect, suspects, topology)))
  )
}

/** The suspect, and those of its callers that show its trouble. */
function entitiesOf({ suspect }: Alarm, { suspects, harm, topology }: Assessment): string[] {
  const upstream = topology.upstreamOf(suspect.id)
  const affected = suspect.findings.flatMap(
    ({ deviation }) => deviation.latest.fault?.affected.map(({ name }) => name) ?? [],
  )
  const reached = [
    ...suspects.filter(({ explainedBy }) => explainedBy).map(({ id }) => id),
    ...harm.map(({ entity }) => entity),
  ]
  return [suspect.id, ...reached.filter((id) => upstream.has(id)), ...affected]
}

/** The incident with one more alarm. It is the same object if that told nothing new. */
export function withAlarm(incident: Incident, alarm: Alarm, assessment: Assessment, { window }: Moment): Incident {
  const suspects = unique([...incident.suspects, alarm.suspect.id])
  const entities = unique([...(incident.entities ?? []), ...entitiesOf(alarm, assessment)])
  const symptoms = withSymptoms(incident.symptoms ?? [], alarm.findings, alarm.isCrippling)
  // One that has come back is given longer before it resolves again.
  const calmMs = incident.resolvedAtMs === null ? 0 : 1.5 * (window.endMs - incident.lastSeenAtMs)
  const settleMs = Math.max(alarm.settleMs ?? 0, incident.settleMs ?? 0, calmMs)
  const hasChanged =
    suspects.length > incident.suspects.length ||
    alarm.sinceMs >= incident.lastSeenAtMs ||
    (incident.resolvedAtMs !== null && alarm.findings[0]?.deviation.isNew) ||
    (alarm.settleMs !== undefined && incident.lastSeenAtMs < window.endMs) ||
    (incident.resolvedAtMs === null &&
      (symptoms.length !== incident.symptoms?.length || entities.length !== incident.entities?.length))
  return hasChanged
    ? {
        ...incident,
        ...(settleMs && { settleMs }),
        suspects,
        entities,
        symptoms,
        lastSeenAtMs: window.endMs,
        resolvedAtMs: null,
      }
    : incident
}

const startOfLast = (history: History, windows: number): number => history.windows().at(-windows)?.startMs ?? 0

export function open(alarm: Alarm, assessment: Assessment, { window, history }: Moment): Incident {
  const { environment, startMs, endMs } = window
  const { id } = alarm.suspect
  return {
    id: createHash('sha256').update(`${environment}\n${endMs}\n${id}`).digest('hex').slice(0, 10),
    environment,
    suspects: [id],
    entities: unique(entitiesOf(alarm, assessment)),
    symptoms: withSymptoms([], alarm.findings, alarm.isCrippling),
    ...(alarm.settleMs && { settleMs: alarm.settleMs }),
    startedAtMs: Math.max(alarm.sinceMs - (endMs - startMs), startOfLast(history, historyWindows(endMs - startMs) / 2)),
    detectedAtMs: endMs,
    lastSeenAtMs: endMs,
    resolvedAtMs: null,
    checkpointsMs: [endMs],
  }
}
