import type { Reading, Signal } from '../../schemas/series.js'
import { sumOf } from '../collections.js'
import { median, quantile } from '../statistics.js'
import type { Axis } from './scale.js'

/** A share is judged on at least this many requests or lines. */
const MIN_BLOCK_WEIGHT = 10
const UNCOUNTED = 1000
const MIN_SPREAD = 0.05
const EPISODE_SIGMAS = 3.5

export interface Baseline {
  /** The usual value, and where it lies on the axis. */
  value: number
  position: number
  /** How far a normal window strays above and below it, on the axis. */
  spread: { up: number; down: number }
  /** How far the usual value itself may be off, having been drawn from little history. */
  doubt: number
  /** The usual number of requests or lines in a window. */
  weight: number
  /** For a share: how many requests or lines it counts in the average window. */
  counted: number
}

/** A reading whose sample size is not known weighs so much that only the baseline's spread speaks of noise. */
export const weightOf = ({ count }: Reading): number => count || UNCOUNTED
export const totalWeight = (readings: readonly Reading[]): number => sumOf(readings, weightOf)

/** The level of several readings taken together. */
export function levelOf({ scale }: Pick<Signal, 'scale'>, readings: readonly Reading[]): number {
  if (scale !== 'share') return median(readings.map((reading) => reading.value))
  return sumOf(readings, (reading) => reading.value * weightOf(reading)) / totalWeight(readings)
}

/** Joins neighbouring readings of a share until each rests on enough requests. */
function blocksOf(readings: readonly Reading[]): number[] {
  const blocks: Reading[][] = []
  let weight = Number.POSITIVE_INFINITY
  for (const reading of readings) {
    if (weight >= MIN_BLOCK_WEIGHT) {
      blocks.push([])
      weight = 0
    }
    blocks.at(-1)?.push(reading)
    weight += weightOf(reading)
  }
  if (weight < MIN_BLOCK_WEIGHT && blocks.length > 1) blocks.at(-2)?.push(...(blocks.pop() ?? []))
  return blocks.map((block) => levelOf({ scale: 'share' }, block))
}

function centreOf(
  values: readonly number[],
  axis: Axis,
): { value: number; position: number; offsets: number[]; core: number } {
  const value = median(values)
  const position = axis.position(value)
  const offsets = values.map((each) => axis.position(each) - position)
  return { value, position, offsets, core: Math.max(MIN_SPREAD, 1.48 * median(offsets.map(Math.abs))) }
}

/**
 * Medians, so that earlier faults do not move the baseline until they fill half the history, at which point they are
 * the new normal. Lone spikes are part of normal noise and widen the spread. A run of them was an episode, and is left out.
 */
export function baselineOf(signal: Signal, history: readonly Reading[], axis: Axis): Baseline {
  const values = signal.scale === 'share' ? blocksOf(history) : history.map((reading) => reading.value)
  const rough = centreOf(values, axis)
  const sides = rough.offsets.map((offset) => (Math.abs(offset) > EPISODE_SIGMAS * rough.core ? Math.sign(offset) : 0))
  const calm = values.filter(
    (_, index) => !sides[index] || (sides[index] !== sides[index - 1] && sides[index] !== sides[index + 1]),
  )
  const { value, position, offsets, core } = calm.length < values.length ? centreOf(calm, axis) : rough
  const spread = {
    up: Math.max(core, quantile(offsets, 0.95) / 1.64),
    down: Math.max(core, -quantile(offsets, 0.05) / 1.64),
  }
  const sampling = axis.noiseOfOne ** 2 / totalWeight(history)
  const doubt = Math.sqrt(sampling + (core ** 2 + (axis.material / 2) ** 2) / calm.length)
  const counted = sumOf(history, (reading) => reading.value * reading.count) / history.length
  return { value, position, spread, doubt, weight: totalWeight(history) / history.length, counted }
}
