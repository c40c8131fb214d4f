import { createHash } from 'node:crypto'
import { type Diagnosis, emptyVerdict } from '../../schemas/diagnosis.js'

const isoTime = (ms: number): string => new Date(ms).toISOString()
const clock = (time: string): string => `${time.slice(0, 19).replace('T', ' ')} UTC`

/** Every sentinel that notices the same silence gives it the same id. */
export function blindIncidentId(environment: string, sinceMs: number): string {
  return createHash('sha256').update(`blind\n${environment}\n${sinceMs}`).digest('hex').slice(0, 10)
}

/** Why an environment's windows have stopped: its telemetry has, or a part of Faultline's own pipeline. */
export type BlindCause = 'telemetry' | 'kafka' | 'router' | 'summarizer' | 'sentinel'

const checkRole = (role: string): string =>
  `Check that a Faultline process with the role "${role}" is running, and read its log. The telemetry is kept in Kafka meanwhile.`

const CAUSES: Record<BlindCause, { why: string; nextStep: string }> = {
  telemetry: { why: 'it has had no telemetry', nextStep: 'Check the services themselves, then their Collectors.' },
  kafka: {
    why: 'it cannot use Kafka, and has seen nothing',
    nextStep: 'Check the brokers, and run "faultline doctor".',
  },
  router: {
    why: 'telemetry reaches Kafka, but its router is not reading it and it has seen nothing',
    nextStep: checkRole('summarizer'),
  },
  summarizer: {
    why: 'its summarizer has stopped or is behind, and it has seen nothing',
    nextStep: checkRole('summarizer'),
  },
  sentinel: { why: 'its sentinel is stuck or behind, and it has seen nothing', nextStep: checkRole('sentinel') },
}

function blindness(
  incidentId: string,
  environment: string,
  sinceMs: number,
  nowMs: number,
  summary: string,
): Diagnosis {
  return {
    schemaVersion: 1,
    kind: 'blind',
    incidentId,
    environment,
    sequence: 1,
    asOf: isoTime(nowMs),
    detectedAt: isoTime(nowMs),
    ...emptyVerdict(sinceMs, summary),
    severity: 'major',
    revisions: [],
    precedents: [],
  }
}

export function blindDiagnosis(
  environment: string,
  sinceMs: number,
  nowMs: number,
  sequence: number,
  cause: BlindCause = 'telemetry',
): Diagnosis {
  const { why, nextStep } = CAUSES[cause]
  const summary = `Faultline is blind to the environment "${environment}": ${why} since ${clock(isoTime(sinceMs))}, so a fault there would go unnoticed.`
  return {
    ...blindness(blindIncidentId(environment, sinceMs), environment, sinceMs, nowMs, summary),
    ...(cause !== 'telemetry' && { harm: `Faultline is not watching ${environment}` }),
    sequence,
    missing: ['All metrics, logs and spans.'],
    nextSteps: [nextStep],
  }
}

/** Losses that are noticed within one such period make one incident. */
const LOSS_PERIOD_MS = 600_000

/** An incident for messages that Kafka no longer has. It is resolved from the start, since they cannot come back. */
export function lossDiagnosis(environment: string, nowMs: number, loss: string): Diagnosis {
  const incidentId = blindIncidentId(`loss\n${environment}`, Math.floor(nowMs / LOSS_PERIOD_MS))
  const summary = `Faultline lost data, so it may have missed or misjudged a fault in the environment "${environment}". ${loss}`
  return {
    ...blindness(incidentId, environment, nowMs, nowMs, summary),
    resolvedAt: isoTime(nowMs),
    harm: `Faultline lost data of ${environment}`,
    missing: [loss],
    nextSteps: ["Find out what deleted the topic, or why Faultline fell further behind than the topic's retention."],
  }
}

export function resolvedBlindness(open: Diagnosis, nowMs: number, why: 'returned' | 'muted'): Diagnosis {
  const { environment, startedAt, sequence } = open
  const ending = why === 'returned' ? 'Telemetry is arriving again.' : 'That environment is now muted.'
  const summary = `Faultline was blind to the environment "${environment}" from ${clock(startedAt)}. ${ending}`
  return { ...open, sequence: sequence + 1, asOf: isoTime(nowMs), resolvedAt: isoTime(nowMs), summary }
}
