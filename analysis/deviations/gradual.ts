// A gradual change never stands out from the readings just before it, so the sentinel tests it from its start.
import type { Reading, Signal } from '../../schemas/series.js'
import { levelOf } from './baseline.js'
import type { Axis } from './scale.js'

const PARTS = 4
const LEAST_PART_READINGS = 3

/** Where a signal has moved one way at every step, the start of that climb. */
function startOfClimb(readings: readonly Reading[], earliest: number): number {
  const stepAt = (at: number): number => Math.sign((readings[at]?.value ?? 0) - (readings[at - 1]?.value ?? 0))
  const way = stepAt(readings.length - 1)
  let start = readings.length - 1
  while (way !== 0 && start > earliest && stepAt(start - 1) === way) start--
  return start
}

/** Where a noisy signal has crept up to a serious level, each part of the way higher than the last, the start of that. */
function startOfCreep(signal: Signal, readings: readonly Reading[], axis: Axis, earliest: number): number {
  for (let size = LEAST_PART_READINGS; readings.length - PARTS * size >= earliest; size *= 2) {
    const start = readings.length - PARTS * size
    const levels = Array.from({ length: PARTS + 1 }, (_, part) =>
      levelOf(signal, readings.slice(start + (part - 1) * size, start + part * size)),
    )
    const [first = 0, last = 0] = [levels[0], levels.at(-1)]
    const isEven = levels.slice(1).every((level, part) => level - (levels[part] ?? 0) > (last - first) / PARTS / 3)
    if (isEven && axis.position(last) - axis.position(first) >= axis.serious) return start
  }
  return readings.length
}

/** The index of the first reading to test, `split` at the latest. Half the readings from `oldest` on stay the baseline. */
export function startUnderTest(
  signal: Signal,
  readings: readonly Reading[],
  axis: Axis,
  split: number,
  oldest: number,
): number {
  const earliest = (oldest + readings.length) / 2
  return Math.min(
    split,
    signal.modality === 'metric' ? startOfClimb(readings, earliest) : split,
    signal.unit === 'ms' ? startOfCreep(signal, readings, axis, earliest) : split,
  )
}
