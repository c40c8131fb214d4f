import type { Deviation } from '../deviations/deviation.js'
import type { Finding } from '../findings/rule.js'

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

/** Whether one was over before the other began. */
export const endedBefore = (one: Deviation, other: Deviation): boolean =>
  one.hasEnded && (one.stretch.at(-1)?.endMs ?? 0) + one.intervalMs < other.sinceMs

export const overlap = (a: Deviation, b: Deviation): boolean => !endedBefore(a, b) && !endedBefore(b, a)

/** Splits findings where all the earlier ones were over before the next began. */
export function episodesOf(findings: readonly Finding[]): Finding[][] {
  const episodes: Finding[][] = []
  for (const finding of findings.toSorted((a, b) => a.deviation.sinceMs - b.deviation.sinceMs)) {
    const last = episodes.at(-1)
    if (last?.some(({ deviation }) => overlap(deviation, finding.deviation))) last.push(finding)
    else episodes.push([finding])
  }
  return episodes
}
