import { best } from '../../analysis/collections.js'
import type { Experience, Symptoms } from '../../schemas/experience.js'
import type { Entry } from './entries.js'
import { likeness, ownSigns } from './symptoms.js'

const MIN_LIKENESS = 0.4
/** What a likeness counts for when it was another service or node that showed it. */
const OTHER_NAME = 0.6
/** Keeps a faint resemblance from deciding, however unopposed. */
const DOUBT = 0.1
/** The most that resemblance multiplies or divides a score by. */
const MAX_FACTOR = 2

export interface Match {
  past: Experience
  /** Whom the suspect resembles. */
  name: string
  likeness: number
  /** What it counts for, from 0 to 1. */
  force: number
}

/** The nearest past cause and the nearest past bystander, and what that makes of the suspect's score. */
export interface Resemblance {
  cause?: Match
  bystander?: Match
  factor: number
}

function nearest(now: Symptoms, entries: readonly Entry[], among: (past: Experience) => Symptoms[]): Match | undefined {
  const matches = entries.flatMap(({ incidents, weight }) =>
    incidents.flatMap((past) =>
      among(past).flatMap((then) => {
        const alike = likeness(now, then)
        const force = weight * (alike * (then.suspect === now.suspect ? 1 : OTHER_NAME)) ** 2
        return alike < MIN_LIKENESS ? [] : { past, name: then.suspect, likeness: alike, force }
      }),
    ),
  )
  return best(matches, ({ force }) => force)
}

/** Only the nearest of each kind counts, so a service gains nothing from having failed often. */
export function resemblanceOf(now: Symptoms, entries: readonly Entry[]): Resemblance {
  const cause = nearest(now, entries, (past) => [past.symptoms])
  // Where the cause left no sign, nothing was told apart from it, and a mistyped name would clear the real cause.
  const bystander = nearest(now, entries, (past) => (ownSigns(past.symptoms).length ? past.bystanders : []))
  const [guilt, innocence] = [cause?.force ?? 0, bystander?.force ?? 0]
  return { cause, bystander, factor: MAX_FACTOR ** ((guilt - innocence) / (guilt + innocence + DOUBT)) }
}
