import type { Assessment } from '../../analysis/assess.js'
import { best } from '../../analysis/collections.js'
import { type Deviation, MIN_REQUESTS } from '../../analysis/deviations/deviation.js'
import { spreadOf } from '../../analysis/deviations/traits.js'
import { blameOf, combined, type Sign, type Suspect } from '../../analysis/ranking/suspect.js'
import type { Timeline } from '../../analysis/series/timeline.js'
import { ramp, totalWeight } from '../../analysis/statistics.js'
import type { WindowSummary } from '../../schemas/summary.js'
import { earlierEpisodes } from './flapping.js'

// A fault must show for this long, and in this many points of a metric, to wake anybody.
const MIN_PERSISTENCE_MS = 10_000
const MIN_WINDOWS = 2
/** A suspect's signs past these add next to nothing. */
const MAX_SIGNS = 10
const MAIN_SIGN = 2 / 3
const OUTAGE_SHARE = 0.2

export interface Alarm {
  suspect: string
  /** The start of the first disturbed window. */
  sinceMs: number
  /** Its most urgent sign. */
  lead: Deviation
}

/** Whether it is going on: its latest reading deviates, and the next is not yet due. */
function isCurrent({ deviation: { stretch, latest, intervalMs } }: Sign, { endMs }: WindowSummary): boolean {
  return stretch.at(-1) === latest && latest.endMs + intervalMs > endMs
}

function persists({ deviation: { signal, stretch, intervalMs, isDisturbed } }: Sign): boolean {
  if (stretch.length * intervalMs < MIN_PERSISTENCE_MS) return false
  if (signal.modality === 'trace' || signal.modality === 'log') return totalWeight(stretch) >= MIN_REQUESTS
  return stretch.length >= MIN_WINDOWS && stretch.slice(-MIN_WINDOWS).every(({ value }) => isDisturbed(value))
}

const isFailure = (sign: Sign): boolean => spreadOf(sign.deviation.signal.role) === 'failure'

/** Some systems stumble all the time. What has kept coming and going counts for half. */
function unfamiliarity(sign: Sign, live: readonly Sign[], timeline: Timeline): number {
  // One failure shows as several signs, and any of them may be the familiar one.
  const alike = isFailure(sign) ? live.filter((other) => isFailure(other) && other.trouble >= sign.trouble / 2) : [sign]
  return 1 - ramp(Math.max(...alike.map(({ deviation }) => earlierEpisodes(deviation, timeline))), 2, 6) / 2
}

/** A steady signal needs a smaller move than a restless one, whose noise has a longer tail than its spread suggests. */
const clarity = ({ deviation }: Sign): number => 0.75 + ramp(deviation.sigmas, 6, 16) / 2

/** The suspects whose trouble is new, has lasted, is still going on, and is nobody else's doing. Likeliest first. */
export function alarmsIn(
  { suspects }: Assessment,
  timeline: Timeline,
  window: WindowSummary,
  threshold: number,
): Alarm[] {
  return suspects.flatMap(({ name, signs, score }) => {
    if (score < threshold / 2) return []
    const live = signs.filter((sign) => isCurrent(sign, window) && persists(sign)).slice(0, MAX_SIGNS)
    const urgencies = new Map(
      live.map((sign) => [
        sign,
        Math.min(1, blameOf(sign) * sign.deviation.novelty * clarity(sign) * unfamiliarity(sign, live, timeline)),
      ]),
    )
    const urgency = (sign: Sign): number => urgencies.get(sign) ?? 0
    const lead = best(live, urgency)?.deviation
    const sinceMs = lead?.stretch[0]?.startMs
    return lead && sinceMs !== undefined && combined(live, urgency) >= threshold
      ? [{ suspect: name, sinceMs, lead }]
      : []
  })
}

/** Whether one of a suspect's main signs shows in this window. Lesser ones, such as memory not yet given back, linger. */
export function isStillTroubled({ signs }: Suspect, window: WindowSummary): boolean {
  const worst = Math.max(...signs.map((sign) => sign.trouble))
  return signs.some(
    ({ trouble, deviation: { latest, intervalMs, isDisturbed } }) =>
      trouble >= MAIN_SIGN * worst && latest.endMs + intervalMs > window.endMs && isDisturbed(latest.value),
  )
}

/** An outage never becomes the new normal, however long it lasts. */
export function isFailingOutright(
  suspects: readonly string[],
  { series }: Timeline,
  { endMs }: WindowSummary,
): boolean {
  return [...series.values()].some(({ signal: { role, scale, owner }, readings }) => {
    const isCurrent = readings.times.at(-1)?.endMs === endMs
    const isFailureRate = scale === 'share' && (role === 'errors' || role === 'no-answer')
    return isFailureRate && suspects.includes(owner) && isCurrent && (readings.values.at(-1) ?? 0) >= OUTAGE_SHARE
  })
}
