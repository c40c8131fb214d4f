import type { Signal } from '../series/signal.js'
import { clamp } from '../statistics.js'

/** Measures one signal on an axis where equal steps are equally serious. */
export interface Ruler {
  position(value: number): number
  /** The noise of a reading that rests on one request. It shrinks with the root of their number. */
  noiseOfOne: number
  /** A smaller move is not worth reporting, however steady the signal was. */
  material: number
  /** A move of this size has half the full strength. */
  serious: number
}

/** `floor` is a level that is small for this kind of signal. Ratios well under it do not count. */
export function rulerFor(signal: Signal, floor: number): Ruler {
  if (signal.scale === 'share') {
    const position = (share: number): number => 2 * Math.asin(Math.sqrt(clamp(share, 0, 1)))
    const isFailure = signal.role === 'errors' || signal.role === 'error-log'
    return { position, noiseOfOne: 1, material: isFailure ? 0.1 : 0.4, serious: isFailure ? 0.3 : 0.8 }
  }
  if (signal.scale === 'utilization') {
    // Log odds, softened at both ends: going from 65% to full counts as much as going from idle to half.
    const position = (share: number): number => Math.log((clamp(share, 0, 1) + 0.4) / (1.15 - clamp(share, 0, 1)))
    return { position, noiseOfOne: 0, material: 0.3, serious: 1 }
  }
  return {
    position: (amount) => Math.sign(amount) * Math.log1p(Math.abs(amount) / floor),
    noiseOfOne: 1,
    material: 0.3,
    serious: 1,
  }
}
