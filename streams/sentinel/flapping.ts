import { type Deviation, isDisturbed } from '../../analysis/deviations/deviation.js'
import type { History } from '../../analysis/history.js'
import type { Reading, Signal } from '../../schemas/series.js'

/** The step or line that a signal counts, if other services can show the same one. */
function symptomOf({ role, step, name }: Signal): string | undefined {
  return role === 'error-log' || role === 'warning-log' ? name : step?.next || undefined
}

function episodesIn(readings: readonly Reading[], deviation: Deviation): number {
  const earlier = readings
    .filter(({ endMs }) => endMs < (deviation.stretch[0]?.startMs ?? 0))
    .map(({ value }) => isDisturbed(deviation, value))
  const calm = earlier.filter((disturbed) => !disturbed).length
  return calm * 2 < earlier.length ? 0 : earlier.filter((disturbed, index) => disturbed && !earlier[index - 1]).length
}

/** How often this same symptom has come and gone in the history, here or in any other service. */
export function earlierEpisodes(deviation: Deviation, history: History): number {
  const { signal, direction } = deviation
  const symptom = direction === 'up' ? symptomOf(signal) : undefined
  const isSame = (other: Signal): boolean => other.role === signal.role && symptomOf(other) === symptom
  const alike = symptom ? history.series.map((series) => series.signal).filter(isSame) : [signal]
  return alike.reduce((episodes, each) => episodes + episodesIn(history.readings(each), deviation), 0)
}
