import type { Assessment } from '../../analysis/assess.js'
import { blameOf, combined, type Suspect } from '../../analysis/causes/suspect.js'
import { best } from '../../analysis/collections.js'
import { totalWeight } from '../../analysis/deviations/baseline.js'
import { isDisturbed, MIN_REQUESTS } from '../../analysis/deviations/deviation.js'
import { isChange } from '../../analysis/deviations/events.js'
import { linesIn } from '../../analysis/deviations/new-errors.js'
import type { Finding } from '../../analysis/findings/rule.js'
import type { History } from '../../analysis/history.js'
import { recurs } from '../../analysis/memory/recurrence.js'
import { hasRole } from '../../analysis/signals/roles.js'
import { ramp } from '../../analysis/statistics.js'
import { SURE } from '../../schemas/diagnosis.js'
import { earlierEpisodes } from './flapping.js'

// A fault must show for this long, and in this many points of a metric, to wake anybody.
const MIN_PERSISTENCE_MS = 10_000
const MIN_POINTS = 2
/** The same for what harms no user. */
const HARMLESS_PERSISTENCE_MS = 40_000
const MIN_FAILURES = 3
const MOST_CLARITY = 1.25
/** A signal with less history is warming up, and raises an alarm only where the harm is plain. */
export const WARM_UP_MS = 4 * 60_000
/** A suspect's findings past these add next to nothing. */
const MAX_FINDINGS = 10

export interface Alarm {
  suspect: Suspect
  /** The start of the first disturbed window. */
  sinceMs: number
  /** The findings that raise it, the most urgent first. */
  findings: Finding[]
}

/** Whether it is going on: its latest reading deviates, and the next is not yet due. */
function isCurrent({ deviation: { stretch, latest, intervalMs } }: Finding, nowMs: number): boolean {
  const last = stretch.at(-1)
  return last?.endMs === latest.endMs && latest.endMs + intervalMs > nowMs
}

function persists({ deviation }: Finding, isHarmful: boolean): boolean {
  const { signal, stretch, intervalMs, latest, isNew } = deviation
  if (latest.fault) return latest.fault.confidence >= SURE
  if (hasRole(signal, 'oom') || (signal.role === 'restarts' && deviation.observed >= MIN_POINTS)) return true
  if (isNew) return linesIn(stretch) >= MIN_REQUESTS
  const isPlain = isHarmful || hasRole(signal, 'errors', 'no-answer') || signal.step !== undefined
  if (stretch.length * intervalMs < (isPlain ? MIN_PERSISTENCE_MS : HARMLESS_PERSISTENCE_MS)) return false
  if (signal.modality === 'trace' || signal.modality === 'log') {
    const isEnough = signal.scale !== 'share' || deviation.direction === 'down' || linesIn(stretch) >= MIN_FAILURES
    return isEnough && totalWeight(stretch) >= MIN_REQUESTS && stretch.length >= (signal.tail ? MIN_POINTS + 1 : 1)
  }
  return stretch.length >= MIN_POINTS && stretch.slice(-MIN_POINTS).every(({ value }) => isDisturbed(deviation, value))
}

const isFailure = ({ spreads }: Finding): boolean => spreads === 'failure'

/** What has kept coming and going counts for half, and a job on a clock that harms nobody counts for nothing. */
function unfamiliarity(finding: Finding, live: readonly Finding[], history: History, isHarmful: boolean): number {
  const { signal } = finding.deviation
  const isExcusable =
    !isHarmful &&
    signal.modality === 'metric' &&
    finding.spreads !== 'failure' &&
    !hasRole(signal, 'up', 'restarts', 'oom')
  if (isExcusable && recurs({ signal, readings: [...history.stored(signal.key)] })) return 0
  if (signal.modality === 'event') return 1
  // One failure shows as several findings, and any of them may be the familiar one.
  const alike = isFailure(finding)
    ? live.filter((other) => isFailure(other) && other.trouble >= finding.trouble / 2)
    : [finding]
  return 1 - ramp(Math.max(...alike.map(({ deviation }) => earlierEpisodes(deviation, history))), 2, 6) / 2
}

/** A steady signal needs a smaller move than a restless one, whose noise has a longer tail than its spread suggests. */
const clarity = ({ deviation }: Finding): number => MOST_CLARITY - 0.5 + ramp(deviation.sigmas, 6, 16) / 2

/** The suspects whose trouble is new, has lasted, is still going on, and is nobody else's doing. Likeliest first. */
export function alarmsIn(
  { suspects, harm, topology }: Assessment,
  history: History,
  nowMs: number,
  threshold: number,
): Alarm[] {
  return suspects.flatMap((suspect) => {
    if (suspect.score < threshold / 2) return []
    const upstream = topology.upstreamOf(suspect.id)
    const felt = harm.filter(({ entity, severity }) => severity !== 'minor' && upstream.has(entity))
    const isHarmful = felt.length > 0
    const isPlain = felt.some(({ severity, deviation }) => severity === 'critical' || deviation.signal.unit !== 'ms')
    const live = suspect.findings
      .filter(({ deviation }) => !isChange(deviation.signal) && (isPlain || deviation.historyMs >= WARM_UP_MS))
      .filter((finding) => isCurrent(finding, nowMs) && persists(finding, isHarmful))
      .slice(0, MAX_FINDINGS)
    const urgencies = new Map(
      live.map((finding) => {
        const urgency = blameOf(finding) * finding.deviation.novelty * (isPlain && finding.deviation.signal.role === 'errors' ? MOST_CLARITY : clarity(finding))
        return [finding, Math.min(1, urgency * unfamiliarity(finding, live, history, isHarmful))]
      }),
    )
    const urgency = (finding: Finding): number => urgencies.get(finding) ?? 0
    const sinceMs = best(live, urgency)?.deviation.stretch[0]?.startMs
    if (sinceMs === undefined || combined(live, urgency) < threshold) return []
    return [{ suspect, sinceMs, findings: live.sort((a, b) => urgency(b) - urgency(a)) }]
  })
}
