import { OWN_ALERT_LABEL } from '../../../schemas/alert.js'
import { blamed } from '../../../schemas/diagnosis.js'
import type { Sink } from './sink.js'
import { confidenceOf, cut, facts, inert, nextSteps, title } from './text.js'

/** As Prometheus does it: an alert is sent every minute, and is good for four times that. */
const RESEND_MS = 60_000
const VALID_FOR_MS = 4 * RESEND_MS
const MAX_ANNOTATION_BYTES = 4000

/** Raises an alert of Faultline's own. Its labels are its identity, so all that a revision can change is an annotation. */
export function alertmanagerSink(baseUrl: string, labels: Record<string, string>): Sink {
  const url = new URL(baseUrl)
  url.pathname = url.pathname.replace(/(\/api\/v2\/alerts)?\/*$/, '/api/v2/alerts')
  return {
    pages: true,
    intervalMs: 0,
    resendMs: RESEND_MS,
    request({ event, diagnosis, link }, nowMs) {
      const { incidentId, environment, severity, causes, summary } = diagnosis
      const annotations = {
        summary: title(diagnosis),
        description: summary,
        cause: causes[0] ? blamed(causes[0]) : '',
        confidence: confidenceOf(diagnosis),
        severity,
        evidence: facts(diagnosis).join('; '),
        next_steps: nextSteps(diagnosis).join(' '),
      }
      const safe = (text: string): string => cut(inert(text), MAX_ANNOTATION_BYTES)
      const alert = {
        labels: {
          alertname: 'FaultlineIncident',
          environment: safe(environment),
          ...labels,
          [OWN_ALERT_LABEL]: incidentId,
        },
        annotations: Object.fromEntries(Object.entries(annotations).map(([key, text]) => [key, safe(text)])),
        startsAt: new Date(Math.min(Date.parse(diagnosis.startedAt), nowMs)).toISOString(),
        endsAt: new Date(event === 'resolved' ? nowMs : nowMs + VALID_FOR_MS).toISOString(),
        generatorURL: link,
      }
      return { url: url.href, body: JSON.stringify([alert]) }
    },
  }
}
