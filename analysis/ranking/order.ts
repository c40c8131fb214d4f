import type { Deviation } from '../deviations/deviation.js'

const MIN_SLACK_MS = 60_000

/** Onsets are known only to a window or two. */
function slackMs({ latest }: Deviation): number {
  return Math.max(MIN_SLACK_MS, 2 * (latest.endMs - latest.startMs))
}

/** Nothing is caused by what comes later. */
export const precedes = (cause: Deviation, effect: Deviation): boolean =>
  cause.sinceMs <= effect.sinceMs + slackMs(effect)

export const beganTogether = (a: Deviation, b: Deviation): boolean => precedes(a, b) && precedes(b, a)
