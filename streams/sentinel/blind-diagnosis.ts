import { createHash } from 'node:crypto'
import { type Diagnosis, emptyVerdict } from '../../schemas/diagnosis.js'

const isoTime = (ms: number): string => new Date(ms).toISOString()
const clock = (time: string): string => `${time.slice(0, 19).replace('T', ' ')} UTC`

/** Every sentinel that notices the same silence gives it the same id. */
export function blindIncidentId(environment: string, sinceMs: number): string {
  return createHash('sha256').update(`blind\n${environment}\n${sinceMs}`).digest('hex').slice(0, 10)
}

export function blindDiagnosis(environment: string, sinceMs: number, nowMs: number, sequence: number): Diagnosis {
  const summary = `Faultline is blind to the environment "${environment}": it has had no telemetry since ${clock(isoTime(sinceMs))}, so a fault there would go unnoticed.`
  return {
    schemaVersion: 1,
    kind: 'blind',
    incidentId: blindIncidentId(environment, sinceMs),
    environment,
    sequence,
    asOf: isoTime(nowMs),
    detectedAt: isoTime(nowMs),
    ...emptyVerdict(sinceMs, summary),
    severity: 'major',
    missing: ['All metrics, logs and spans.'],
    nextSteps: ["Check the services themselves, then their Collectors, Kafka and Faultline's summarizers."],
    revisions: [],
    precedents: [],
  }
}

export function resolvedBlindness(open: Diagnosis, nowMs: number, why: 'returned' | 'muted'): Diagnosis {
  const { environment, startedAt, sequence } = open
  const ending = why === 'returned' ? 'Telemetry is arriving again.' : 'That environment is now muted.'
  const summary = `Faultline was blind to the environment "${environment}" from ${clock(startedAt)}. ${ending}`
  return { ...open, sequence: sequence + 1, asOf: isoTime(nowMs), resolvedAt: isoTime(nowMs), summary }
}
