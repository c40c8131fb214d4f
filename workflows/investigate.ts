import type { Activities, Progress } from '../schemas/activities.js'
import { consult } from './consult.js'
import { type ExplainFailure, whyFailed } from './failures.js'

/**
 * Does the next thing that an incident needs. The store alone says what that is, so a repeated call does nothing twice.
 * Call it until it gives 'open' (all is done for now) or 'over'. It never waits for a model: 'model-due' asks for `consult`.
 */
export async function advance(
  activities: Activities,
  incidentId: string,
  explainFailure?: ExplainFailure,
): Promise<Progress> {
  const { unpublished, next } = await activities.findDue(incidentId)
  for (const sequence of unpublished) await activities.publishDiagnosis(incidentId, sequence)
  if (typeof next !== 'number') return next
  // The incident must still be reported, and one bad checkpoint must not hold up the later ones.
  const made = await activities
    .revise(incidentId, next)
    .catch((error: unknown) => activities.reportFailure(incidentId, next, whyFailed(error, explainFailure)))
  for (const sequence of made) await activities.publishDiagnosis(incidentId, sequence)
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
