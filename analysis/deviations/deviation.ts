import type { Reading, Signal } from '../series/signal.js'
import { clamp, ramp, totalWeight } from '../statistics.js'
import { type Baseline, levelOf } from './baseline.js'
import type { Ruler } from './ruler.js'
import { shapeOf } from './shape.js'
import type { Direction } from './traits.js'

/** A signal that left its baseline. */
export interface Deviation {
  signal: Signal
  direction: Direction
  baseline: number
  observed: number
  /** The size of the move on the signal's ruler. */
  effect: number
  /** The move in standard deviations of the signal's usual noise. */
  sigmas: number
  /** The time lost or the requests affected, in all. */
  harm: number
  /** From 0 to 1: how large, how unusual, how lasting and how new the move is. */
  strength: number
  /** From 0, for a signal that was already like this just before the range, to 1. */
  novelty: number
  /** The unbroken stretch in which it deviated. */
  stretch: Reading[]
  /** The last reading in the range, deviating or not. */
  latest: Reading
  /** Whether enough normal readings followed the stretch to say that it is over. */
  hasEnded: boolean
  /** The usual time from one reading to the next. */
  intervalMs: number
  sinceMs: number
  shape: string
  /** Whether a value is nearer to the deviation than to the baseline. */
  isDisturbed(value: number): boolean
}

export interface Comparison {
  signal: Signal
  ruler: Ruler
  baseline: Baseline
  /** The readings under test, and those just before them. */
  readings: readonly Reading[]
  justBefore: readonly Reading[]
  intervalMs: number
}

// Between these numbers of standard deviations, a move goes from noise to certain.
const NOISE_SIGMAS = 2
const CERTAIN_SIGMAS = 6
// Neighbouring windows are not independent, so a long stretch counts as only a few.
const INDEPENDENT_WINDOWS = 3
const MIN_PERSISTENCE_MS = 20_000
const STALE_STRENGTH = 0.3
/** Fewer requests than this say nothing either way. */
export const MIN_REQUESTS = 4

/** The run of readings with the greatest total gain. */
function bestRun(readings: readonly Reading[], gain: (reading: Reading) => number): Reading[] {
  let leader = { from: 0, to: 0, total: 0 }
  let [from, total] = [0, 0]
  for (const [index, reading] of readings.entries()) {
    if (total <= 0) [from, total] = [index, 0]
    total += gain(reading)
    if (total > leader.total) leader = { from, to: index + 1, total }
  }
  return readings.slice(leader.from, leader.to)
}

export function deviationOf(comparison: Comparison, direction: Direction): Deviation | undefined {
  const { signal, ruler, baseline, readings, justBefore, intervalMs } = comparison
  const spread = baseline.spread[direction]
  const offset = (value: number): number => (direction === 'up' ? 1 : -1) * (ruler.position(value) - baseline.position)
  const variance = (weight: number): number => spread ** 2 + ruler.noiseOfOne ** 2 / weight
  const runBeyond = (bar: number): Reading[] =>
    bestRun(readings, ({ value, weight }) => Math.min(offset(value) - bar, 2 * bar) / variance(weight))

  const rough = runBeyond(Math.max(ruler.material, spread))
  if (rough.length === 0) return undefined
  // The change point is where the signal crosses a part of its new level, not where it first stirs.
  const bar = Math.max(ruler.material, spread, offset(levelOf(signal, rough)) / 3)
  const stretch = runBeyond(bar)
  const [first, last] = [stretch[0], stretch.at(-1)]
  if (!first || !last) return undefined

  const observed = levelOf(signal, stretch)
  const effect = offset(observed)
  const noise = Math.sqrt(
    spread ** 2 / Math.min(stretch.length, INDEPENDENT_WINDOWS) +
      ruler.noiseOfOne ** 2 / totalWeight(stretch) +
      baseline.doubt ** 2,
  )
  const significance = ramp(effect / noise, NOISE_SIGMAS, CERTAIN_SIGMAS)
  if (effect < ruler.material || significance === 0) return undefined

  const persistence = 1 - Math.exp(-(stretch.length * intervalMs) / Math.max(intervalMs, MIN_PERSISTENCE_MS))
  const latest = justBefore.slice(-Math.ceil(justBefore.length / 3))
  const earlier = latest.length > 0 ? Math.min(...[justBefore, latest].map((some) => offset(levelOf(signal, some)))) : 0
  const novelty = 1 - ramp(earlier / effect, 0.3, 0.8)
  const isDisturbed = (value: number): boolean => offset(value) > bar
  const size = effect / (effect + ruler.serious)
  return {
    signal,
    direction,
    baseline: baseline.value,
    observed,
    effect,
    sigmas: effect / noise,
    // Trouble throttles traffic, so the requests that would have come count too.
    harm: Math.abs(observed - baseline.value) * Math.max(totalWeight(stretch), baseline.weight * stretch.length),
    strength: size * significance * persistence * clamp(novelty, STALE_STRENGTH, 1),
    novelty,
    stretch,
    intervalMs,
    latest: readings.at(-1) ?? last,
    hasEnded: totalWeight(readings.slice(readings.indexOf(last) + 1)) >= MIN_REQUESTS,
    // A metric's point sums up the interval before it, and the change came somewhere in that.
    sinceMs: (first.atMs ?? first.startMs) - (signal.modality === 'metric' ? intervalMs / 2 : 0),
    shape: shapeOf(readings, direction, baseline.value, isDisturbed),
    isDisturbed,
  }
}
