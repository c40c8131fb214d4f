import { unique } from '../../../analysis/collections.js'
import type { Check, Sop } from '../../../schemas/sop.js'
import { describeCheck } from '../../tools/check.js'
import { compileByRule } from '../plan.js'

const MIN_OVERLAP = 0.6
/** Lessons come before the library's advice, and must leave room for it. */
const MAX_MERGED_ADVICE = 2

export const keyOfCheck = (check: Check): string => describeCheck({ ...check, roles: check.roles?.toSorted() }, '')

function overlap(a: readonly Check[], b: readonly Check[]): number {
  const [left, right] = [unique(a.map(keyOfCheck)), unique(b.map(keyOfCheck))]
  const either = unique([...left, ...right]).length
  return either === 0 ? 1 : left.filter((key) => right.includes(key)).length / either
}

/** Whether two SOPs have the same conditions and mostly the same checks, whatever their components. */
export function areNearDuplicates(a: Sop, b: Sop): boolean {
  const checksOf = (sop: Sop): Check[] => compileByRule(sop).map(({ check }) => check)
  return (
    a.family === b.family &&
    a.parent === b.parent &&
    overlap(a.when ?? [], b.when ?? []) > 0 &&
    checksOf(a).length > 0 &&
    overlap(checksOf(a), checksOf(b)) >= MIN_OVERLAP
  )
}

export function distinctBy<Item>(items: readonly Item[], keyOf: (item: Item) => string): Item[] {
  return items.filter((item, index) => items.findIndex((other) => keyOf(other) === keyOf(item)) === index)
}

/** Keeps the older one's name and order. The newer one's advice comes first. */
export function merge(older: Sop, newer: Sop): Sop {
  return {
    ...older,
    components: unique([...(older.components ?? []), ...(newer.components ?? [])]),
    when: distinctBy([...(older.when ?? []), ...(newer.when ?? [])], keyOfCheck),
    steps: distinctBy([...older.steps, ...newer.steps], ({ ask, check }) => (check ? keyOfCheck(check) : ask)),
    next: unique([...newer.next, ...older.next]).slice(0, MAX_MERGED_ADVICE),
  }
}
