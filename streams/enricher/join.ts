import { entry } from '../../analysis/collections.js'
import { CallGraph } from '../../analysis/entities/call-graph.js'
import type { EnrichedAlert, ReceivedAlert } from '../../schemas/alert.js'
import { blamed, type Cause, type Diagnosis, SURE } from '../../schemas/diagnosis.js'
import type { Incident } from '../../schemas/incident.js'
import type { Subject } from './subject.js'
import type { Topology } from './topology.js'

/** An alert may begin this long before an incident, or after it: rules average over minutes, then wait some more. */
export const JOIN_SLACK_MS = 5 * 60_000
/** Under this, even the first is only the loudest noise, and would send somebody the wrong way. */
const MIN_CONFIDENCE = 0.25

export type Explanation = Pick<EnrichedAlert, 'status' | 'role' | 'cause' | 'confidence' | 'summary' | 'incidentId'>

/** By convention, that is the severity of an alert that always fires. */
export const isHeartbeat = ({ alert }: ReceivedAlert): boolean => alert.labels.severity === 'none'

/** How long before or after the incident the alert began; Infinity if it was over before the incident. */
function gapMs({ startsAtMs, endsAtMs }: ReceivedAlert, { startedAtMs, lastSeenAtMs }: Incident): number {
  if (endsAtMs !== null && endsAtMs < startedAtMs) return Number.POSITIVE_INFINITY
  return Math.max(0, startedAtMs - startsAtMs, startsAtMs - lastSeenAtMs)
}

/** An alert is evidence too, but cannot be its own explanation. */
function isMeasured(cause: Cause, { evidence }: Diagnosis): boolean {
  return evidence.some(({ id, role }) => cause.evidence.includes(id) && role !== 'alert')
}

/** A storm's alerts share a topology and a cause, so the call graph is walked once for them all. */
const knownVictims = new WeakMap<Topology, Map<Cause, Set<string>>>()

function victimsOf(cause: Cause, diagnosis: Diagnosis, topology: Topology): Set<string> {
  return entry(
    entry(knownVictims, topology, () => new Map<Cause, Set<string>>()),
    cause,
    () => {
      const graph = new CallGraph([...topology.calls, ...diagnosis.calls])
      const struck = cause.service ? [cause.service] : topology.servicesOn(cause.component)
      const chain = cause === diagnosis.causes[0] ? diagnosis.chain : []
      return new Set([
        ...struck.flatMap((service) => [service, ...graph.dependentsOf(service)]),
        ...chain.map(({ component }) => topology.serviceCalled(component) ?? component),
      ])
    },
  )
}

function credibleCauses(diagnosis: Diagnosis): Cause[] {
  return diagnosis.causes
    .filter((cause, place) => cause.confidence >= (place === 0 ? MIN_CONFIDENCE : SURE))
    .filter((cause) => isMeasured(cause, diagnosis))
}

function explanationBy(cause: Cause, role: Explanation['role'], diagnosis: Diagnosis): Explanation {
  const { component, service, family, type, confidence } = cause
  const { status, summary, incidentId } = diagnosis
  return { status, role, cause: { component, service, family, type }, confidence, summary, incidentId }
}

/** How the diagnosis accounts for an alert about this subject, if it does. */
function explain({ name, topology }: Subject, diagnosis: Diagnosis): Explanation | undefined {
  if (name === undefined) return undefined
  const causes = credibleCauses(diagnosis)
  const itself = causes.find((cause) => blamed(cause) === name || cause.component === name)
  const found = itself ?? causes.find((cause) => victimsOf(cause, diagnosis, topology).has(name))
  return found && explanationBy(found, itself ? 'cause' : 'symptom', diagnosis)
}

export interface Candidate {
  incident: Incident
  diagnosis: Diagnosis
}

/** Only its time ties an alert that names no component to an incident, so there must be just one. */
function byTimeAlone(alert: ReceivedAlert, candidates: Candidate[]): Explanation | undefined {
  const [only, other] = candidates.filter(({ incident }) => gapMs(alert, incident) <= JOIN_SLACK_MS)
  if (!only || other || isHeartbeat(alert)) return undefined
  const [cause] = credibleCauses(only.diagnosis)
  return cause && explanationBy(cause, 'unknown', only.diagnosis)
}

/** Of the incidents that account for the alert: the nearest in time, then the one it is the cause of, then the surest. */
export function bestExplanation(
  alert: ReceivedAlert,
  subject: Subject,
  candidates: Candidate[],
): Explanation | undefined {
  if (subject.name === undefined) return byTimeAlone(alert, candidates)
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
