import { blamed, type Diagnosis } from '../../schemas/diagnosis.js'
import type { Store } from '../../store/store.js'

/** How often an incident is investigated again because its answer was wrong. */
export const MAX_DISMISSED = 3

/** The services and nodes that people have said were not an incident's cause, its latest feedback included. */
export async function dismissedOf(
  { knowledge, diagnoses }: Pick<Store, 'knowledge' | 'diagnoses'>,
  latest: Diagnosis | null,
): Promise<string[]> {
  if (!latest) return []
  const feedback = await knowledge.feedback(latest.incidentId)
  // A person may take it back, by naming it as the cause after all.
  const earlier = (latest.dismissed ?? []).filter((name) => name !== feedback?.cause?.name)
  if (feedback?.judgement !== 'wrong' || earlier.length >= MAX_DISMISSED) return earlier
  const [wrong] = (await diagnoses.get(latest.incidentId, feedback.sequence))?.causes ?? []
  return wrong && !earlier.includes(blamed(wrong)) ? [...earlier, blamed(wrong)] : earlier
}
