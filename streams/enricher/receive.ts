import { createHash } from 'node:crypto'
import { Alert, OWN_ALERT_LABEL, type ReceivedAlert } from '../../schemas/alert.js'
import { InputError } from '../../schemas/errors.js'
import { isObject } from '../../schemas/json.js'
import { spellLabels } from '../../schemas/labels.js'
import type { Alerts } from '../../store/alerts.js'

/** Leaves room for the enrichment in one Kafka message. */
const MAX_ALERT_BYTES = 256 * 1024
const MAX_DEPTH = 16

const isTooDeep = (value: unknown, depth = 0): boolean =>
  typeof value === 'object' &&
  value !== null &&
  (depth >= MAX_DEPTH || Object.values(value).some((inner) => isTooDeep(inner, depth + 1)))

function faultIn(item: unknown): string | undefined {
  if (isTooDeep(item)) return `it is nested more than ${MAX_DEPTH} deep`
  if (Buffer.byteLength(JSON.stringify(item)) > MAX_ALERT_BYTES) return `it is over ${MAX_ALERT_BYTES / 1024} KiB`
  const issue = Alert.safeParse(item).error?.issues[0]
  return issue && [issue.path.join('.').slice(0, 100), issue.message].filter(Boolean).join(': ')
}

/** Reads Alertmanager's webhook body, an array of alerts, or one alert. A bad alert costs no good one its place. */
export function readAlerts(json: Buffer): { alerts: Alert[]; rejected: string[] } {
  let body: unknown
  try {
    body = JSON.parse(json.toString())
  } catch {
    throw new InputError('alerts must be JSON')
  }
  const items = isObject(body) ? (body.alerts ?? [body]) : body
  if (!Array.isArray(items))
    throw new InputError("expected Alertmanager's webhook body, an array of alerts, or one alert")
  const faults = items.map(faultIn)
  return {
    alerts: items.filter((_, index) => faults[index] === undefined),
    rejected: faults.flatMap((fault, index) => (fault === undefined ? [] : `alert ${index + 1}: ${fault}`)),
  }
}

/** Alertmanager writes the year 1 for a time that is not set. */
function timeMs(time = ''): number | undefined {
  return Date.parse(time) > 0 ? Date.parse(time) : undefined
}

function endOf({ status, endsAt }: Alert, arrivedAtMs: number): number | null {
  const endsAtMs = timeMs(endsAt)
  if (status) return status === 'resolved' ? Math.min(endsAtMs ?? arrivedAtMs, arrivedAtMs) : null
  return endsAtMs !== undefined && endsAtMs <= arrivedAtMs ? endsAtMs : null
}

/** Stores an alert for the enricher to look at. One that Faultline raised itself is dropped. */
export async function receive(alerts: Alerts, alert: Alert, arrivedAtMs: number): Promise<void> {
  if (OWN_ALERT_LABEL in alert.labels) return
  const fingerprint = createHash('sha256')
    .update(spellLabels(Object.entries(alert.labels)))
    .digest('hex')
    .slice(0, 16)
  const statedMs = timeMs(alert.startsAt)
  const id = `${fingerprint}-${statedMs ?? arrivedAtMs}`
  const known = (await alerts.get(id)) ?? (statedMs === undefined ? await alerts.firing(fingerprint) : undefined)
  const first = {
    id,
    fingerprint,
    receivedAtMs: arrivedAtMs,
    startsAtMs: Math.min(statedMs ?? arrivedAtMs, arrivedAtMs),
  }
  const received: ReceivedAlert = { ...(known ?? first), alert, endsAtMs: endOf(alert, arrivedAtMs) }
  await alerts.put(received, arrivedAtMs)
}
