import { entry, groupBy, sumOf } from '../../analysis/collections.js'
import { type Deviation, isDisturbed } from '../../analysis/deviations/deviation.js'
import { Track } from '../../analysis/deviations/screening.js'
import type { History } from '../../analysis/history.js'
import type { Signal } from '../../schemas/series.js'
import type { Series } from '../../schemas/series-query.js'

/** The step or line that a signal counts, if other services can show the same one. */
function symptomOf({ role, step, name }: Signal): string | undefined {
  return role === 'error-log' || role === 'warning-log' ? name : step?.next || undefined
}

const bySymptom = new WeakMap<History, Map<string | undefined, Series[]>>()

function signalsLike({ signal, direction }: Deviation, history: History): Signal[] {
  const symptom = direction === 'up' ? symptomOf(signal) : undefined
  if (!symptom) return [signal]
  const groups = entry(bySymptom, history, () => groupBy(history.series, (series) => symptomOf(series.signal)))
  return (groups.get(symptom) ?? []).map((series) => series.signal).filter(({ role }) => role === signal.role)
}

function episodesIn(values: Float64Array, deviation: Deviation): number {
  let [disturbed, episodes, wasDisturbed] = [0, 0, false]
  for (const value of values) {
    const isOff = isDisturbed(deviation, value)
    if (isOff) disturbed++
    if (isOff && !wasDisturbed) episodes++
    wasDisturbed = isOff
  }
  return disturbed * 2 > values.length ? 0 : episodes
}

/** How often this same symptom has come and gone in the history, here or in any other service. */
export function earlierEpisodes(deviation: Deviation, history: History): number {
  const track = new Track(history)
  const throughMs = (deviation.stretch[0]?.startMs ?? 0) - 1
  return sumOf(signalsLike(deviation, history), (signal) =>
    episodesIn(track.at(signal).valuesThrough(throughMs), deviation),
  )
}
