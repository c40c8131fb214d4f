import { blamed, type Verdict } from '../../schemas/diagnosis.js'
import type { Sign, Symptoms } from '../../schemas/experience.js'

/** Knock-on effects look much alike whatever the cause, so they count for less. */
const PLACE_WEIGHT = { suspect: 1, elsewhere: 0.25 }
/** Small enough that a name alone is never a match, and that a pattern alone can be. */
const NAME_SHARE = 0.2

const keyOf = ({ place, role, direction }: Sign): string => `${place} ${role} ${direction}`

/** The strongest sign of each kind, strongest first. */
export function symptomsOf({ causes, evidence }: Pick<Verdict, 'causes' | 'evidence'>): Symptoms {
  const suspect = causes[0] ? blamed(causes[0]) : ''
  const signs = new Map<string, Sign>()
  for (const fact of evidence.toSorted((a, b) => b.strength - a.strength)) {
    const onSuspect = blamed(fact) === suspect || causes[0]?.evidence.includes(fact.id)
    const { role, direction, strength } = fact
    const sign: Sign = { role, direction, strength, place: onSuspect ? 'suspect' : 'elsewhere' }
    if (!signs.has(keyOf(sign))) signs.set(keyOf(sign), sign)
  }
  return { suspect, signs: [...signs.values()] }
}

function weights({ signs }: Symptoms): Map<string, number> {
  return new Map(signs.map((sign) => [keyOf(sign), sign.strength * PLACE_WEIGHT[sign.place]]))
}

/** From 0 to 1: mostly the weighted overlap (Jaccard) of the signs, and a little for the same suspect. */
export function similarity(a: Symptoms, b: Symptoms): number {
  const [left, right] = [weights(a), weights(b)]
  let shared = 0
  let either = 0
  for (const key of new Set([...left.keys(), ...right.keys()])) {
    const pair = [left.get(key) ?? 0, right.get(key) ?? 0]
    shared += Math.min(...pair)
    either += Math.max(...pair)
  }
  return either && (1 - NAME_SHARE) * (shared / either) + (a.suspect === b.suspect ? NAME_SHARE : 0)
}
