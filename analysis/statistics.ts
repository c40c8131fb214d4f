/** NaN when there are no values. */
export const quantile = (values: ArrayLike<number>, share: number): number =>
  quantileOfSorted(new Float64Array(values).sort(), share)

export function quantileOfSorted(sorted: Float64Array, share: number): number {
  const position = (sorted.length - 1) * share
  const below = sorted[Math.floor(position)] ?? Number.NaN
  const above = sorted[Math.ceil(position)] ?? below
  return below + (above - below) * (position % 1)
}

export const median = (values: ArrayLike<number>): number => quantile(values, 0.5)

export const clamp = (value: number, low: number, high: number): number => Math.min(high, Math.max(low, value))

/** 0 at or below `low`, 1 at or above `high`, and a straight line between. */
export const ramp = (value: number, low: number, high: number): number => clamp((value - low) / (high - low), 0, 1)

/** The chance that at least one of several independent signs is real. */
export function anyOf(chances: Iterable<number>): number {
  let none = 1
  for (const chance of chances) none *= 1 - chance
  return 1 - none
}
