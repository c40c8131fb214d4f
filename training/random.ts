import { createHash } from 'node:crypto'

/** From 0 up to 1, and the same for the same words, so that a resumed run draws what an unbroken one would. */
export function draw(...words: (string | number)[]): number {
  return createHash('sha256').update(JSON.stringify(words)).digest().readUInt32BE() / 2 ** 32
}

export function shuffled<Item>(items: readonly Item[], seed: string): Item[] {
  const drawn = items.map((item, place) => ({ item, lot: draw(seed, place) }))
  return drawn.sort((a, b) => a.lot - b.lot).map(({ item }) => item)
}
