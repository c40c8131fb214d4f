// Simulated time, which is counted in minutes from midnight on a Friday.

export const MINUTE = 60_000
export const minute = (at: number) => Date.UTC(2024, 2, 1) + Math.round(at * MINUTE)
export const minutesAt = (timeMs: number) => (timeMs - minute(0)) / MINUTE

export const HOUR = 60
export const DAY = 24 * HOUR
/** When things change, unless a situation says otherwise. */
export const ONSET = 10

/** A value over time. Undefined: there is no sample. */
export type Curve = (at: number) => number | undefined
export type Period = (at: number) => boolean

export const lasting =
  (minutes: number, from = ONSET): Period =>
  (at) =>
    at >= from && at < from + minutes

export const since = (from = ONSET): Period => lasting(Infinity, from)

export const repeating =
  (minutes: number, every: number, from = ONSET): Period =>
  (at) =>
    at >= from && (at - from) % every < minutes

export const step =
  (usual: number | undefined, changed: number | undefined, when = since()): Curve =>
  (at) =>
    when(at) ? changed : usual

/** Goes straight from one level to another, and stays there. */
export const ramp =
  (first: number, last: number, minutes: number, from = ONSET) =>
  (at: number) =>
    first + (last - first) * Math.min(1, Math.max(0, (at - from) / minutes))

/** Lowest at midnight and highest at noon. */
export const daily = (low: number, high: number) => (at: number) =>
  low + ((high - low) * (1 - Math.cos((2 * Math.PI * at) / DAY))) / 2
