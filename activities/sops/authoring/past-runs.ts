import { type Diagnosis, withoutCorrection } from '../../../schemas/diagnosis.js'
import type { Feedback } from '../../../schemas/feedback.js'
import type { Store } from '../../../store/store.js'

const MAX_PAST_RUNS = 1000

export interface PastRun {
  /** The one that the feedback is about, if there is feedback; else the latest. */
  diagnosis: Diagnosis
  feedback?: Feedback
}

/** Oldest first. */
export async function pastRuns(store: Store): Promise<PastRun[]> {
  const runs: PastRun[] = []
  for (const latest of await store.diagnoses.latest(MAX_PAST_RUNS)) {
    const feedback = await store.knowledge.feedback(latest.incidentId)
    const judged = feedback && (await store.diagnoses.get(latest.incidentId, feedback.sequence))
    runs.push({ diagnosis: withoutCorrection(judged ?? latest), feedback })
  }
  return runs.reverse()
}
