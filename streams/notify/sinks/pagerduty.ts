import type { Notification } from '../../../schemas/alert-notification.js'
import { blamed, type Severity } from '../../../schemas/diagnosis.js'
import type { Sink } from './sink.js'
import { alertList, confidenceOf, cut, facts, harmTitle, inert, nextSteps, title } from './text.js'

/** PagerDuty's Events API v2: about 120 calls a minute for each integration key. */
const INTERVAL_MS = 60_000 / 120
/** Events API v2. */
const MAX_SUMMARY_CHARACTERS = 1024
const MAX_EVENT_BYTES = 512_000
/** An event has about fifteen texts, and JSON at most doubles one. */
const MAX_DETAIL_BYTES = MAX_EVENT_BYTES / 100
const MAX_NAME_BYTES = 255

const SEVERITIES: Record<Severity, string> = { minor: 'warning', major: 'error', critical: 'critical' }

function trigger(notification: Notification): object {
  const { diagnosis, link } = notification
  const [cause] = diagnosis.causes
  const name = (text: string): string => cut(inert(text), MAX_NAME_BYTES)
  const detail = (text: string): string => cut(inert(text), MAX_DETAIL_BYTES)
  return {
    event_action: 'trigger',
    client: 'Faultline',
    client_url: link,
    links: [{ href: link, text: 'Open the incident' }],
    payload: {
      // PagerDuty keeps the first summary as the title, so it names the harm and not a cause that may be revised.
      summary: cut(inert(harmTitle(diagnosis)), MAX_SUMMARY_CHARACTERS),
      source: name(cause?.component ?? diagnosis.environment),
      severity: SEVERITIES[diagnosis.severity],
      timestamp: diagnosis.startedAt,
      component: cause && name(blamed(cause)),
      group: name(diagnosis.environment),
      class: cause?.family,
      custom_details: {
        cause: detail(title(diagnosis)),
        summary: detail(diagnosis.summary),
        confidence: confidenceOf(diagnosis),
        evidence: facts(diagnosis).map(detail),
        next_steps: nextSteps(diagnosis).map(detail),
        alerts: detail(alertList(notification)),
      },
    },
  }
}

/** One PagerDuty alert for each incident: a revision has the same key, so it joins the open alert and pages nobody. */
export function pagerDutySink(url: string, routingKey: string): Sink {
  return {
    pages: true,
    intervalMs: INTERVAL_MS,
    async send(notification, { post }) {
      const keys = { routing_key: routingKey, dedup_key: `faultline-${notification.diagnosis.incidentId}` }
      const event = notification.event === 'resolved' ? { event_action: 'resolve' } : trigger(notification)
      await post({ url, body: JSON.stringify({ ...keys, ...event }) })
      return undefined
    },
  }
}
