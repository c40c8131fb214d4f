import type { Scope } from '../../schemas/case-file.js'
import type { Step } from '../../schemas/diagnosis.js'
import type { Experience } from '../../schemas/experience.js'
import type { WindowSummary } from '../../schemas/summary.js'

// The windows just before the range always stay: they tell a new fault from one that was already there.
const JUST_BEFORE_WINDOWS = 3
const JUST_BEFORE_MS = 60_000
// A spoilt baseline is better than one too thin to show the usual noise.
const MIN_CALM_WINDOWS = 6
const MIN_CALM_SHARE = 0.25
const NAMED_INCIDENTS = 5

/** The history without the confirmed incidents in it. A fault that keeps coming back would otherwise look normal. */
export function calmHistory(
  history: readonly WindowSummary[],
  { environment, fromMs }: Scope,
  experience: readonly Experience[],
): { windows: readonly WindowSummary[]; steps: Step[] } {
  const spoils = ({ troubled }: Experience, { startMs, endMs }: WindowSummary): boolean =>
    startMs < troubled.toMs &&
    endMs > troubled.fromMs &&
    fromMs - endMs >= Math.max(JUST_BEFORE_MS, JUST_BEFORE_WINDOWS * (endMs - startMs))
  const spoilers = experience.filter(
    (past) => past.environment === environment && history.some((window) => spoils(past, window)),
  )
  const windows = history.filter((window) => !spoilers.some((past) => spoils(past, window)))
  if (!spoilers.length || windows.length < Math.max(MIN_CALM_WINDOWS, MIN_CALM_SHARE * history.length))
    return { windows: history, steps: [] }
  const ids = spoilers.slice(0, NAMED_INCIDENTS).map(({ incidentId }) => incidentId)
  const more = spoilers.length > ids.length ? ` and ${spoilers.length - ids.length} more` : ''
  const observation = `${history.length - windows.length} of ${history.length} windows belong to ${ids.join(', ')}${more}`
  return { windows, steps: [{ agent: 'memory', action: 'keep confirmed incidents out of the baseline', observation }] }
}
