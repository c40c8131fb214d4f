import { CallGraph } from '../../analysis/ranking/call-graph.js'
import type { EnrichedAlert, ReceivedAlert } from '../../schemas/alert.js'
import { blamed, type Cause, type Diagnosis } from '../../schemas/diagnosis.js'
import type { Incident } from '../../schemas/incident.js'
import type { Subject } from './subject.js'

/** An alert may begin this long before an incident, or after it: rules average over minutes, then wait some more. */
export const JOIN_SLACK_MS = 5 * 60_000
/** From this confidence on, a cause after the first is a fault of its own. */
const SEPARATE_CAUSE_CONFIDENCE = 0.6
/** Under this, even the first is only the loudest noise, and would send somebody the wrong way. */
const MIN_CONFIDENCE = 0.25

export type Explanation = Pick<EnrichedAlert, 'status' | 'role' | 'cause' | 'confidence' | 'summary' | 'incidentId'>

/** How long before or after the incident the alert began; Infinity if it was over before the incident. */
export function gapMs({ startsAtMs, endsAtMs }: ReceivedAlert, { startedAtMs, lastSeenAtMs }: Incident): number {
  if (endsAtMs !== null && endsAtMs < startedAtMs) return Number.POSITIVE_INFINITY
  return Math.max(0, startedAtMs - startsAtMs, startsAtMs - lastSeenAtMs)
}

/** An alert is evidence too, but cannot be its own explanation. */
function isMeasured(cause: Cause, { evidence }: Diagnosis): boolean {
  return evidence.some(({ id, role }) => cause.evidence.includes(id) && role !== 'alert')
}

function suffersFrom(name: string, { topology }: Subject, cause: Cause, diagnosis: Diagnosis): boolean {
  const graph = new CallGraph([...topology.calls, ...diagnosis.calls])
  const struck = cause.service ? [cause.service] : topology.servicesOn(cause.component)
  if (struck.some((service) => service === name || graph.dependentsOf(service).has(name))) return true
  const chain = cause === diagnosis.causes[0] ? diagnosis.chain : []
  return chain.some(({ component }) => (topology.serviceCalled(component) ?? component) === name)
}

/** How the diagnosis accounts for an alert about this subject, if it does. */
export function explain(subject: Subject, diagnosis: Diagnosis): Explanation | undefined {
  const { name } = subject
  if (name === undefined) return undefined
  const causes = diagnosis.causes
    .filter((cause, place) => cause.confidence >= (place === 0 ? MIN_CONFIDENCE : SEPARATE_CAUSE_CONFIDENCE))
    .filter((cause) => isMeasured(cause, diagnosis))
  const itself = causes.find((cause) => blamed(cause) === name || cause.component === name)
  const found = itself ?? causes.find((cause) => suffersFrom(name, subject, cause, diagnosis))
  if (!found) return undefined
  const { component, service, family, type, confidence } = found
  const { status, summary, incidentId } = diagnosis
  const cause = { component, service, family, type }
  return { status, role: itself ? 'cause' : 'symptom', cause, confidence, summary, incidentId }
}

export interface Candidate {
  incident: Incident
  diagnosis: Diagnosis
}

/** Of the incidents that account for the alert: the nearest in time, then the one it is the cause of, then the surest. */
export function bestExplanation(
  alert: ReceivedAlert,
  subject: Subject,
  candidates: Candidate[],
): Explanation | undefined {
  const fitting = candidates.flatMap(({ incident, diagnosis }) => {
    const gap = gapMs(alert, incident)
    const explanation = gap <= JOIN_SLACK_MS ? explain(subject, diagnosis) : undefined
    // By the minute, since no alert's start is more exact than that.
    return explanation ? [{ explanation, minutes: Math.floor(gap / 60_000) }] : []
  })
  return fitting.sort(
    (a, b) =>
      a.minutes - b.minutes ||
      Number(b.explanation.role === 'cause') - Number(a.explanation.role === 'cause') ||
      (b.explanation.confidence ?? 0) - (a.explanation.confidence ?? 0),
  )[0]?.explanation
}

/** What an alert's own investigation has to say of it. It looks at the whole environment, so it may find another fault. */
export function ownExplanation(subject: Subject, incidentId: string, diagnosis: Diagnosis | undefined): Explanation {
  const open = { role: 'unknown', incidentId } as const
  if (!diagnosis) return { ...open, status: 'investigating', summary: 'No incident explains this alert yet.' }
  const explanation = explain(subject, diagnosis)
  if (explanation) return explanation
  if (subject.name !== undefined && !subject.isKnown) {
    return {
      ...open,
      status: 'inconclusive',
      summary: `There is no telemetry from ${subject.name} to explain this alert.`,
    }
  }
  const summary =
    diagnosis.status === 'diagnosed'
      ? `Nothing was found that explains this alert. At the same time: ${diagnosis.summary}`
      : 'Nothing was found in the telemetry that explains this alert.'
  return { ...open, status: 'inconclusive', summary }
}
