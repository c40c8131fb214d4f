import { unique } from '../../analysis/collections.js'
import type { Experience, Symptoms } from '../../schemas/experience.js'
import type { Entry } from './entries.js'
import { ownSigns } from './symptoms.js'

const NAMED_SIGNS = 3
const QUOTED_NOTES = 3

export const percent = (share: number): string => `${Math.round(100 * share)}%`

export function describeSigns(symptoms: Symptoms): string {
  const named = ownSigns(symptoms).slice(0, NAMED_SIGNS)
  return named.map(({ role, direction }) => `${role} ${direction}`).join(', ') || 'no sign'
}

function describeCause({ symptoms, bystanders, cause, mistaken }: Experience): string {
  const seen = [symptoms, ...bystanders].find((one) => ownSigns(one).length > 0)
  const signs = seen ? `${describeSigns(seen)} on ${seen.suspect}` : 'no clear signs'
  const family = cause.family === 'unknown' ? '' : ` (${cause.family})`
  return `With ${signs}, the cause was ${cause.name}${family}${mistaken ? `, not ${mistaken}` : ''}.`
}

/** One sentence for the incident, and what people and the model added to it and to those that `agree` with it. */
export function lessonOf(past: Experience, agree: readonly Experience[] = []): string {
  const notes = unique([past, ...agree].flatMap(({ note }) => note ?? [])).slice(0, QUOTED_NOTES)
  const advice = past.advice ? [`A model's advice: ${past.advice}`] : []
  return [describeCause(past), ...notes.map((note) => `Note: ${note}`), ...advice].join(' ')
}

export function describeEntry({ expert, answer, incidents: [newest, ...older] }: Entry): string {
  if (expert === 'detective') return lessonOf(newest, older)
  const taught = expert === 'onset' ? `the trouble began with ${answer}` : `the failure was of the ${answer} family`
  return `With ${describeSigns(newest.symptoms)}, ${taught}.`
}
