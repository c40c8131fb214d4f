import type { Recollection } from '../../schemas/activities.js'
import type { Verdict } from '../../schemas/diagnosis.js'
import type { Experience } from '../../schemas/experience.js'
import { entriesOf } from './entries.js'
import { recurrenceOf } from './recurrence.js'
import { resemblanceOf } from './resemblance.js'
import { recurrence, sceneOf, similarity, symptomsOf } from './symptoms.js'
import { citing, followAction, lessonOf } from './wording.js'

/** How many of the newest incidents a diagnosis draws on. */
export const RECALLED_ENTRIES = 1000
const MIN_SIMILARITY = 0.5
const MAX_PRECEDENTS = 3

/** The past incidents that changed the answer, then those most like it. `experience` is newest first, which wins a tie. */
export function recall(incidentId: string, verdict: Verdict, experience: Experience[]): Recollection {
  // An incident that is revised or replayed after its feedback is not its own precedent.
  const others = experience.filter((past) => past.incidentId !== incidentId)
  if (!others.length) return { precedents: [], steps: [] }
  const [scene, symptoms] = [sceneOf(verdict), symptomsOf(verdict)]
  const entries = entriesOf('detective', others)
  const [overtaken] = scene
  const decisive =
    overtaken && overtaken.suspect !== symptoms.suspect
      ? [
          recurrenceOf(scene, entries)?.past,
          resemblanceOf(symptoms, entries).cause?.past,
          resemblanceOf(overtaken, entries).bystander?.past,
        ]
      : []
  const followed = verdict.steps.filter(({ action }) => action === followAction(verdict.causes[0]?.component ?? ''))
  const isDecisive = (past: Experience): boolean =>
    decisive.includes(past) || followed.some(({ observation }) => observation.startsWith(citing(past)))
  const precedents = entries
    .flatMap(({ incidents }) =>
      incidents.map((past) => {
        const alike = Math.max(similarity(symptoms, past.symptoms), recurrence(scene, past))
        return { past, incidents, alike: Math.round(100 * alike) / 100, decided: isDecisive(past) }
      }),
    )
    .filter(({ alike, decided }) => decided || alike >= MIN_SIMILARITY)
    .sort((a, b) => Number(b.decided) - Number(a.decided) || b.alike - a.alike)
    .slice(0, MAX_PRECEDENTS)
    .map(({ past, incidents, alike }) => ({
      incidentId: past.incidentId,
      similarity: alike,
      lesson: lessonOf(past, incidents),
    }))
  const cited = precedents.map((match) => `${match.incidentId} (similarity ${match.similarity}): ${match.lesson}`)
  const action = `compare the symptoms with confirmed incidents (${others.length})`
  return { precedents, steps: [{ agent: 'memory', action, observation: cited.join(' ') || 'None is similar.' }] }
}
