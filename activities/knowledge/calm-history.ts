import type { Outline } from '../../analysis/series/outline.js'
import type { Scope } from '../../schemas/case-file.js'
import { Modality, type Step } from '../../schemas/diagnosis.js'
import type { Experience } from '../../schemas/experience.js'

// The windows just before the range always stay: they tell a new fault from one that was already there.
const JUST_BEFORE_WINDOWS = 3
const JUST_BEFORE_MS = 60_000
// A spoilt baseline is better than one too thin to show the usual noise.
const MIN_CALM_WINDOWS = 6
const MIN_CALM_SHARE = 0.25
const NAMED_INCIDENTS = 5

/** Each kind of signal is counted apart, since spans and logs may have been kept only near the incidents. */
function isTooThin(calm: readonly Outline[], history: readonly Outline[]): boolean {
  const isScarce = (modality: Modality): boolean => {
    const count = (windows: readonly Outline[]): number => windows.filter(({ carries }) => carries[modality]).length
    return count(calm) < MIN_CALM_SHARE * count(history)
  }
  return calm.length < MIN_CALM_WINDOWS || Modality.exclude(['event']).options.some(isScarce)
}

/** The history without the confirmed incidents in it. A fault that keeps coming back would otherwise look normal. */
export function calmHistory(
  history: readonly Outline[],
  { environment, fromMs }: Scope,
  experience: readonly Experience[],
): { windows: readonly Outline[]; steps: Step[] } {
  const spoils = ({ troubled }: Experience, { startMs, endMs }: Outline): boolean =>
    startMs < troubled.toMs &&
    endMs > troubled.fromMs &&
    fromMs - endMs >= Math.max(JUST_BEFORE_MS, JUST_BEFORE_WINDOWS * (endMs - startMs))
  const spoilers = experience.filter(
    (past) => past.environment === environment && history.some((window) => spoils(past, window)),
  )
  const windows = history.filter((window) => !spoilers.some((past) => spoils(past, window)))
  if (!spoilers.length || isTooThin(windows, history)) return { windows: history, steps: [] }
  const ids = spoilers.slice(0, NAMED_INCIDENTS).map(({ incidentId }) => incidentId)
  const more = spoilers.length > ids.length ? ` and ${spoilers.length - ids.length} more` : ''
  const observation = `${history.length - windows.length} of ${history.length} windows belong to ${ids.join(', ')}${more}`
  return { windows, steps: [{ agent: 'memory', action: 'keep confirmed incidents out of the baseline', observation }] }
}
