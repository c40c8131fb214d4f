import type { Reading, Signal } from '../series/signal.js'
import { median, quantile, totalWeight, type Weighted, weightedMean } from '../statistics.js'
import type { Ruler } from './ruler.js'

/** A share is judged on at least this many requests or lines. */
const MIN_BLOCK_WEIGHT = 10
const MIN_SPREAD = 0.05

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

/**
 * Medians, so that earlier faults do not move the baseline until they fill half the history, at which point they are
 * the new normal.
 */
export function baselineOf(signal: Signal, history: readonly Reading[], ruler: Ruler): Baseline {
  const points = signal.scale === 'share' ? blocksOf(history) : history
  const value = median(points.map((point) => point.value))
  const position = ruler.position(value)
  const offsets = points.map((point) => ruler.position(point.value) - position)
  const core = Math.max(MIN_SPREAD, 1.48 * median(offsets.map(Math.abs)))
  // Lone spikes are part of normal noise and widen the spread. A run of them was an episode, and does not.
  const isEpisode = (offset: number, index: number): boolean =>
    [offsets[index - 1], offsets[index + 1]].some(
      (next = 0) => Math.min(offset, next) > 4 * core || Math.max(offset, next) < -4 * core,
    )
  const calm = offsets.filter((offset, index) => !isEpisode(offset, index))
  const spread = { up: Math.max(core, quantile(calm, 0.95) / 1.64), down: Math.max(core, -quantile(calm, 0.05) / 1.64) }
  const sampling = ruler.noiseOfOne ** 2 / totalWeight(history)
  const doubt = Math.sqrt(sampling + (core ** 2 + (ruler.material / 2) ** 2) / points.length)
  return { value, position, spread, doubt, weight: totalWeight(history) / history.length }
}
