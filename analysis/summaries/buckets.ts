import type { Buckets } from '../../schemas/telemetry.js'

const MAX_BUCKETS = 512
/** Four buckets to a doubling, as in a sketch. */
const FINEST_SCALE = 2

/** Joins each run of empty buckets into one. Undefined if the buckets are not valid, or say nothing of the values. */
export function compactBuckets({ bounds, counts }: Buckets): Buckets | undefined {
  const isValid =
    bounds.length > 0 &&
    counts.length === bounds.length + 1 &&
    counts.every((count) => count >= 0 && count <= Number.MAX_SAFE_INTEGER) &&
    bounds.every((bound, at) => Number.isFinite(bound) && bound > (bounds[at - 1] ?? Number.NEGATIVE_INFINITY))
  if (!isValid) return undefined
  const compact = withoutEmptyRuns({ bounds, counts })
  return compact.bounds.length <= MAX_BUCKETS ? compact : undefined
}

function withoutEmptyRuns({ bounds, counts }: Buckets): Buckets {
  const isKept = (_: number, at: number): boolean => at === bounds.length || counts[at] !== 0 || counts[at + 1] !== 0
  return { bounds: bounds.filter(isKept), counts: counts.filter(isKept) }
}

/** The zero and positive buckets of OpenTelemetry's exponential histogram. */
export interface Exponential {
  scale: number
  zeroCount: number
  offset: number
  counts: number[]
}

export function exponentialBuckets({ scale, zeroCount, offset, counts }: Exponential): Buckets | undefined {
  const shift = Math.max(0, scale - FINEST_SCALE)
  const lowerBound = (index: number): number => 2 ** (index / 2 ** (scale - shift))
  const first = offset >> shift
  const merged: number[] = []
  for (const [at, count] of counts.entries()) {
    const place = ((offset + at) >> shift) - first
    merged[place] = (merged[place] ?? 0) + count
  }
  const bounds = [0, lowerBound(first), ...merged.map((_, at) => lowerBound(first + at + 1))]
  return compactBuckets({ bounds, counts: [zeroCount, 0, ...merged, 0] })
}

/** From Prometheus's counts of the values up to each `le`. */
export function bucketsFromTotals(totals: readonly { le: number; total: number }[]): Buckets | undefined {
  const sorted = totals.toSorted((a, b) => a.le - b.le)
  const bounds = sorted.map(({ le }) => le).filter(Number.isFinite)
  const counts = sorted.map(({ total }, at) => Math.max(0, total - (sorted[at - 1]?.total ?? 0)))
  return compactBuckets({ bounds, counts: counts.length > bounds.length ? counts : [...counts, 0] })
}

/** Adds `sign` times each of the counts to the bucket that holds its upper bound. */
function pour({ bounds, counts }: Buckets, into: Buckets, sign: number): void {
  let place = 0
  for (let at = 0; at < counts.length; at++) {
    const bound = bounds[at] ?? Number.POSITIVE_INFINITY
    while (place < into.bounds.length && (into.bounds[place] ?? 0) < bound) place++
    into.counts[place] = Math.max(0, (into.counts[place] ?? 0) + sign * (counts[at] ?? 0))
  }
}

export function addBuckets(a: Buckets | undefined, b: Buckets | undefined): Buckets | undefined {
  if (!a?.bounds.length || !b?.bounds.length) return a?.bounds.length ? a : (b ?? a)
  const bounds = [...new Set([...a.bounds, ...b.bounds])].sort((x, y) => x - y)
  const sum = { bounds, counts: new Array<number>(bounds.length + 1).fill(0) }
  pour(a, sum, 1)
  pour(b, sum, 1)
  return sum
}

/** What a cumulative histogram's buckets gained. The later ones may be coarser, as an exponential histogram's become. */
export function subtractBuckets(later: Buckets, earlier: Buckets): Buckets {
  const gained = { bounds: later.bounds, counts: later.counts.slice() }
  pour(earlier, gained, -1)
  return withoutEmptyRuns(gained)
}

/** An estimate of the values' sum, with each in the middle of its bucket. */
export function sumOfBuckets({ bounds, counts }: Buckets): number {
  const middle = (at: number): number => ((bounds[at - 1] ?? 0) + (bounds[at] ?? bounds[at - 1] ?? 0)) / 2
  return counts.reduce((sum, count, at) => sum + count * middle(at), 0)
}
