import type { Deviation } from '../../analysis/deviations/deviation.js'
import type { Series } from '../../analysis/series/readings.js'
import type { Signal } from '../../analysis/series/signal.js'
import type { Timeline } from '../../analysis/series/timeline.js'

/** The step or line that a signal counts, if other services can show the same one. */
function symptomOf({ role, step, name }: Signal): string | undefined {
  return role === 'error-log' || role === 'warning-log' ? name : step?.next || undefined
}

function episodesIn({ readings }: Series, { isDisturbed, stretch }: Deviation): number {
  const earlier = readings
    .all()
    .filter(({ endMs }) => endMs < (stretch[0]?.startMs ?? 0))
    .map(({ value }) => isDisturbed(value))
  const calm = earlier.filter((disturbed) => !disturbed).length
  return calm * 2 < earlier.length ? 0 : earlier.filter((disturbed, index) => disturbed && !earlier[index - 1]).length
}

/** How often this same symptom has come and gone in the history, here or in any other service. */
export function earlierEpisodes(deviation: Deviation, timeline: Timeline): number {
  const { signal, direction } = deviation
  const symptom = direction === 'up' ? symptomOf(signal) : undefined
  let episodes = 0
  for (const series of timeline.series.values()) {
    const isSame =
      series.signal.key === signal.key ||
      (symptom && series.signal.role === signal.role && symptomOf(series.signal) === symptom)
    if (isSame) episodes += episodesIn(series, deviation)
  }
  return episodes
}
