import type { Activities, InvestigationState } from '../schemas/activities.js'
import { type Diagnosis, emptyVerdict } from '../schemas/diagnosis.js'
import type { Incident } from '../schemas/incident.js'
import { consult, isModelDue } from './consult.js'
import { type Background, deliberate, recordOf, sameNames } from './deliberate.js'
import { isoTime, nextDiagnosis } from './diagnosis.js'
import type { ExplainFailure } from './failures.js'

async function revise(
  activities: Activities,
  incident: Incident,
  { latest, ...background }: Background & { latest: Diagnosis | null },
  asOfMs: number,
  explainFailure?: ExplainFailure,
): Promise<Diagnosis> {
  const { id: incidentId, environment } = incident
  const subject = { incidentId, environment, asOf: isoTime(asOfMs), detectedAt: isoTime(incident.detectedAtMs) }
  try {
    const verdict = await deliberate(activities, await activities.gatherEvidence(incident, asOfMs), background)
    return nextDiagnosis(latest, subject, verdict, await activities.recallPrecedents(incidentId, verdict))
  } catch (error) {
    const reason = explainFailure?.(error)
    if (reason === undefined) throw error
    // The incident must still be reported, and one bad checkpoint must not hold up the later ones.
    const degraded = [`The analysis as of ${subject.asOf} failed: ${reason}`]
    const record = { dismissed: undefined, ...recordOf(background), resolvedAt: undefined, degraded }
    if (latest) return { ...latest, ...subject, ...record, sequence: latest.sequence + 1 }
    const summary = `Trouble was detected around ${incident.suspects[0]}, but its analysis failed.`
    const verdict = { ...emptyVerdict(incident.startedAtMs, summary), degraded }
    return nextDiagnosis(null, subject, verdict, { precedents: [], steps: [] })
  }
}

/** Resolving or reopening is published separately, after the checkpoints, whose diagnoses must not depend on later events. */
function restate({ resolvedAtMs }: Incident, latest: Diagnosis | null): Diagnosis | undefined {
  const resolvedAt = resolvedAtMs === null ? undefined : isoTime(resolvedAtMs)
  if (!latest || latest.resolvedAt === resolvedAt) return undefined
  return { ...latest, resolvedAt, sequence: latest.sequence + 1 }
}

async function nextToPublish(
  activities: Activities,
  incident: Incident,
  state: InvestigationState,
  explainFailure?: ExplainFailure,
): Promise<Diagnosis | undefined> {
  const { latest, dismissed, opinion } = state
  const asOfMs = incident.checkpointsMs.find((checkpointMs) => !latest || checkpointMs > Date.parse(latest.asOf))
  if (asOfMs !== undefined) return revise(activities, incident, state, asOfMs, explainFailure)
  const isCurrent = sameNames(dismissed, latest?.dismissed) && (opinion?.passes ?? 0) <= (latest?.modelPasses ?? 0)
  if (!latest || isCurrent) return restate(incident, latest)
  // The telemetry is unchanged, but there is a new model opinion or dismissal.
  const revised = await revise(activities, incident, state, Date.parse(latest.asOf), explainFailure)
  return { ...revised, resolvedAt: latest.resolvedAt }
}

/**
 * Does the next thing that an incident needs. The store alone says what that is, so a repeated call does nothing twice.
 * Call it until it gives 'open' (all is done for now) or 'over'. It never waits for a model: 'model-due' asks for `consult`.
 */
export async function advance(
  activities: Activities,
  incidentId: string,
  explainFailure?: ExplainFailure,
): Promise<'advanced' | 'model-due' | 'open' | 'over'> {
  const state = await activities.loadInvestigation(incidentId)
  const { incident, unpublished } = state
  if (!incident) return 'over'
  for (const sequence of unpublished) await activities.publishDiagnosis(incidentId, sequence)

  const next = await nextToPublish(activities, incident, state, explainFailure)
  if (!next && isModelDue(state)) return 'model-due'
  if (!next) return incident.resolvedAtMs === null ? 'open' : 'over'
  await activities.saveDiagnosis(next)
  await activities.publishDiagnosis(incidentId, next.sequence)
  return 'advanced'
}

/** Does all that is due, in sequence, without Temporal. */
export async function catchUp(activities: Activities, incidentId: string): Promise<void> {
  for (;;) {
    const state = await advance(activities, incidentId)
    if (state === 'model-due') await consult(activities, incidentId)
    else if (state !== 'advanced') return
  }
}
