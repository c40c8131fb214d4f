import type { Reading, Signal } from '../../schemas/series.js'
import { hasRole } from '../signals/roles.js'
import { isProbe } from '../signals/traces.js'
import { baselineOf, levelOf } from './baseline.js'
import { type Deviation, deviationOf } from './deviation.js'
import type { Axis } from './scale.js'

/** From this share on, failing is nobody's normal. */
const MOSTLY = 0.5
/** Services fail for a moment as they start, before their dependencies are up. */
const START_UP_MS = 90_000

export const isFailureShare = (signal: Signal): boolean =>
  signal.scale === 'share' && hasRole(signal, 'errors', 'no-answer') && !signal.guessed && !isProbe(signal.name)

/** Requests that have mostly failed ever since they were first seen have no baseline, and are held against none failing. */
export function failingFromStart(
  signal: Signal,
  readings: readonly Reading[],
  axis: Axis,
  intervalMs: number,
): Deviation[] {
  const [first, last] = [readings[0], readings.at(-1)]
  if (!first || !last || last.endMs - first.startMs < START_UP_MS) return []
  const third = Math.ceil(readings.length / 3)
  if ([readings.slice(0, third), readings.slice(-third)].some((part) => levelOf(signal, part) < MOSTLY)) return []
  const baseline = baselineOf(
    signal,
    readings.map((reading) => ({ ...reading, value: 0 })),
    axis,
  )
  const found = deviationOf({ signal, axis, baseline, readings, justBefore: [], intervalMs, historyMs: 0 }, 'up')
  return found ? [{ ...found, note: 'ever since they were first seen' }] : []
}
