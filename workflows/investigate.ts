import type { Activities } from '../schemas/activities.js'
import type { CaseFile } from '../schemas/case-file.js'
import type { Diagnosis, Verdict } from '../schemas/diagnosis.js'
import type { Incident } from '../schemas/incident.js'
import { emptyVerdict, isoTime, nextDiagnosis } from './diagnosis.js'

/** Says why an activity was given up on, or nothing if the error should end the investigation. */
export type ExplainFailure = (error: unknown) => string | undefined

/** The three experts work on the same evidence at once, and the reviewer decides. */
export async function deliberate(activities: Activities, caseFile: CaseFile): Promise<Verdict> {
  const [onset, type, root] = await Promise.all([
    activities.findOnset(caseFile),
    activities.findTypes(caseFile),
    activities.findRoots(caseFile),
  ])
  return activities.review(caseFile, { onset, type, root })
}

async function revise(
  activities: Activities,
  incident: Incident,
  latest: Diagnosis | null,
  asOfMs: number,
  explainFailure?: ExplainFailure,
): Promise<Diagnosis> {
  const { id: incidentId, environment } = incident
  const subject = { incidentId, environment, asOf: isoTime(asOfMs), detectedAt: isoTime(incident.detectedAtMs) }
  try {
    const verdict = await deliberate(activities, await activities.gatherEvidence(incident, asOfMs))
    return nextDiagnosis(latest, subject, verdict, await activities.recallPrecedents(incidentId, verdict))
  } catch (error) {
    const reason = explainFailure?.(error)
    if (reason === undefined) throw error
    // The incident must still be reported, and one bad checkpoint must not hold up the later ones.
    const degraded = [`The analysis as of ${subject.asOf} failed: ${reason}`]
    if (latest) return { ...latest, ...subject, resolvedAt: undefined, sequence: latest.sequence + 1, degraded }
    const summary = `Trouble was detected around ${incident.suspects[0]}, but its analysis failed.`
    const verdict = { ...emptyVerdict(incident.startedAtMs, summary), degraded }
    return nextDiagnosis(null, subject, verdict, { precedents: [], steps: [] })
  }
}

/** Resolving or reopening is a publication of its own, after the checkpoints, so none of those tells of its future. */
function restate({ resolvedAtMs }: Incident, latest: Diagnosis | null): Diagnosis | undefined {
  const resolvedAt = resolvedAtMs === null ? undefined : isoTime(resolvedAtMs)
  if (!latest || latest.resolvedAt === resolvedAt) return undefined
  return { ...latest, resolvedAt, sequence: latest.sequence + 1 }
}

/**
 * Does the next thing that an incident needs. The store alone says what that is, so a repeated call does nothing twice.
 * Call it until it gives 'open' (all is done for now) or 'over'.
 */
export async function advance(
  activities: Activities,
  incidentId: string,
  explainFailure?: ExplainFailure,
): Promise<'advanced' | 'open' | 'over'> {
  const { incident, latest, unpublished } = await activities.loadInvestigation(incidentId)
  if (!incident) return 'over'
  for (const sequence of unpublished) await activities.publishDiagnosis(incidentId, sequence)

  const asOfMs = incident.checkpointsMs.find((checkpointMs) => !latest || checkpointMs > Date.parse(latest.asOf))
  const next =
    asOfMs === undefined
      ? restate(incident, latest)
      : await revise(activities, incident, latest, asOfMs, explainFailure)
  if (!next) return incident.resolvedAtMs === null ? 'open' : 'over'
  await activities.saveDiagnosis(next)
  await activities.publishDiagnosis(incidentId, next.sequence)
  return 'advanced'
}
