const WARM_UP_MS = 4 * 60_000
const WARM_UP_READINGS = 4

/** A signal with less history is warming up, and raises an alarm only where the harm is plain. */
export const warmUpMs = (intervalMs: number): number => Math.max(WARM_UP_MS, WARM_UP_READINGS * intervalMs)
