import type { Role, Signal } from '../series/signal.js'
import { clamp } from '../statistics.js'

/** Measures one signal on an axis where equal steps are equally serious. */
export interface Ruler {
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
const FAILURE_SHARE: Ruler = { ...SHARE, material: 0.1, serious: 0.3 }
const OTHER_SHARE: Ruler = { ...SHARE, material: 0.4, serious: 0.6 }
const FAILURE_ROLES: Role[] = ['errors', 'error-log', 'warning-log', 'no-answer']

// Log odds, softened at both ends: going from 65% to full counts about as much as going from idle to half.
const UTILIZATION: Ruler = {
  position: (share) => Math.log((clamp(share, 0, 1) + 0.4) / (1.15 - clamp(share, 0, 1))),
  valueAt: (position) => 1.55 / (1 + Math.exp(-position)) - 0.4,
  noiseOfOne: 0,
  material: 0.3,
  serious: 1,
}

/** A floor is a level that is small for the kind of signal. Ratios well under it do not count. */
export function rulerFor(signal: Signal, floorOf: (signal: Signal) => number): Ruler {
  if (signal.scale === 'share') return FAILURE_ROLES.includes(signal.role) ? FAILURE_SHARE : OTHER_SHARE
  if (signal.scale === 'utilization') return UTILIZATION
  const floor = floorOf(signal)
  return {
    position: (amount) => Math.sign(amount) * Math.log1p(Math.abs(amount) / floor),
    valueAt: (position) => Math.sign(position) * Math.expm1(Math.abs(position)) * floor,
    noiseOfOne: 1,
    material: 0.3,
    serious: 1,
  }
}
