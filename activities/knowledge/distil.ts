import type { Diagnosis } from '../../schemas/diagnosis.js'
import type { Experience, Symptoms } from '../../schemas/experience.js'
import type { Feedback } from '../../schemas/feedback.js'
import { symptomsOf } from './symptoms.js'

const NAMED_SIGNS = 3

function describe({ suspect, signs }: Symptoms): string {
  const own = signs.filter((sign) => sign.place === 'suspect')
  const named = (own.length ? own : signs).slice(0, NAMED_SIGNS).map((sign) => `${sign.role} ${sign.direction}`)
  if (!named.length) return 'With no clear signs'
  return `With ${named.join(', ')}${own.length ? ` on ${suspect}` : ''}`
}

/** Nothing is learned unless a person has said what the cause was. */
export function distil(diagnosis: Diagnosis, { cause, note, givenAtMs }: Feedback): Experience | null {
  if (!cause) return null
  const symptoms = symptomsOf(diagnosis)
  const family = cause.family === 'unknown' ? '' : ` (${cause.family})`
  const instead = symptoms.suspect && symptoms.suspect !== cause.name ? `, not ${symptoms.suspect}` : ''
  return {
    schemaVersion: 1,
    incidentId: diagnosis.incidentId,
    environment: diagnosis.environment,
    learnedAtMs: givenAtMs,
    symptoms,
    cause,
    lesson: `${describe(symptoms)}, the cause was ${cause.name}${family}${instead}.${note ? ` Note: ${note}` : ''}`,
  }
}
