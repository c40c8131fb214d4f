import type { Diagnosis } from '../schemas/diagnosis.js'
import { openExistingStore } from '../store/open.js'
import type { Store } from '../store/store.js'

/**
 * If a person has marked an earlier run's answer as wrong, carries that run's diagnoses over from `--store` and gives the
 * last. The feedback names one by its sequence number, so this run has to count on from there.
 */
export async function resumeJudged(store: Store, incidentId: string, keptPath?: string): Promise<Diagnosis | null> {
  const feedback = await store.knowledge.feedback(incidentId)
  if (!feedback || keptPath === undefined) return null
  const kept = await openExistingStore(keptPath)
  const history = await kept.diagnoses.history(incidentId).finally(() => kept.close())
  if (feedback.judgement !== 'wrong' && !history.some(({ dismissed }) => dismissed)) return null
  for (const diagnosis of history) await store.diagnoses.put(diagnosis)
  return history.at(-1) ?? null
}
