import { groupBy } from '../collections.js'
import type { Deviation } from '../deviations/deviation.js'
import { anyOf } from '../statistics.js'

/** Even a well explained symptom keeps a little weight, in case the explanation is wrong. */
export const MOST_EXPLAINED = 0.85

/** A deviation, as held against one suspect. */
export interface Sign {
  deviation: Deviation
  /** How much it says that this suspect is in trouble, whoever caused that. */
  trouble: number
  /** The part of the trouble that another suspect accounts for, from 0 to 1. */
  explained: number
  explainedBy?: string
}

/** A service or node with signs of trouble. */
export interface Suspect {
  name: string
  isNode: boolean
  /** The most telling first, once ranked. */
  signs: Sign[]
  /** From 0 to 1: how strongly the signs point at it as a cause. */
  score: number
  /** The suspect that accounts for most of its trouble, if one does. */
  explainedBy?: string
}

export const blameOf = (sign: Sign): number => sign.trouble * (1 - sign.explained)

/** Signs of one role mostly repeat each other, so only the strongest counts. Different roles corroborate. */
export function combined(signs: readonly Sign[], amount: (sign: Sign) => number): number {
  const byRole = groupBy(signs, (sign) => sign.deviation.signal.role)
  const strongest = [...byRole.values()]
    .map((same) => same.reduce((most, sign) => Math.max(most, amount(sign)), 0))
    .sort((a, b) => b - a)
  return anyOf(strongest.map((value, rank) => value / (rank + 1)))
}

export function explain(sign: Sign, share: number, by: string): void {
  if (share <= sign.explained) return
  sign.explained = share
  sign.explainedBy = by
}
