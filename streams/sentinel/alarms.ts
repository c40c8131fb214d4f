import type { Assessment } from '../../analysis/assess.js'
import type { Harm } from '../../analysis/causes/harm.js'
import { blameOf, combined, type Suspect } from '../../analysis/causes/suspect.js'
import { groupBy } from '../../analysis/collections.js'
import { totalWeight } from '../../analysis/deviations/baseline.js'
import { type Deviation, isDisturbed, MIN_REQUESTS } from '../../analysis/deviations/deviation.js'
import { isChange } from '../../analysis/deviations/events.js'
import { linesIn } from '../../analysis/deviations/new-errors.js'
import type { Finding } from '../../analysis/findings/rule.js'
import type { History } from '../../analysis/history.js'
import { recurs } from '../../analysis/memory/recurrence.js'
import { isExcusable } from '../../analysis/memory/usual-range.js'
import { hasRole } from '../../analysis/signals/roles.js'
import { ramp } from '../../analysis/statistics.js'
import { WEIGHTS } from '../../analysis/weights.js'
import { SURE } from '../../schemas/diagnosis.js'
import type { Signal } from '../../schemas/series.js'
import { earlierEpisodes } from './flapping.js'
import { spanMs } from './spans.js'

// A fault must show for this long, and in this many points of a metric, to wake anybody.
const MIN_PERSISTENCE_MS = 10_000
const MIN_POINTS = 2
/** The same for what harms no user. */
const HARMLESS_PERSISTENCE_MS = 40_000
const MIN_FAILURES = 3
/** Requests that take another path may only have other input, so it takes more of them. */
const MIN_REROUTED = 16
const MOST_CLARITY = 1.25
const SETTLE_MS = 30 * 60_000
const SETTLE_READINGS = 3
/** A suspect's findings past these add next to nothing. */
const MAX_FINDINGS = 10

export interface Alarm {
  suspect: Suspect
  /** The start of the first disturbed window. */
  sinceMs: number
  /** The findings that raise it, the most urgent first. */
  findings: Finding[]
  /** For what only the long memory shows, and so comes and goes: how long it must stay away to be over. */
  settleMs?: number
  /** Set if users' requests are critically slow. That never becomes the new normal. */
  isCrippling: boolean
}

/** Whether it is going on: its latest reading deviates, and the next is not yet due. */
function isCurrent({ deviation: { stretch, latest, intervalMs } }: Finding, nowMs: number): boolean {
  const last = stretch.at(-1)
  return last?.endMs === latest.endMs && latest.endMs + intervalMs > nowMs
}

/** The slowest requests are noisy, and a clock that steps makes spans go missing for one window. */
const leastWindows = ({ tail, role }: Signal): number =>
  tail ? MIN_POINTS + 1 : role === 'missing-telemetry' ? MIN_POINTS : 1

function persists({ deviation }: Finding, isHarmful: boolean): boolean {
  const { signal, stretch, intervalMs, latest, isNew, observed, baseline } = deviation
  if (latest.fault) return latest.fault.confidence >= SURE
  if (hasRole(signal, 'oom') || (signal.role === 'restarts' && observed >= MIN_POINTS)) return true
  if (isNew) return linesIn(stretch) >= MIN_REQUESTS
  if (signal.step && Math.abs(observed - baseline) * totalWeight(stretch) < MIN_REROUTED) return false
  const isPlain = isHarmful || hasRole(signal, 'errors', 'no-answer') || signal.step !== undefined
  if (stretch.length * intervalMs < (isPlain ? MIN_PERSISTENCE_MS : HARMLESS_PERSISTENCE_MS)) return false
  if (signal.modality === 'trace' || signal.modality === 'log') {
    const isEnough = signal.scale !== 'share' || deviation.direction === 'down' || linesIn(stretch) >= MIN_FAILURES
    return isEnough && totalWeight(stretch) >= MIN_REQUESTS && stretch.length >= leastWindows(signal)
  }
  return stretch.length >= MIN_POINTS && stretch.slice(-MIN_POINTS).every(({ value }) => isDisturbed(deviation, value))
}

const isFailure = ({ spreads }: Finding): boolean => spreads === 'failure'

/** What has kept coming and going counts for half or less, and a job on a clock that harms nobody counts for nothing. */
function unfamiliarity(finding: Finding, live: readonly Finding[], history: History, isHarmful: boolean): number {
  const { signal } = finding.deviation
  const isHarmless =
    !isHarmful &&
    signal.modality === 'metric' &&
    finding.spreads !== 'failure' &&
    !hasRole(signal, 'up', 'restarts', 'oom')
  if (isHarmless && recurs({ signal, readings: [...history.stored(signal.key)] })) return 0
  if (signal.modality === 'event') return 1
  // One failure shows as several findings, and any of them may be the familiar one.
  const alike = isFailure(finding)
    ? live.filter((other) => isFailure(other) && other.trouble >= finding.trouble / 2)
    : [finding]
  const episodes = Math.max(...alike.map(({ deviation }) => earlierEpisodes(deviation, history)))
  return 1 - ramp(episodes, 2, 6) / 2 - ramp(episodes, 6, 10) / 6
}

