import type { Assessment } from '../../analysis/assess.js'
import { best } from '../../analysis/collections.js'
import { TRAITS } from '../../analysis/deviations/traits.js'
import { blameOf, combined, type Sign, type Suspect } from '../../analysis/ranking/suspect.js'
import type { Timeline } from '../../analysis/series/timeline.js'
import { ramp, totalWeight } from '../../analysis/statistics.js'
import type { WindowSummary } from '../../schemas/summary.js'
import { earlierEpisodes } from './flapping.js'

// A fault must show for this long, and in this many points of a metric or this many requests, to wake anybody.
const MIN_PERSISTENCE_MS = 10_000
const MIN_METRIC_WINDOWS = 2
const MIN_REQUESTS = 4

export interface Alarm {
  suspect: string
  /** The start of the first disturbed window. */
  sinceMs: number
}

const lastsUntil = ({ deviation }: Sign, timeMs: number): boolean => (deviation.stretch.at(-1)?.endMs ?? 0) >= timeMs

function persists({ deviation: { signal, stretch } }: Sign, { startMs, endMs }: WindowSummary): boolean {
  if (stretch.length * (endMs - startMs) < MIN_PERSISTENCE_MS) return false
  return signal.modality === 'metric' ? stretch.length >= MIN_METRIC_WINDOWS : totalWeight(stretch) >= MIN_REQUESTS
}

const isFailure = (sign: Sign): boolean => TRAITS[sign.deviation.signal.role].spreads === 'failure'

/** Some systems fail a little all the time. A failure of a kind that keeps coming and going has to be clearer. */
function familiarity(signs: readonly Sign[], timeline: Timeline): number {
  const failures = signs.filter(isFailure)
  const leading = failures.filter((sign) => sign.trouble >= Math.max(...failures.map(({ trouble }) => trouble)) / 2)
  return ramp(Math.max(0, ...leading.map((sign) => earlierEpisodes(sign.deviation, timeline))), 2, 6)
}

/** The suspects whose trouble is new, has lasted, is still going on, and is nobody else's doing. Likeliest first. */
export function alarmsIn(
  { suspects }: Assessment,
  timeline: Timeline,
  window: WindowSummary,
  threshold: number,
): Alarm[] {
  return suspects.flatMap(({ name, signs, score }) => {
    if (score < threshold) return []
    const live = signs.filter((sign) => lastsUntil(sign, window.endMs) && persists(sign, window))
    const discount = 1 - 0.5 * familiarity(live, timeline)
    const urgency = (sign: Sign): number => blameOf(sign) * sign.deviation.novelty * (isFailure(sign) ? discount : 1)
    const sinceMs = best(live, urgency)?.deviation.stretch[0]?.startMs
    return sinceMs !== undefined && combined(live, urgency) >= threshold ? [{ suspect: name, sinceMs }] : []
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
