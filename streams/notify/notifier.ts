import { unique } from '../../analysis/collections.js'
import type { EnrichedAlert } from '../../schemas/alert.js'
import type { QueuedNotification } from '../../schemas/alert-notification.js'
import type { Diagnosis } from '../../schemas/diagnosis.js'
import type { Silence } from '../../schemas/silence.js'
import type { Store } from '../../store/store.js'
import { isStartedByAlert } from '../enricher/investigations.js'
import { ALERT_LAG_MS } from '../enricher/join.js'
import { eventOf, statedCause } from './news.js'
import { isRouted, isSilenced } from './scope.js'
import type { Route } from './sinks/routes.js'

const LISTED_ALERTS = 20
const MAX_OPEN_INCIDENTS = 500

export interface NotifierOptions {
  store: Store
  routes: Route[]
  linkTo(incidentId: string): string
  now(): number
}

/** An alert's investigation is no news once another incident has its alerts, nor if it found only some other fault. */
function speaksForItself({ incidentId, status }: Diagnosis, alerts: EnrichedAlert[]): boolean {
  return !isStartedByAlert(incidentId) || alerts.some((alert) => alert.status === status)
}

/** An alert's investigation may have found the fault before the sentinel did. The sink then follows that one. */
async function knowsAlready({ alerts, deliveries }: Store, sink: string, diagnosis: Diagnosis): Promise<boolean> {
  for (const { from, to } of await alerts.handovers(diagnosis.incidentId)) {
    const told = to === diagnosis.incidentId && (await deliveries.history(sink, from)).at(-1)?.diagnosis
    if (!told || (statedCause(diagnosis) && statedCause(diagnosis) !== statedCause(told))) continue
    if (!told.resolvedAt || Date.parse(diagnosis.asOf) <= Date.parse(told.resolvedAt) + ALERT_LAG_MS) return true
  }
  return false
}

/** The end of an alert's investigation would read as the end of the fault, to one who follows the sentinel's incident. */
async function hasMovedOn({ alerts, deliveries }: Store, sink: string, incidentId: string): Promise<boolean> {
  for (const { from, to } of await alerts.handovers(incidentId)) {
    if (from === incidentId && (await deliveries.history(sink, to)).length > 0) return true
  }
  return false
}

/** Nobody is woken for what is over, nor to hear that the alert which has woken them has no known cause. */
function isWorthPaging({ incidentId, status, resolvedAt }: Diagnosis): boolean {
  return !resolvedAt && (status === 'diagnosed' || !isStartedByAlert(incidentId))
}

/** Puts in the outbox what each sink should hear of a diagnosis. A repeat adds nothing. */
export async function notify(
  { store, routes, linkTo, now }: NotifierOptions,
  diagnosis: Diagnosis,
  publishedAtMs = now(),
): Promise<void> {
  const { incidentId, sequence, resolvedAt } = diagnosis
  if (routes.length === 0) return
  // A loss of telemetry is a diagnosis with no stored incident.
  const incident = await store.incidents.get(incidentId)
  const alerts = await store.alerts.enriched(LISTED_ALERTS, incidentId)
  const isWanted = speaksForItself(diagnosis, alerts) && !(await isSilenced(store, diagnosis, now()))
  const content = {
    schemaVersion: 1,
    id: `${incidentId}-${sequence}`,
    link: linkTo(incidentId),
    diagnosis,
    alerts,
  } as const
  for (const { name, match, sink } of routes) {
    const history = await store.deliveries.history(name, incidentId)
    const last = history.at(-1)
    if (last && sequence <= last.diagnosis.sequence) continue
    const event = eventOf(diagnosis, history, { nowMs: now(), endedAtMs: incident?.resolvedAtMs })
    if (!event && !(last && sink.edits)) continue
    // A sink that has heard of an incident follows it to its end, wherever the blame moves.
    const isForSink = last
      ? event === 'resolved' || (isWanted && !(sink.pages && resolvedAt))
      : isWanted &&
        isRouted(match, diagnosis, incident) &&
        (!sink.pages || isWorthPaging(diagnosis)) &&
        !(await knowsAlready(store, name, diagnosis))
    if (!isForSink || (!sink.pages && (await hasMovedOn(store, name, incidentId)))) continue
    const notification: QueuedNotification = event
      ? { ...content, event }
      : { ...content, event: 'revised', quiet: true }
    await store.deliveries.queue(name, notification, publishedAtMs, sink.pages)
  }
}

/** Gives a function to call now and then. Once a silence has ended, it notifies of the open incidents that it held back. */
export function notifierAfterSilences(options: NotifierOptions): () => Promise<void> {
  const { store, now } = options
  let known: Silence[] = []
  return async () => {
    const active = await store.silences.active(now())
    const ended = known.filter(({ id }) => !active.some((silence) => silence.id === id))
    for (const environment of unique(ended.map((silence) => silence.environment))) {
      const open = await store.diagnoses.list({ environment, states: ['open'] }, MAX_OPEN_INCIDENTS)
      for (const diagnosis of open) await notify(options, diagnosis)
    }
    known = active
  }
}
