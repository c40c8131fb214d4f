import type { Deviation } from '../deviations/deviation.js'

const MIN_SLACK_MS = 60_000

/** Nothing is caused by what comes later. Onsets are known only to a reading or two. */
export function precedes(cause: Deviation, effect: Deviation): boolean {
  return cause.sinceMs <= effect.sinceMs + Math.max(MIN_SLACK_MS, 2 * cause.intervalMs, 2 * effect.intervalMs)
}

export const beganTogether = (a: Deviation, b: Deviation): boolean => precedes(a, b) && precedes(b, a)

/** The share of the effect's time for which the cause lasted. What has ended does not explain what goes on. */
export function outlasts(cause: Deviation, effect: Deviation): number {
  if (!cause.hasEnded) return 1
  const endMs = cause.stretch.at(-1)?.endMs ?? 0
  return effect.stretch.filter(({ startMs }) => startMs < endMs).length / effect.stretch.length
}
