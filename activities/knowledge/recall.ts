import type { Config } from '../../schemas/config/config.js'
import type { Recollection, Verdict } from '../../schemas/diagnosis.js'
import type { Experience } from '../../schemas/experience.js'
import type { Store } from '../../store/store.js'
import { createEmbed, type Embed } from '../model/embeddings.js'
import { ModelError } from '../model/error.js'
import { entriesOf } from './entries.js'
import { type Echo, echoesOf } from './meaning.js'
import { recurrenceOf } from './recurrence.js'
import { resemblanceOf } from './resemblance.js'
import { messagesAt, recurrence, sceneOf, similarity, symptomsOf } from './symptoms.js'
import { lessonOf, percent } from './wording.js'

/** How many of the newest incidents a diagnosis draws on. */
export const RECALLED_ENTRIES = 1000
const MIN_SIMILARITY = 0.5
const MAX_PRECEDENTS = 3
/** How much of what the signs lack a message makes up. The very same message is just enough by itself. */
const MESSAGE_SHARE = 0.5

/** The past incidents that changed the answer, then those most like it. `others` is newest first, which wins a tie. */
function choose(verdict: Verdict, others: Experience[], echoes?: ReadonlyMap<Experience, Echo>): Recollection {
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
  const followed = verdict.steps.flatMap(({ lesson }) =>
    lesson && lesson.component === verdict.causes[0]?.component ? lesson.incidentId : [],
  )
  const isDecisive = (past: Experience): boolean => decisive.includes(past) || followed.includes(past.incidentId)
  const chosen = entries
    .flatMap(({ incidents }) =>
      incidents.map((past) => {
        const signs = Math.max(similarity(symptoms, past.symptoms), recurrence(scene, past))
        const alike = signs + (1 - signs) * MESSAGE_SHARE * (echoes?.get(past)?.likeness ?? 0)
        return { past, incidents, alike: Math.round(100 * alike) / 100, decided: isDecisive(past) }
      }),
    )
    .filter(({ alike, decided }) => decided || alike >= MIN_SIMILARITY)
    .sort((a, b) => Number(b.decided) - Number(a.decided) || b.alike - a.alike)
    .slice(0, MAX_PRECEDENTS)
  const precedents = chosen.map(({ past, incidents, alike }) => ({
    incidentId: past.incidentId,
    similarity: alike,
    lesson: lessonOf(past, incidents),
  }))
  const cited = precedents.map((match) => `${match.incidentId} (similarity ${match.similarity}): ${match.lesson}`)
  const action = `compare the symptoms with confirmed incidents (${others.length})`
  const echoed = chosen.flatMap(({ past }) => {
    const echo = echoes?.get(past)
    return echo ? `"${echo.now}" is ${percent(echo.likeness)} like "${echo.before}" in ${past.incidentId}.` : []
  })
  const observation = [...cited, ...echoed].join(' ') || 'None is similar.'
  return { precedents, steps: [{ agent: 'memory', action, observation }] }
}

/** By their signs, and with `embed` also by what their messages mean. Its failure loses only that. */
export async function recall(
  incidentId: string,
  verdict: Verdict,
  experience: Experience[],
  embed?: Embed,
): Promise<Recollection> {
  // An incident that is revised or replayed after its feedback is not its own precedent.
  const others = experience.filter((past) => past.incidentId !== incidentId)
  if (!others.length) return { precedents: [], steps: [] }
  try {
    const messages = messagesAt(symptomsOf(verdict).suspect, verdict)
    return choose(verdict, others, embed && (await echoesOf(embed, messages, others)))
  } catch (error) {
    if (!(error instanceof ModelError)) throw error
    const degraded = [`Precedents were found by their signs alone, because model.embeddings failed: ${error.message}`]
    return { ...choose(verdict, others), degraded }
  }
}

/** The precedents of a verdict, among the store's experience. */
export type Recall = (incidentId: string, verdict: Verdict) => Promise<Recollection>

export function createRecall(store: Store, config: Config): Recall {
  const embed = createEmbed(config)
  return async (incidentId, verdict) =>
    recall(incidentId, verdict, await store.knowledge.experience(RECALLED_ENTRIES), embed)
}
