import type { Reading, Signal } from '../../schemas/series.js'
import { best, groupBy, sumOf } from '../collections.js'
import { clamp, ramp } from '../statistics.js'
import { WEIGHTS } from '../weights.js'
import { type Baseline, levelOf, totalWeight, weightOf } from './baseline.js'
import type { Axis } from './scale.js'
import { type Direction, isSteady, shapeOf } from './shape.js'

/** A signal that left its baseline. */
export interface Deviation {
  signal: Signal
  direction: Direction
  baseline: number
  observed: number
  /** The size of the move on the signal's axis. */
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
  /** A value beyond this is nearer to the deviation than to the baseline. */
  threshold: number
  /** How many requests or lines a window of the stretch had, for each one that a usual window has. */
  volume: number
  /** For a share: how many requests or lines it usually counts in as many windows as the stretch has. */
  usualCount?: number
  /** How much time the readings of its baseline cover. */
  historyMs: number
  /** A line, error or statement from the stretch. */
  sample?: string
  /** Set for an error that had never been logged. `observed` is then its number of lines. */
  isNew?: boolean
  /**
   * Set once the signal has a day of history. `usual`: it often does this, or does it at this time. `unusual`: its
   * entity's signals agree that this is new. `rare`: between the two.
   */
  memory?: 'usual' | 'rare' | 'unusual'
  /** What the long memory adds, as in "above its usual peaks of the last 14 days". */
  note?: string
  /** For a signal that is heading for its limit: how long until it gets there. */
  timeLeftMs?: number
}

export const isDisturbed = (
  { direction, threshold }: Pick<Deviation, 'direction' | 'threshold'>,
  value: number,
): boolean => (direction === 'up' ? value > threshold : value < threshold)

export interface Comparison {
  signal: Signal
  axis: Axis
  baseline: Baseline
  /** The readings under test, and those just before them. */
  readings: readonly Reading[]
  justBefore: readonly Reading[]
  intervalMs: number
  historyMs: number
}

// Between these numbers of standard deviations, a move goes from noise to certain.
const NOISE_SIGMAS = 2
const CERTAIN_SIGMAS = 6
// Neighbouring windows are not independent, so a long stretch counts as only a few.
const INDEPENDENT_WINDOWS = 3
const MIN_PERSISTENCE_MS = 20_000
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

/** The reading of a stretch that has the most to show. */
export function exampleIn(stretch: readonly Reading[]): Reading | undefined {
  return best(
    stretch.filter(({ sample, traceId }) => sample || traceId),
    (reading) => reading.value * weightOf(reading),
  )
}

/** The pod with the highest share over a stretch, among those whose requests are counted. */
function worstPod(stretch: readonly Reading[]): { value: number; count: number } | undefined {
  const pods = [
    ...groupBy(
      stretch.flatMap((reading) => reading.pods ?? []),
      ({ instance }) => instance,
    ).values(),
  ].map((own) => {
    const count = sumOf(own, (pod) => pod.count)
    return { value: sumOf(own, (pod) => pod.value * pod.count) / count, count }
  })
  return best(
    pods.filter(({ count }) => count >= MIN_REQUESTS),
    ({ value }) => value,
  )
}

export function deviationOf(comparison: Comparison, direction: Direction): Deviation | undefined {
  const { signal, axis, baseline, readings, justBefore, intervalMs } = comparison
  const spread = baseline.spread[direction]
  const offset = (value: number): number => (direction === 'up' ? 1 : -1) * (axis.position(value) - baseline.position)
  const variance = (weight: number): number => spread ** 2 + axis.noiseOfOne ** 2 / weight
  const runBeyond = (bar: number): Reading[] =>
    bestRun(readings, (reading) => Math.min(offset(reading.value) - bar, 2 * bar) / variance(weightOf(reading)))

  const rough = runBeyond(Math.max(axis.material, spread))
  if (rough.length === 0) return undefined
  // The change point is where the signal crosses a part of its new level, not where it first stirs.
  const bar = Math.max(axis.material, spread, offset(levelOf(signal, rough)) / 3)
  const stretch = runBeyond(bar)
  const [first, last] = [stretch[0], stretch.at(-1)]
  if (!first || !last) return undefined

  const shape = shapeOf(readings, direction, baseline.value, (value) => offset(value) > bar)
  const observed = isSteady(shape) && signal.scale !== 'share' ? last.value : levelOf(signal, stretch)
  const effect = offset(observed)
  const noise = Math.sqrt(
    spread ** 2 / Math.min(stretch.length, INDEPENDENT_WINDOWS) +
      axis.noiseOfOne ** 2 / totalWeight(stretch) +
      baseline.doubt ** 2,
  )
  // Failures that are few among all the pods may be plain in one.
  const pod =
    signal.scale === 'share' && direction === 'up' && signal.modality !== 'log' ? worstPod(stretch) : undefined
  const podEffect = pod ? offset(pod.value) / 2 : 0
  const sigmas = Math.max(effect / noise, pod ? podEffect / Math.sqrt(variance(pod.count)) : 0)
  const significance = ramp(sigmas, NOISE_SIGMAS, CERTAIN_SIGMAS)
  if (effect < axis.material || significance === 0) return undefined

  const persistence = 1 - Math.exp(-(stretch.length * intervalMs) / Math.max(intervalMs, MIN_PERSISTENCE_MS))
  const latest = justBefore.slice(-Math.ceil(justBefore.length / 3))
  const earlier = latest.length > 0 ? Math.min(...[justBefore, latest].map((some) => offset(levelOf(signal, some)))) : 0
  const novelty = 1 - ramp(earlier / effect, 0.3, 0.8)
  const threshold = axis.valueAt(baseline.position + (direction === 'up' ? bar : -bar))
  const size = 1 - axis.serious / (Math.max(effect, podEffect) + axis.serious)
  return {
    signal,
    direction,
    baseline: baseline.value,
    observed,
    effect,
    sigmas,
    // Trouble throttles traffic, so the requests that would have come count too.
    harm: Math.abs(observed - baseline.value) * Math.max(totalWeight(stretch), baseline.weight * stretch.length),
    strength: size * significance * persistence * clamp(novelty, WEIGHTS.stale, 1),
    novelty,
    stretch,
    intervalMs,
    latest: readings.at(-1) ?? last,
    hasEnded: totalWeight(readings.slice(readings.indexOf(last) + 1)) >= MIN_REQUESTS,
    // A metric's point sums up the interval before it, and the change came somewhere in that.
    sinceMs: (first.atMs ?? first.startMs) - (signal.modality === 'metric' ? intervalMs / 2 : 0),
    shape,
    threshold,
    volume: totalWeight(stretch) / stretch.length / baseline.weight,
    usualCount: baseline.counted * stretch.length,
    historyMs: comparison.historyMs,
    sample: exampleIn(stretch)?.sample,
  }
}
