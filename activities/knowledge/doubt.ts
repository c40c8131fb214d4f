// People make mistakes too. Where the evidence has mostly been right, one correction of a sure answer is not yet a lesson.
import { SURE } from '../../schemas/diagnosis.js'
import type { Experience } from '../../schemas/experience.js'
import { SAME_INCIDENT } from './entries.js'
import { recurrence } from './symptoms.js'

/** From this recurrence on, an incident is the very case that was corrected, and the correction is followed. */
export const IDENTICAL = 0.98

const contradictsEvidence = ({ cause, firstSuspect }: Experience): boolean => cause.name !== firstSuspect

/** Whether the incident with the same symptoms just before it, or just after it, had the same cause. */
function isSeconded(past: Experience, experience: readonly Experience[]): boolean {
  const alike = experience.filter((other) => other === past || recurrence(other, past) >= SAME_INCIDENT)
  const place = alike.indexOf(past)
  return [alike[place - 1], alike[place + 1]].some((other) => other?.cause.name === past.cause.name)
}

/** The corrections that wait for a second incident to agree. `experience` is newest first. */
export function doubtedAmong(experience: readonly Experience[]): Experience[] {
  const contrary = experience.filter(contradictsEvidence)
  if (2 * contrary.length >= experience.length) return []
  return contrary.filter((past) => (past.confidence ?? 0) >= SURE && !isSeconded(past, experience))
}
