import type { Recollection } from '../../schemas/activities.js'
import type { Verdict } from '../../schemas/diagnosis.js'
import type { Experience } from '../../schemas/experience.js'
import { similarity, symptomsOf } from './symptoms.js'

/** How many of the newest entries are compared with each verdict. */
export const RECALLED_ENTRIES = 5000
const MIN_SIMILARITY = 0.5
const MAX_PRECEDENTS = 3

/** The past incidents most like this one. `entries` are newest first, so the newer wins a tie. */
export function recall(incidentId: string, verdict: Verdict, entries: Experience[]): Recollection {
  // An incident that is revised or replayed after its feedback is not its own precedent.
  const others = entries.filter((entry) => entry.incidentId !== incidentId)
  if (!others.length) return { precedents: [], steps: [] }
  const symptoms = symptomsOf(verdict)
  const precedents = others
    .map((entry) => ({
      incidentId: entry.incidentId,
      similarity: Math.round(100 * similarity(symptoms, entry.symptoms)) / 100,
      lesson: entry.lesson,
    }))
    .filter((precedent) => precedent.similarity >= MIN_SIMILARITY)
    .sort((a, b) => b.similarity - a.similarity)
    .slice(0, MAX_PRECEDENTS)
  const cited = precedents.map((match) => `${match.incidentId} (similarity ${match.similarity}): ${match.lesson}`)
  const action = `compare the symptoms with confirmed incidents (${others.length})`
  return { precedents, steps: [{ agent: 'memory', action, observation: cited.join(' ') || 'None is similar.' }] }
}
