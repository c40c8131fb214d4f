import { entry } from '../../analysis/collections.js'
import { CallGraph } from '../../analysis/entities/call-graph.js'
import type { EnrichedAlert, ReceivedAlert } from '../../schemas/alert.js'
import { blamed, type Cause, type Diagnosis, SURE } from '../../schemas/diagnosis.js'
import type { Incident } from '../../schemas/incident.js'
import type { Subject } from './subject.js'
import type { Topology } from './topology.js'

/** An alert may begin this long after its trouble: rules average over minutes, then wait some more. */
export const ALERT_LAG_MS = 5 * 60_000
/** Neither an alert's start nor an incident's is more exact than this. */
const SLACK_MS = 60_000
/** Under this, even the first is only the loudest noise, and would send somebody the wrong way. */
const MIN_CONFIDENCE = 0.25

export type Explanation = Pick<EnrichedAlert, 'status' | 'role' | 'cause' | 'confidence' | 'summary' | 'incidentId'>

/** By convention, that is the severity of an alert that always fires. */
export const isHeartbeat = ({ alert }: ReceivedAlert): boolean => alert.labels.severity === 'none'

export interface Candidate {
  incident: Incident
  /** Absent until its first revision. */
  diagnosis?: Diagnosis
}

export function wasOpen({ startsAtMs, endsAtMs }: ReceivedAlert, { startedAtMs, resolvedAtMs }: Incident): boolean {
  const endedFirst = endsAtMs !== null && endsAtMs < startedAtMs
  return !endedFirst && startsAtMs >= startedAtMs - SLACK_MS && startsAtMs <= (resolvedAtMs ?? startsAtMs)
}

/** Whether the incident involves the subject, or is put down to something that the subject needs. */
export function isConnected({ name, needs }: Subject, { suspects, entities = [] }: Incident): boolean {
  return name !== undefined && (entities.includes(name) || suspects.some((suspect) => needs.has(suspect)))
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
function explain({ name, topology }: Subject, diagnosis?: Diagnosis, harmed: string[] = []): Explanation | undefined {
  if (name === undefined || !diagnosis) return undefined
  const causes = credibleCauses(diagnosis)
  const itself = causes.find((cause) => blamed(cause) === name || cause.component === name)
  const found =
    itself ??
    causes.find((cause) => victimsOf(cause, diagnosis, topology).has(name)) ??
    (harmed.includes(name) ? causes[0] : undefined)
  return found && explanationBy(found, itself ? 'cause' : 'symptom', diagnosis)
}

/** Of the open incidents that account for the alert: the one that it is the cause of, then the surest. */
export function bestExplanation(subject: Subject, open: Candidate[]): Explanation | undefined {
  return open
    .flatMap(({ incident, diagnosis }) => explain(subject, diagnosis, incident.entities) ?? [])
    .sort(
      (a, b) => Number(b.role === 'cause') - Number(a.role === 'cause') || (b.confidence ?? 0) - (a.confidence ?? 0),
    )[0]
}

/** What an incident that is still looking into the alert's subject has to say of the alert. */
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
