import type { Sketch } from '../../schemas/summary.js'

// Bins are 19% wide, so a quantile is within 9% of the truth.
const BINS_PER_DOUBLING = 4

export function emptySketch(): Sketch {
  return { totalUs: 0, firstBin: 0, counts: [] }
}

function addToBin(sketch: Sketch, bin: number): void {
  const { counts } = sketch
  if (counts.length === 0) {
    // Most sketches of a large system hold one duration, and a list that grows takes room for seventeen.
    sketch.firstBin = bin
    sketch.counts = [1]
    return
  }
  for (; bin < sketch.firstBin; sketch.firstBin--) counts.unshift(0)
  const index = bin - sketch.firstBin
  while (counts.length <= index) counts.push(0)
  counts[index] = (counts[index] ?? 0) + 1
}

// Avro's long, as avsc reads it, ends here. Saturating keeps sums independent of their order.
const MAX_TOTAL_US = 2 ** 52 - 1

export function addDuration(sketch: Sketch, durationUs: number): void {
  sketch.totalUs = Math.min(MAX_TOTAL_US, sketch.totalUs + durationUs)
  addToBin(sketch, Math.round(Math.log2(Math.max(1, durationUs)) * BINS_PER_DOUBLING))
}

export function mergeSketches(sketches: readonly Sketch[]): Sketch {
  let firstBin = Number.POSITIVE_INFINITY
  let endBin = 0
  let totalUs = 0
  for (const sketch of sketches) {
    totalUs = Math.min(MAX_TOTAL_US, totalUs + sketch.totalUs)
    if (sketch.counts.length === 0) continue
    firstBin = Math.min(firstBin, sketch.firstBin)
    endBin = Math.max(endBin, sketch.firstBin + sketch.counts.length)
  }
  if (firstBin > endBin) return { totalUs, firstBin: 0, counts: [] }
  const counts: number[] = new Array(endBin - firstBin)
  for (let index = 0; index < counts.length; index++) counts[index] = 0
  for (const sketch of sketches) {
    const shift = sketch.firstBin - firstBin
    for (let index = 0; index < sketch.counts.length; index++)
      counts[shift + index] = (counts[shift + index] ?? 0) + (sketch.counts[index] ?? 0)
  }
  return { totalUs, firstBin, counts }
}

export function countOf(sketch: Sketch): number {
  const { counts } = sketch
  let sum = 0
  for (let at = 0; at < counts.length; at++) sum += counts[at] as number
  return sum
}

/** NaN for an empty sketch. */
export function quantileUs(sketch: Sketch, quantile: number): number {
  let remaining = quantile * countOf(sketch)
  for (let index = 0; index < sketch.counts.length; index++) {
    const count = sketch.counts[index] ?? 0
    if (count > 0 && remaining <= count) {
      return 2 ** ((sketch.firstBin + index - 0.5 + remaining / count) / BINS_PER_DOUBLING)
    }
    remaining -= count
  }
  return Number.NaN
}
