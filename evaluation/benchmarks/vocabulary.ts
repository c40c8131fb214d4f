import { wordsOf } from '../../analysis/catalogue/guess.js'
import { best } from '../../analysis/collections.js'
import type { Cause, Diagnosis, Family } from '../../schemas/diagnosis.js'

/** An entry in a benchmark's closed list of failures. Within a family, the first is the default and the others need a hint. */
export type Term = [name: string, family: Family, hint?: RegExp]

/** The term that is closest to a cause. Hints are matched against its type and its best evidence. */
export function closestTerm(terms: readonly Term[], cause: Cause, { evidence }: Diagnosis): string {
  const fact = evidence.find(({ id }) => id === cause.evidence[0])
  const words = wordsOf([cause.type, fact?.signal, fact?.role, fact?.shape, fact?.sample].join(' '))
  const fit = ([, family, hint]: Term): number => 2 * Number(family === cause.family) + Number(hint?.test(words) ?? 0)
  return best(terms, fit)?.[0] ?? cause.type
}
