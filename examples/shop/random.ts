import { createHash } from 'node:crypto'

/** Gives the next number in [0, 1). */
export type Random = () => number

export function seededRandom(seed: string): Random {
  let draws = 0
  return () => createHash('sha256').update(`${seed}/${draws++}`).digest().readUInt32BE() / 2 ** 32
}

export function integerBetween(random: Random, lowest: number, highest: number): number {
  return lowest + Math.floor(random() * (highest - lowest + 1))
}
