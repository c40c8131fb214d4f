import type { Sketch } from '../../schemas/summary.js'

// Bins are 19% wide, so a quantile is within 9% of the truth.
const BINS_PER_DOUBLING = 4

export function emptySketch(): Sketch {
  return { totalUs: 0, firstBin: 0, counts: [] }
}

function addToBin(sketch: Sketch, bin: number, count: number): void {
  const { counts } = sketch
  if (counts.length === 0) sketch.firstBin = bin
  for (; bin < sketch.firstBin; sketch.firstBin--) counts.unshift(0)
  const index = bin - sketch.firstBin
  while (counts.length <= index) counts.push(0)
  counts[index] = (counts[index] ?? 0) + count
}

// Avro's long, as avsc reads it, ends here. Saturating keeps sums independent of their order.
const MAX_TOTAL_US = 2 ** 52 - 1

export function addDuration(sketch: Sketch, durationUs: number): void {
  sketch.totalUs = Math.min(MAX_TOTAL_US, sketch.totalUs + durationUs)
  addToBin(sketch, Math.round(Math.log2(Math.max(1, durationUs)) * BINS_PER_DOUBLING), 1)
}

export function mergeSketches(sketches: readonly Sketch[]): Sketch {
  const merged = emptySketch()
  for (const { totalUs, firstBin, counts } of sketches) {
    merged.totalUs = Math.min(MAX_TOTAL_US, merged.totalUs + totalUs)
    for (let index = 0; index < counts.length; index++) addToBin(merged, firstBin + index, counts[index] ?? 0)
  }
  return merged
}

export function countOf(sketch: Sketch): number {
  return sketch.counts.reduce((sum, count) => sum + count, 0)
}

/** NaN for an empty sketch. */
export function quantileUs(sketch: Sketch, quantile: number): number {
  let remaining = quantile * countOf(sketch)
  for (const [index, count] of sketch.counts.entries()) {
    if (count > 0 && remaining <= count) {
      return 2 ** ((sketch.firstBin + index - 0.5 + remaining / count) / BINS_PER_DOUBLING)
    }
    remaining -= count
  }
  return Number.NaN
}
