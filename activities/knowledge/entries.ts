import { entry as known } from '../../analysis/collections.js'
import type { Experience } from '../../schemas/experience.js'
import type { Expert } from '../../schemas/team.js'
import { likeness, ownSigns, recurrence } from './symptoms.js'

/** From this recurrence on, two incidents are the same trouble again. */
export const SAME_INCIDENT = 0.6
/** From this likeness on, two causes showed the same symptoms. */
export const SAME_SYMPTOMS = 0.8

/** What one expert knows about one set of symptoms. */
export interface Entry {
  expert: Expert
  answer: string
  /** The incidents that agree, newest first. */
  incidents: [Experience, ...Experience[]]
  /** Older incidents with the same symptoms and another answer. They no longer count. */
  overruled: Experience[]
  /** How many diagnoses cited it and were then corrected. */
  misled: number
  /** From 0 to 1. */
  weight: number
}

interface Subject {
  /** Undefined if the incident taught this expert nothing. */
  answerOf(past: Experience): string | undefined
  areSame(a: Experience, b: Experience): boolean
}

const lookAlike = (a: Experience, b: Experience): boolean => likeness(a.symptoms, b.symptoms) >= SAME_SYMPTOMS

const SUBJECTS: Record<Expert, Subject> = {
  detective: { answerOf: ({ cause }) => cause.name, areSame: (a, b) => recurrence(a, b) >= SAME_INCIDENT },
  diagnoser: {
    answerOf: ({ cause, symptoms }) =>
      cause.family !== 'unknown' && ownSigns(symptoms).length > 0 ? cause.family : undefined,
    areSame: lookAlike,
  },
  onset: { answerOf: ({ onset }) => onset && `${onset.role} ${onset.direction}`, areSame: lookAlike },
}

/**
 * One expert's entries, from `experience` that is newest first. They are worked out afresh each time, so withdrawing
 * or forgetting an incident undoes all that it did. `isRelevant` spares the work for symptoms that are not at hand.
 */
export function entriesOf(
  expert: Expert,
  experience: readonly Experience[],
  isRelevant: (past: Experience) => boolean = () => true,
): Entry[] {
  const { answerOf, areSame } = SUBJECTS[expert]
  const entries: Entry[] = []
  const victims = new Map<string, Experience[]>()
  for (const past of experience) {
    for (const id of past.misledBy[expert]) known(victims, id, () => []).push(past)
    const answer = answerOf(past)
    if (answer === undefined || !isRelevant(past)) continue
    const newer = entries.find(({ incidents: [newest] }) => areSame(newest, past))
    if (!newer) entries.push({ expert, answer, incidents: [past], overruled: [], misled: 0, weight: 1 })
    else (newer.answer === answer ? newer.incidents : newer.overruled).push(past)
  }
  return entries.map((entry) => {
    const cited = new Set(entry.incidents.flatMap(({ incidentId }) => victims.get(incidentId) ?? []))
    const misled = [...cited].filter((victim) => answerOf(victim) !== entry.answer).length
    return { ...entry, misled, weight: entry.incidents.length / (entry.incidents.length + misled) }
  })
}
