import type { Evidence } from '../schemas/diagnosis.js'
import type { Reading } from '../schemas/series.js'
import type { Series, SeriesQuery } from '../schemas/series-query.js'
import type { Store } from '../store/store.js'

/** No window is shorter. */
const MIN_WINDOW_MS = 1000

export interface ChartedSeries extends Series {
  /** Of one pod, where the readings tell it apart; else of the whole. */
  pointsOf(instance?: string): Evidence['points']
}

/** Series with their points to draw. A sparse signal, such as a kind of error, is 0 in a window without a reading. */
export async function readCharts({ series }: Store, query: SeriesQuery): Promise<ChartedSeries[]> {
  const { environment, fromMs, toMs } = query
  const found = await series.read(query)
  const windows = found.some(({ signal }) => signal.sparse)
    ? await series.windows(environment, toMs, Math.ceil((toMs - fromMs) / MIN_WINDOW_MS))
    : []
  return found.map(({ signal, readings }) => ({
    signal,
    readings,
    pointsOf(instance) {
      const valueIn = ({ pods, value }: Reading): number =>
        pods?.find((pod) => pod.instance === instance)?.value ?? value
      const values = new Map(readings.map((reading) => [reading.endMs, valueIn(reading)]))
      const endsMs = (signal.sparse ? windows : readings).map(({ endMs }) => endMs).filter((endMs) => endMs > fromMs)
      return endsMs.map((atMs) => ({ atMs, value: values.get(atMs) ?? 0 }))
    },
  }))
}
