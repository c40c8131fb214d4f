import type { Reading, Signal } from '../series/signal.js'
import { median, quantile, totalWeight, type Weighted, weightedMean } from '../statistics.js'
import type { Ruler } from './ruler.js'

/** A share is judged on at least this many requests or lines. */
const MIN_BLOCK_WEIGHT = 10
const MIN_SPREAD = 0.05
const EPISODE_SIGMAS = 3.5

export interface Baseline {
  /** The usual value, and where it lies on the ruler. */
  value: number
  position: number
  /** How far a normal window strays above and below it, on the ruler. */
  spread: { up: number; down: number }
  /** How far the usual value itself may be off, having been drawn from little history. */
  doubt: number
  /** The usual number of requests or lines in a window. */
  weight: number
}

/** The level of several readings taken together. */
export function levelOf(signal: Signal, readings: readonly Weighted[]): number {
  return signal.scale === 'share' ? weightedMean(readings) : median(readings.map((reading) => reading.value))
}

/** Joins neighbouring readings of a share until each rests on enough requests. */
function blocksOf(readings: readonly Reading[]): Weighted[] {
  const blocks: Weighted[][] = []
  let weight = Number.POSITIVE_INFINITY
  for (const reading of readings) {
    if (weight >= MIN_BLOCK_WEIGHT) {
      blocks.push([])
      weight = 0
    }
    blocks.at(-1)?.push(reading)
    weight += reading.weight
  }
  if (weight < MIN_BLOCK_WEIGHT && blocks.length > 1) blocks.at(-2)?.push(...(blocks.pop() ?? []))
  return blocks.map((block) => ({ value: weightedMean(block), weight: totalWeight(block) }))
}

function centreOf(
  values: readonly number[],
  ruler: Ruler,
): { value: number; position: number; offsets: number[]; core: number } {
  const value = median(values)
  const position = ruler.position(value)
  const offsets = values.map((each) => ruler.position(each) - position)
  return { value, position, offsets, core: Math.max(MIN_SPREAD, 1.48 * median(offsets.map(Math.abs))) }
}

/**
 * Medians, so that earlier faults do not move the baseline until they fill half the history, at which point they are
 * the new normal. Lone spikes are part of normal noise and widen the spread. A run of them was an episode, and is left out.
 */
export function baselineOf(signal: Signal, history: readonly Reading[], ruler: Ruler): Baseline {
  const values = (signal.scale === 'share' ? blocksOf(history) : history).map((point) => point.value)
  const rough = centreOf(values, ruler)
  const sides = rough.offsets.map((offset) => (Math.abs(offset) > EPISODE_SIGMAS * rough.core ? Math.sign(offset) : 0))
  const calm = values.filter(
    (_, index) => !sides[index] || (sides[index] !== sides[index - 1] && sides[index] !== sides[index + 1]),
  )
  const { value, position, offsets, core } = calm.length < values.length ? centreOf(calm, ruler) : rough
  const spread = {
    up: Math.max(core, quantile(offsets, 0.95) / 1.64),
    down: Math.max(core, -quantile(offsets, 0.05) / 1.64),
  }
  const sampling = ruler.noiseOfOne ** 2 / totalWeight(history)
  const doubt = Math.sqrt(sampling + (core ** 2 + (ruler.material / 2) ** 2) / calm.length)
  return { value, position, spread, doubt, weight: totalWeight(history) / history.length }
}
