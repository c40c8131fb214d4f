import type { Signal } from '../../schemas/series.js'
import { entry } from '../collections.js'
import { hasRole } from '../signals/roles.js'
import { clamp, quantile } from '../statistics.js'
import { keyOf } from '../summaries/merge.js'

/** Places a signal's values on an axis where equal steps are equally serious. */
export interface Axis {
  position(value: number): number
  valueAt(position: number): number
  /** The noise of a reading that rests on one request. It shrinks with the root of their number. */
  noiseOfOne: number
  /** A smaller move is not worth reporting, however steady the signal was. */
  material: number
  /** A move of this size has half the full strength. */
  serious: number
}

const SHARE = {
  position: (share: number): number => 2 * Math.asin(Math.sqrt(clamp(share, 0, 1))),
  valueAt: (position: number): number => Math.sin(clamp(position, 0, Math.PI) / 2) ** 2,
  noiseOfOne: 1,
}
// One request in fifty failing is serious, whereas one in fifty taking another path is nothing.
const FAILURE_SHARE: Axis = { ...SHARE, material: 0.1, serious: 0.3 }
const OTHER_SHARE: Axis = { ...SHARE, material: 0.4, serious: 0.6 }

// Log odds, softened at both ends: going from 65% to full counts about as much as going from idle to half.
const UTILIZATION: Axis = {
  position: (share) => Math.log((clamp(share, 0, 1) + 0.4) / (1.15 - clamp(share, 0, 1))),
  valueAt: (position) => 1.55 / (1 + Math.exp(-position)) - 0.4,
  noiseOfOne: 0,
  material: 0.3,
  serious: 1,
}

// Nobody is woken for a few milliseconds, and the slowest requests vary by more.
const FLOOR_MS = 10
const TAIL_FLOOR_MS = 100

/** A floor is a level that is small for the signal. Ratios well under it do not count. */
function logarithmic(floor: number): Axis {
  return {
    position: (amount) => Math.sign(amount) * Math.log1p(Math.abs(amount) / floor),
    valueAt: (position) => Math.sign(position) * Math.expm1(Math.abs(position)) * floor,
    noiseOfOne: 1,
    material: 0.3,
    serious: 1,
  }
}

function knownFloor({ floor, unit, tail, role, guessed }: Signal): number | undefined {
  if (unit === 'ms' && !(guessed && !tail)) return floor ?? (tail ? TAIL_FLOOR_MS : FLOOR_MS)
  return floor ?? (role === 'cpu-throttling' ? 0.1 : undefined)
}

export const needsPeers = (signal: Signal): boolean => signal.scale === 'amount' && knownFloor(signal) === undefined

/**
 * Gives each signal its axis. Where a metric's floor is not known, its usual levels across all the services set it:
 * an idle service that triples its CPU is still idle beside the others.
 */
export function axesOf(usualLevels: Iterable<readonly [Signal, number]>): (signal: Signal) => Axis {
  const peersKey = ({ role, modality, name }: Signal): string =>
    keyOf(role, modality === 'metric' ? (name.split('{', 1)[0] ?? '') : '')
  const levels = new Map<string, number[]>()
  for (const [signal, level] of usualLevels) {
    if (level && needsPeers(signal)) entry(levels, peersKey(signal), () => []).push(Math.abs(level))
  }
  const axes = new Map<string | number, Axis>()
  return (signal) => {
    if (signal.scale === 'utilization') return UTILIZATION
    if (signal.scale === 'share')
      return hasRole(signal, 'errors', 'error-log', 'warning-log', 'no-answer') ? FAILURE_SHARE : OTHER_SHARE
    const floor = knownFloor(signal)
    if (floor !== undefined) return entry(axes, floor, () => logarithmic(floor))
    // Latencies differ by orders of magnitude from service to service, and the quick ones matter too.
    const share = signal.role === 'latency' ? 0.25 : 0.75
    return entry(axes, peersKey(signal), () =>
      logarithmic(quantile(levels.get(peersKey(signal)) ?? [], share) / 2 || 0.01),
    )
  }
}
