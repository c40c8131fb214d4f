// What an incident needs next, and the making of its next diagnosis. The store alone says what is due.
import type { Due } from '../schemas/activities.js'
import { type Diagnosis, emptyVerdict, ruleCauseOf, withoutCorrection } from '../schemas/diagnosis.js'
import type { Incident } from '../schemas/incident.js'
import type { Store } from '../store/store.js'
import { isoTime, nextDiagnosis } from '../workflows/diagnosis.js'
import { type Background, deliberate, recordOf } from './deliberate.js'
import { withCorrection } from './feedback/correction.js'
import { dismissedOf } from './feedback/dismissed.js'
import { examine, scopeOf } from './gather.js'
import type { Recall } from './knowledge/recall.js'
import { expertsOf } from './model/team.js'
import type { SopDependencies } from './sops/context.js'

/** Model passes for each incident. Each dismissed cause allows one more. */
const MAX_PASSES = 3

export interface Investigation extends Background {
  incident: Incident
  latest: Diagnosis | null
}

const sameNames = (a: readonly string[], b: readonly string[] = []): boolean => a.join('\n') === b.join('\n')

/** Undefined for a range that `diagnose` explained, which no sentinel watches. */
export async function loadInvestigation(store: Store, incidentId: string): Promise<Investigation | undefined> {
  const incident = await store.incidents.get(incidentId)
  if (!incident) return undefined
  const stored = await store.diagnoses.get(incidentId)
  // Faultline revises its own answer. A person's correction is applied when that is saved.
  const latest = stored ? withoutCorrection(stored) : null
  const opinion = (await store.opinions.get(incidentId)) ?? null
  return { incident, latest, opinion, dismissed: await dismissedOf(store, latest) }
}

/** A model is asked once, and again only if the question has changed or it never answered. */
export function isModelDue({ latest, opinion }: Investigation): boolean {
  if (!latest || latest.kind === 'blind') return false
  if (!opinion || !sameNames(opinion.dismissed, latest.dismissed)) return true
  if (opinion.passes >= MAX_PASSES + opinion.dismissed.length) return false
  if (opinion.unanswered && latest.asOf > opinion.asOf) return true
  return ruleCauseOf(latest) !== opinion.ruleCause && latest.hypotheses?.[0]?.standing !== 'agrees'
}

/** An analysis up to a time, or the latest diagnosis with another `resolvedAt`. */
type Revision = { asOfMs: number; resolvedAt?: string } | { restated: Diagnosis }

function revisionDue({ incident, latest, dismissed, opinion }: Investigation): Revision | undefined {
  const asOfMs = incident.checkpointsMs.find((checkpointMs) => !latest || checkpointMs > Date.parse(latest.asOf))
  if (asOfMs !== undefined) return { asOfMs }
  if (!latest) return undefined
  // The telemetry is unchanged, but there is a new dismissal or model opinion.
  if (!sameNames(dismissed, latest.dismissed) || (opinion?.passes ?? 0) > (latest.modelPasses ?? 0))
    return { asOfMs: Date.parse(latest.asOf), resolvedAt: latest.resolvedAt }
  // Resolving or reopening comes after the checkpoints, whose diagnoses must not depend on later events.
  const resolvedAt = incident.resolvedAtMs === null ? undefined : isoTime(incident.resolvedAtMs)
  return latest.resolvedAt === resolvedAt
    ? undefined
    : { restated: { ...latest, resolvedAt, sequence: latest.sequence + 1 } }
}

export async function findDue({ store, config }: SopDependencies, incidentId: string): Promise<Due> {
  const investigation = await loadInvestigation(store, incidentId)
  if (!investigation) return { unpublished: [], next: 'over' }
  const unpublished = await store.diagnoses.unpublished(incidentId)
  const { incident, latest } = investigation
  if (revisionDue(investigation)) return { unpublished, next: (latest?.sequence ?? 0) + 1 }
  if (expertsOf(config).length > 0 && isModelDue(investigation)) return { unpublished, next: 'model-due' }
  return { unpublished, next: incident.resolvedAtMs === null ? 'open' : 'over' }
}

const subjectOf = ({ id, environment, detectedAtMs }: Incident, asOfMs: number) => ({
  ...{ incidentId: id, environment, asOf: isoTime(asOfMs), detectedAt: isoTime(detectedAtMs) },
})

export type Analyse = (investigation: Investigation, asOfMs: number) => Promise<Diagnosis>

export function analysing(dependencies: SopDependencies, recall: Recall): Analyse {
  return async ({ incident, latest, ...background }, asOfMs) => {
    const { caseFile, view } = await examine(dependencies.store, dependencies.config, scopeOf(incident, asOfMs))
    const verdict = await deliberate({ ...dependencies, view }, caseFile, background)
    return nextDiagnosis(latest, subjectOf(incident, asOfMs), verdict, await recall(incident.id, verdict))
  }
}

/** In place of an analysis that was given up on: the last answer, if there is one, and the reason. */
export function failing(reason: string): Analyse {
  return async ({ incident, latest, ...background }, asOfMs) => {
    const subject = subjectOf(incident, asOfMs)
    const degraded = [`The analysis as of ${subject.asOf} failed: ${reason}`]
    const record = { dismissed: undefined, ...recordOf(background), degraded }
    if (latest) return { ...latest, ...subject, ...record, sequence: latest.sequence + 1 }
    const summary = `Trouble was detected around ${incident.suspects[0]}, but its analysis failed.`
    const verdict = { ...emptyVerdict(incident.startedAtMs, summary), degraded }
    return nextDiagnosis(null, subject, verdict, { precedents: [], steps: [] })
  }
}

/** Stores the diagnosis of this sequence number, unless that is taken. Gives those that are to be published. */
export async function revise(store: Store, incidentId: string, sequence: number, analyse: Analyse): Promise<number[]> {
  const investigation = await loadInvestigation(store, incidentId)
  const due = investigation && (investigation.latest?.sequence ?? 0) < sequence && revisionDue(investigation)
  if (!investigation || !due) return []
  const next =
    'restated' in due ? due.restated : { ...(await analyse(investigation, due.asOfMs)), resolvedAt: due.resolvedAt }
  // A person's feedback, or a sentinel that stands in for the workers, may have taken the number meanwhile.
  await store.diagnoses.add(withCorrection(next, await store.knowledge.feedback(incidentId)))
  return [next.sequence]
}
