import type { Reading } from '../../schemas/series.js'

export type Direction = 'up' | 'down'

/** The share of steps that must go one way for a move to be steady rather than a shift. */
const STEADY_SHARE = 0.8

/** Names how a signal moved over the range: one of eleven shapes. */
export function shapeOf(
  readings: readonly Reading[],
  direction: Direction,
  baseline: number,
  isDisturbed: (value: number) => boolean,
): string {
  const sign = direction === 'up' ? 1 : -1
  const disturbed = readings.map(({ value }) => isDisturbed(value))
  const runs = disturbed.filter((is, index) => is && !disturbed[index - 1]).length
  const excursions = readings.map(({ value }) => sign * (value - baseline))
  const peak = Math.max(...excursions)
  const [spike, trend] = direction === 'up' ? ['spike', 'rise'] : ['dip', 'fall']
  const count = disturbed.filter(Boolean).length

  if (runs > 1 && count < 0.75 * (disturbed.lastIndexOf(true) - disturbed.indexOf(true) + 1)) {
    return excursions.filter((excursion) => excursion < -peak / 2).length > 1 ? 'fluctuation' : `multiple ${spike}s`
  }
  if (!disturbed.at(-1)) return count === 1 ? `single ${spike}` : `transient shift ${direction}`
  const climb = excursions.slice(Math.max(0, disturbed.indexOf(true) - 1))
  const steps = climb.slice(1).map((excursion, index) => excursion - (climb[index] ?? 0))
  const climbs =
    steps.length >= 4 &&
    Math.max(...steps) < peak / 2 &&
    steps.filter((step) => step > 0).length >= STEADY_SHARE * steps.length
  return climbs ? `steady ${trend}` : `level shift ${direction}`
}

export const isSteady = (shape: string): boolean => shape === 'steady rise' || shape === 'steady fall'
