import type { Assessment } from '../../analysis/assess.js'
import { blameOf, combined, type Sign, type Suspect } from '../../analysis/ranking/suspect.js'
import type { WindowSummary } from '../../schemas/summary.js'

/** A fault must show for this long, and in two windows, before it wakes anybody. */
const MIN_PERSISTENCE_MS = 10_000
const MIN_PERSISTENCE_WINDOWS = 2

export interface Alarm {
  suspect: string
  /** The start of the first disturbed window. */
  sinceMs: number
}

const lastsUntil = ({ deviation }: Sign, timeMs: number): boolean => (deviation.stretch.at(-1)?.endMs ?? 0) >= timeMs

function persists({ deviation: { stretch } }: Sign, { startMs, endMs }: WindowSummary): boolean {
  return stretch.length >= Math.max(MIN_PERSISTENCE_WINDOWS, MIN_PERSISTENCE_MS / (endMs - startMs))
}

/** The suspects whose trouble is new, has lasted, is still going on, and is nobody else's doing. Likeliest first. */
export function alarmsIn({ suspects }: Assessment, window: WindowSummary, threshold: number): Alarm[] {
  return suspects.flatMap(({ name, signs }) => {
    const live = signs.filter((sign) => lastsUntil(sign, window.endMs) && persists(sign, window))
    const sinceMs = live[0]?.deviation.stretch[0]?.startMs
    const score = combined(live, (sign) => blameOf(sign) * sign.deviation.novelty)
    return sinceMs !== undefined && score >= threshold ? [{ suspect: name, sinceMs }] : []
  })
}

/** Whether a suspect's trouble shows in this window. It takes less to stay in an incident than to open one. */
export function isStillTroubled({ signs }: Suspect, window: WindowSummary, threshold: number): boolean {
  const showing = signs.filter(
    ({ deviation: { latest, isDisturbed } }) => latest.endMs >= window.endMs && isDisturbed(latest.value),
  )
  const trouble = (sign: Sign): number => sign.trouble
  return combined(showing, trouble) >= Math.max(threshold, combined(signs, trouble)) / 2
}
