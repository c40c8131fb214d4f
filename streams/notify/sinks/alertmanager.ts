import { isDeepStrictEqual } from 'node:util'
import { OWN_ALERT_LABEL } from '../../../schemas/alert.js'
import { blamed, type Diagnosis, type Severity } from '../../../schemas/diagnosis.js'
import type { Receipt, Sink } from './sink.js'
import { confidenceOf, cut, facts, inert, nextSteps, title } from './text.js'

/** As Prometheus does it: an alert is sent every minute, and is good for four times that. */
const RESEND_MS = 60_000
const VALID_FOR_MS = 4 * RESEND_MS
const MAX_ANNOTATION_BYTES = 4000

/** The values that kube-prometheus routes on. */
const SEVERITIES: Record<Severity, string> = { minor: 'info', major: 'warning', critical: 'critical' }

const safe = (text: string): string => cut(inert(text), MAX_ANNOTATION_BYTES)

function labelsOf({ incidentId, environment, severity, causes: [cause] }: Diagnosis, own: Receipt): Receipt {
  return {
    alertname: 'FaultlineIncident',
    environment: safe(environment),
    severity: SEVERITIES[severity],
    ...(cause?.namespace && { namespace: safe(cause.namespace) }),
    ...own,
    [OWN_ALERT_LABEL]: incidentId,
  }
}

/** Raises an alert of Faultline's own. Its labels are its identity, so when they change, the earlier alert is ended. */
export function alertmanagerSink(baseUrl: string, labels: Record<string, string>): Sink {
  const url = new URL(baseUrl)
  url.pathname = url.pathname.replace(/(\/api\/v2\/alerts)?\/*$/, '/api/v2/alerts')
  return {
    pages: true,
    intervalMs: 0,
    resendMs: RESEND_MS,
    async send({ event, diagnosis, link }, { nowMs, receipt, post }) {
      const { severity, causes, summary } = diagnosis
      const annotations = {
        summary: title(diagnosis),
        description: summary,
        cause: causes[0] ? blamed(causes[0]) : '',
        confidence: confidenceOf(diagnosis),
        severity,
        evidence: facts(diagnosis).join('; '),
        next_steps: nextSteps(diagnosis).join(' '),
      }
      const current = labelsOf(diagnosis, labels)
      const alert = (identity: Receipt, endsAtMs: number): object => ({
        labels: identity,
        annotations: Object.fromEntries(Object.entries(annotations).map(([key, text]) => [key, safe(text)])),
        startsAt: new Date(Math.min(Date.parse(diagnosis.startedAt), nowMs)).toISOString(),
        endsAt: new Date(endsAtMs).toISOString(),
        generatorURL: link,
      })
      const replaced = receipt && !isDeepStrictEqual(receipt, current) ? [alert(receipt, nowMs)] : []
      const alerts =
        event === 'resolved' ? [alert(receipt ?? current, nowMs)] : [alert(current, nowMs + VALID_FOR_MS), ...replaced]
      await post({ url: url.href, body: JSON.stringify(alerts) })
      return current
    },
  }
}
