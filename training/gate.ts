import { sumOf } from '../analysis/collections.js'
import type { Figures } from '../schemas/training.js'

/** A gain that is smaller than this many standard errors could be the luck of a few incidents. */
const MARGIN_ERRORS = 2

export const meanOf = <Item>(items: readonly Item[], amount: (item: Item) => number): number =>
  sumOf(items, amount) / items.length

export function meanFigures(incidents: readonly Figures[]): Figures {
  const mean = (figure: keyof Figures): number => meanOf(incidents, (figures) => figures[figure])
  return {
    reward: mean('reward'),
    accuracy: mean('accuracy'),
    reasoning: mean('reasoning'),
    rankedAccuracy: mean('rankedAccuracy'),
  }
}

/** Whether an adapter replaces its rival, given how each did on the same held-out incidents, in the same order. */
export function gate(rival: readonly Figures[], adapter: readonly Figures[]): { promoted: boolean; reason: string } {
  const gains = adapter.map(({ reward }, index) => reward - (rival[index]?.reward ?? Number.NaN))
  const gain = meanOf(gains, Number)
  const margin = MARGIN_ERRORS * Math.sqrt(meanOf(gains, (one) => (one - gain) ** 2) / (gains.length - 1))
  const change = `its reward is ${Math.abs(gain).toFixed(2)} ${gain < 0 ? 'lower' : 'higher'}`
  const reason = `${change}, and chance could account for ${margin.toFixed(2)}`
  if (!(gain > margin)) return { promoted: false, reason }
  // A higher reward does not promote an adapter that is right less often, on shuffled or on ranked suspects.
  const [before, after] = [meanFigures(rival), meanFigures(adapter)]
  if (after.accuracy < before.accuracy) return { promoted: false, reason: `${change}, but it is right less often` }
  if (after.rankedAccuracy < before.rankedAccuracy)
    return { promoted: false, reason: `${change}, but it is right less often with the suspects as ranked` }
  return { promoted: true, reason }
}
