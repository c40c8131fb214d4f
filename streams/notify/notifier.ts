import { matchesWildcard } from '../../analysis/wildcard.js'
import type { EnrichedAlert } from '../../schemas/alert.js'
import type { Notification } from '../../schemas/alert-notification.js'
import type { Match } from '../../schemas/config/alerts.js'
import { blamed, type Diagnosis, Severity } from '../../schemas/diagnosis.js'
import type { Incident } from '../../schemas/incident.js'
import type { Store } from '../../store/store.js'
import { isStartedByAlert } from '../enricher/investigations.js'
import { JOIN_SLACK_MS } from '../enricher/join.js'
import type { Route } from './sinks/routes.js'

const LISTED_ALERTS = 20

export interface NotifierOptions {
  store: Store
  routes: Route[]
  linkTo(incidentId: string): string
  now(): number
}

const rank = (severity: Severity): number => Severity.options.indexOf(severity)

const answer = ({ status, causes: [cause] }: Diagnosis): string =>
  status === 'diagnosed' && cause ? `${blamed(cause)} ${cause.family}` : ''

export async function isSilenced({ silences }: Store, diagnosis: Diagnosis, atMs: number): Promise<boolean> {
  const [cause] = diagnosis.causes
  for (const name of cause ? [blamed(cause), cause.component] : []) {
    if (await silences.isSilenced(diagnosis.environment, name, atMs)) return true
  }
  return false
}

/** Until a cause is clear, the incident belongs to all its suspects. */
function isRouted(
  { service, environment, minSeverity = 'minor' }: Match,
  diagnosis: Diagnosis,
  incident: Incident | undefined,
): boolean {
  const fits = (patterns: string[] | undefined, names: string[]): boolean =>
    !patterns || patterns.some((pattern) => names.some((name) => matchesWildcard(pattern, name)))
  const owners = [
    ...diagnosis.causes.slice(0, 1).map(blamed),
    ...(diagnosis.status === 'diagnosed' ? [] : (incident?.suspects ?? [])),
  ]
  return (
    fits(service, owners) && fits(environment, [diagnosis.environment]) && rank(diagnosis.severity) >= rank(minSeverity)
  )
}

/** What the diagnosis is to a sink that was last told `told`, if it is news at all. */
function eventOf(
  diagnosis: Diagnosis,
  incident: Incident | undefined,
  told?: Notification,
): Notification['event'] | undefined {
  if (told && diagnosis.sequence <= told.diagnosis.sequence) return undefined
  if (diagnosis.resolvedAt) return told?.event === 'resolved' ? undefined : 'resolved'
  // The investigation lags behind an incident that is over. Its last word is still to come, as the resolution.
  if (incident?.resolvedAtMs) return undefined
  if (!told || told.event === 'resolved') return 'opened'
  const isMaterial =
    answer(diagnosis) !== answer(told.diagnosis) || rank(diagnosis.severity) > rank(told.diagnosis.severity)
  return isMaterial ? 'revised' : undefined
}

/** An alert's investigation is no news once another incident has its alerts, nor if it found only some other fault. */
function speaksForItself({ incidentId, status }: Diagnosis, alerts: EnrichedAlert[]): boolean {
  return !isStartedByAlert(incidentId) || alerts.some((alert) => alert.status === status)
}

/** An alert's investigation may have found the fault before the sentinel did. The sink then follows that one. */
async function knowsAlready({ alerts, deliveries }: Store, sink: string, diagnosis: Diagnosis): Promise<boolean> {
  for (const { from, to } of await alerts.handovers(diagnosis.incidentId)) {
    const told = to === diagnosis.incidentId && (await deliveries.last(sink, from))?.diagnosis
    if (!told || (answer(diagnosis) && answer(diagnosis) !== answer(told))) continue
    if (!told.resolvedAt || Date.parse(diagnosis.asOf) <= Date.parse(told.resolvedAt) + JOIN_SLACK_MS) return true
  }
  return false
}

/** The end of an alert's investigation would read as the end of the fault, to one who follows the sentinel's incident. */
async function hasMovedOn({ alerts, deliveries }: Store, sink: string, incidentId: string): Promise<boolean> {
  for (const { from, to } of await alerts.handovers(incidentId)) {
    if (from === incidentId && (await deliveries.last(sink, to))) return true
  }
  return false
}

/** Nobody is woken for what is over, nor to hear that the alert which has woken them has no known cause. */
function isWorthPaging({ incidentId, status, resolvedAt }: Diagnosis): boolean {
  return !resolvedAt && (status === 'diagnosed' || !isStartedByAlert(incidentId))
}

/** Puts in the outbox what each sink should hear of a diagnosis. A repeat adds nothing. */
export async function notify({ store, routes, linkTo, now }: NotifierOptions, diagnosis: Diagnosis): Promise<void> {
  const { incidentId, sequence } = diagnosis
  if (routes.length === 0) return
  // A loss of telemetry is a diagnosis with no stored incident.
  const incident = await store.incidents.get(incidentId)
  const alerts = await store.alerts.enriched(LISTED_ALERTS, incidentId)
  const isWanted = speaksForItself(diagnosis, alerts) && !(await isSilenced(store, diagnosis, now()))
  for (const { name, match, sink } of routes) {
    const told = await store.deliveries.last(name, incidentId)
    const event = eventOf(diagnosis, incident, told)
    if (!event) continue
    // A sink that has heard of an incident follows it to its end, wherever the blame moves.
    const isForSink = told
      ? isWanted || event === 'resolved'
      : isWanted &&
        isRouted(match, diagnosis, incident) &&
        (!sink.pages || isWorthPaging(diagnosis)) &&
        !(await knowsAlready(store, name, diagnosis))
    if (!isForSink || (!sink.pages && (await hasMovedOn(store, name, incidentId)))) continue
    const id = `${incidentId}-${sequence}`
    const notification: Notification = { schemaVersion: 1, id, event, link: linkTo(incidentId), diagnosis, alerts }
    await store.deliveries.queue(name, notification, now(), sink.pages)
  }
}