/** A steady signal needs a smaller move than a restless one, whose noise has a longer tail than its spread suggests. */
const clarity = ({ deviation }: Finding): number => MOST_CLARITY - 0.5 + ramp(deviation.sigmas, 6, 16) / 2

/** Whether users plainly suffer, so that no history is needed to say that something is wrong. */
function isPlainHarm({ severity, deviation: { signal, memory } }: Harm): boolean {
  if (memory === 'unusual') return true
  if (memory && isExcusable(signal)) return severity === 'critical' && !signal.guessed
  return severity === 'critical' || signal.unit !== 'ms'
}

/** A signal with a long history is judged by that, and one with a short history not yet at all. */
function isJudgedByBaseline({ signal, memory, historyMs, intervalMs }: Deviation): boolean {
  if (memory) return memory === 'unusual' || (!isExcusable(signal) && signal.scale !== 'share')
  return historyMs >= spanMs('warmUp', { startMs: 0, endMs: intervalMs })
}

/** The findings that raise an alarm against the recent baseline, the most urgent first; or none. */
function urgentFindings(current: Finding[], felt: Harm[], history: History, threshold: number): Finding[] {
  const isHarmful = felt.length > 0
  const isPlain = felt.some(isPlainHarm)
  const live = current
    .filter((finding) => (isPlain || isJudgedByBaseline(finding.deviation)) && persists(finding, isHarmful))
    .slice(0, MAX_FINDINGS)
  const urgencies = new Map(
    live.map((finding) => {
      const { novelty, signal } = finding.deviation
      const isFailing = isPlain && signal.scale === 'share' && hasRole(signal, 'errors', 'no-answer')
      const factor = isFailing ? MOST_CLARITY : clarity(finding) * unfamiliarity(finding, live, history, isHarmful)
      return [finding, Math.min(1, blameOf(finding) * novelty * factor)]
    }),
  )
  const urgency = (finding: Finding): number => urgencies.get(finding) ?? 0
  return combined(live, urgency) < threshold ? [] : live.sort((a, b) => urgency(b) - urgency(a))
}

const isRemembered = ({ deviation: { memory, timeLeftMs }, explained }: Finding): boolean =>
  (memory === 'unusual' || timeLeftMs !== undefined) && explained < WEIGHTS.guessed

/** Failed requests count for whoever accounts for them, so that a cause with no lasting sign, such as a deploy, cannot hide them. */
function failuresByCause(suspects: readonly Suspect[]): Map<string | undefined, Finding[]> {
  const failures = suspects
    .flatMap(({ findings }) => findings)
    .filter(
      ({ deviation: { signal }, explained }) =>
        explained >= WEIGHTS.guessed && !signal.guessed && !isExcusable(signal) && signal.scale === 'share',
    )
  return groupBy(
    failures.map((finding) => ({ ...finding, explained: 0 })),
    ({ explainedBy }) => explainedBy,
  )
}

/** The suspects whose trouble is new, has lasted, is still going on, and is nobody else's doing. Likeliest first. */
export function alarmsIn(
  { suspects, harm, topology }: Assessment,
  history: History,
  nowMs: number,
  threshold: number,
): Alarm[] {
  const passedOn = failuresByCause(suspects)
  return suspects.flatMap((suspect) => {
    const goesOn = (finding: Finding): boolean => !isChange(finding.deviation.signal) && isCurrent(finding, nowMs)
    const current = suspect.findings.filter(goesOn)
    const remembered = current.filter(isRemembered)
    if (suspect.score < threshold / 2 && remembered.length === 0) return []
    const upstream = topology.upstreamOf(suspect.id)
    const felt = harm.filter(({ entity, severity }) => severity !== 'minor' && upstream.has(entity))
    const urgent = urgentFindings(current, felt, history, threshold)
    const caused =
      urgent.length || suspect.explainedBy || current.some(isFailure)
        ? []
        : (passedOn.get(suspect.id) ?? []).filter(goesOn)
    const findings =
      [urgent, urgentFindings(caused, felt, history, threshold), remembered].find((some) => some.length) ?? []
    const sinceMs = findings[0]?.deviation.stretch[0]?.startMs
    if (sinceMs === undefined) return []
    const intervalMs = Math.min(...remembered.map(({ deviation }) => deviation.intervalMs))
    const isCrippling = felt.some(
      ({ severity, deviation }) => severity === 'critical' && deviation.signal.unit === 'ms',
    )
    const isSlow = remembered.length > 0 && felt.every(({ deviation }) => deviation.signal.guessed)
    return [
      {
        suspect,
        sinceMs,
        findings,
        isCrippling,
        ...(isSlow && { settleMs: Math.max(SETTLE_MS, SETTLE_READINGS * intervalMs) }),
      },
    ]
  })
}
