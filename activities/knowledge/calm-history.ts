import { History } from '../../analysis/history.js'
import { withoutWindows } from '../../analysis/memory/framed-series.js'
import type { Scope } from '../../schemas/case-file.js'
import { Modality, type Step } from '../../schemas/diagnosis.js'
import type { Experience } from '../../schemas/experience.js'
import type { Reading } from '../../schemas/series.js'

// The windows just before the range always stay: they tell a new fault from one that was already there.
const JUST_BEFORE_WINDOWS = 3
const JUST_BEFORE_MS = 60_000
// A spoilt baseline is better than one too thin to show the usual noise.
const MIN_CALM_WINDOWS = 6
const MIN_CALM_SHARE = 0.25
const NAMED_INCIDENTS = 5

/** Each kind of signal is counted apart, since spans and logs may have been kept only near the incidents. */
function isTooThin(calm: History, whole: History, fromMs: number): boolean {
  const count = (history: History, modality?: Modality): number =>
    history.windows(modality).filter(({ endMs }) => endMs <= fromMs).length
  const isScarce = (modality: Modality): boolean => count(calm, modality) < MIN_CALM_SHARE * count(whole, modality)
  return count(calm) < MIN_CALM_WINDOWS || Modality.options.some(isScarce)
}

/** The history without the confirmed incidents in it. A fault that keeps coming back would otherwise look normal. */
export function calmHistory(
  whole: History,
  { environment, fromMs }: Scope,
  experience: readonly Experience[],
): { history: History; steps: Step[] } {
  const spoils = ({ troubled }: Experience, { startMs, endMs }: Reading): boolean =>
    startMs < troubled.toMs &&
    endMs > troubled.fromMs &&
    fromMs - endMs >= Math.max(JUST_BEFORE_MS, JUST_BEFORE_WINDOWS * (endMs - startMs))
  const windows = whole.windows().filter(({ endMs }) => endMs <= fromMs)
  const spoilers = experience.filter(
    (past) => past.environment === environment && windows.some((window) => spoils(past, window)),
  )
  if (!spoilers.length) return { history: whole, steps: [] }
  const spoilt = new Set(
    windows.filter((window) => spoilers.some((past) => spoils(past, window))).map(({ endMs }) => endMs),
  )
  const history = new History(withoutWindows(whole.series, spoilt))
  if (isTooThin(history, whole, fromMs)) return { history: whole, steps: [] }
  const ids = spoilers.slice(0, NAMED_INCIDENTS).map(({ incidentId }) => incidentId)
  const more = spoilers.length > ids.length ? ` and ${spoilers.length - ids.length} more` : ''
  const observation = `${spoilt.size} of ${windows.length} windows belong to ${ids.join(', ')}${more}`
  return { history, steps: [{ agent: 'memory', action: 'keep confirmed incidents out of the baseline', observation }] }
}
