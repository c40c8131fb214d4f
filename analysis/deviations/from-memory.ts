// Holds signals against their last two weeks, which finds what is too slow or too slight for the recent baseline.
import type { Reading } from '../../schemas/series.js'
import type { Series } from '../../schemas/series-query.js'
import { best, groupBy } from '../collections.js'
import { unusualTogether } from '../memory/agreement.js'
import { isUnremarkable, type LongMemory, type Recall } from '../memory/recall.js'
import type { Forecast } from '../memory/time-left.js'
import { ramp } from '../statistics.js'
import { WEIGHTS } from '../weights.js'
import { type Deviation, isDisturbed } from './deviation.js'
import { shapeOf } from './shape.js'

/** The readings that show a forecast's trend. More would make its incident begin hours ago. */
const TREND_READINGS = 5
const FORECAST_STRENGTH = 0.6

/** What the long memory says of each signal that has enough history, by key. */
export type Recalls = ReadonlyMap<string, Recall>

/** Each signal as it is at `nowMs`. */
export const recallsNow = (series: readonly Series[], memory: LongMemory, nowMs: number): Recalls =>
  readyOf(series.filter(({ signal }) => memory.knows(signal, nowMs)).map((each) => memory.recall(each, nowMs)))

/** Each signal at its most unusual since `fromMs`. */
export function recallsSince(series: readonly Series[], memory: LongMemory, fromMs: number, nowMs: number): Recalls {
  const unusualness = ({ score, beyond }: Recall): number => score + (beyond?.confirmed ? 1 : 0)
  return readyOf(
    series
      .filter(({ signal }) => memory.knows(signal, nowMs))
      .flatMap(({ signal, readings }) => {
        const recalls = readings.flatMap(({ endMs }, index) =>
          endMs > fromMs ? memory.recall({ signal, readings: readings.slice(0, index + 1) }, endMs) : [],
        )
        return best(recalls.reverse(), unusualness) ?? []
      }),
  )
}

const readyOf = (recalls: Recall[]): Recalls =>
  new Map(recalls.filter(({ usual }) => usual).map((recall) => [recall.signal.key, recall]))

type Move = Pick<Deviation, 'direction' | 'baseline' | 'observed' | 'threshold' | 'strength' | 'stretch'>

function deviationFrom({ signal, readings }: Series, move: Move): Deviation[] {
  const { direction, baseline, observed, stretch } = move
  const [first, latest] = [stretch[0], readings.at(-1)]
  if (!first || !latest) return []
  const intervalMs = latest.endMs - ((signal.sparse ? undefined : readings.at(-2)?.endMs) ?? latest.startMs)
  const shown = readings.filter(({ endMs }) => endMs >= first.endMs)
  return [
    {
      ...move,
      signal,
      effect: 0,
      sigmas: 0,
      harm: Math.abs(observed - baseline) * stretch.length,
      novelty: 1,
      latest,
      hasEnded: latest !== stretch.at(-1),
      intervalMs,
      sinceMs: first.startMs,
      shape: shapeOf(shown, direction, baseline, (value) => isDisturbed(move, value)),
      volume: 1,
      historyMs: Number.POSITIVE_INFINITY,
      sample: stretch.at(-1)?.sample,
    },
  ]
}

/** The run of readings around one that are all beyond a threshold. */
function runAround(readings: readonly Reading[], at: Reading, isBeyond: (reading: Reading) => boolean): Reading[] {
  const index = readings.findLastIndex(({ endMs }) => endMs === at.endMs)
  const end = readings.findIndex((reading, place) => place > index && !isBeyond(reading))
  const start = readings.findLastIndex((reading, place) => place < index && !isBeyond(reading))
  return readings.slice(start + 1, end < 0 ? undefined : end)
}

function outOfRange(series: Series, { usual, reading, beyond, score }: Recall): Deviation[] {
  if (!usual || !reading) return []
  const direction = reading.value > usual.median ? 'up' : 'down'
  const limit = direction === 'up' ? usual.high : usual.low
  const side = { direction, threshold: beyond ? limit : (usual.median + reading.value) / 2 } as const
  return deviationFrom(series, {
    ...side,
    baseline: usual.median,
    observed: reading.value,
    strength: WEIGHTS.troubled + ramp(score, 1, 8) / 2,
    stretch: runAround(series.readings, reading, ({ value }) => isDisturbed(side, value)),
  })
}

function headingForLimit(series: Series, { leftMs, summary, perHour, from }: Forecast): Deviation[] {
  const stretch = series.readings.slice(-TREND_READINGS)
  const observed = stretch.at(-1)?.value ?? from
  const move = { baseline: from, observed, threshold: (from + observed) / 2, strength: FORECAST_STRENGTH, stretch }
  return deviationFrom(series, { ...move, direction: perHour > 0 ? 'up' : 'down' }).map((deviation) => ({
    ...deviation,
    timeLeftMs: leftMs,
    note: summary,
  }))
}

/** Marks each deviation by its signal's history, and adds those that only the history shows. */
export function withMemory(
  found: readonly Deviation[],
  judged: readonly Series[],
  recalls: Recalls,
  memory: LongMemory,
): Deviation[] {
  const byEntity = groupBy(recalls.values(), ({ signal }) => signal.entity)
  const unusual = new Set([...byEntity.values()].flatMap(unusualTogether))
  const byKey = groupBy(found, ({ signal }) => signal.key)
  for (const series of judged) {
    const { key } = series.signal
    const [recall, forecast] = [recalls.get(key), memory.forecast(series)]
    const recent = byKey.get(key) ?? []
    if (forecast) {
      const [own] = headingForLimit(series, forecast)
      const stronger = best([...recent, ...(own ? [own] : [])], ({ strength }) => strength)
      if (stronger) byKey.set(key, [{ ...stronger, timeLeftMs: forecast.leftMs, note: forecast.summary }])
    } else if (recall && unusual.has(recall)) {
      const [own] = outOfRange(series, recall)
      const same = recent.filter(({ direction, hasEnded }) => direction === own?.direction && hasEnded <= own.hasEnded)
      const stronger = best([...same, ...(own ? [own] : [])], ({ strength }) => strength)
      if (stronger) byKey.set(key, [{ ...stronger, memory: 'unusual', note: recall.beyond?.summary }])
    } else if (recall && recent.length) {
      const memory = isUnremarkable(recall) ? 'usual' : 'rare'
      byKey.set(
        key,
        recent.map((deviation) => ({ ...deviation, memory, note: recall.beyond?.summary })),
      )
    }
  }
  return [...byKey.values()].flat()
}
