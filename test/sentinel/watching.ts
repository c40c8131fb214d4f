import { catalogueOf } from '../../activities/series.js'
import { History, historyWindows } from '../../analysis/history.js'
import { SeriesBuffer } from '../../analysis/memory/series-buffer.js'
import { Observer } from '../../analysis/signals/observer.js'
import type { Incident } from '../../schemas/incident.js'
import type { WindowSummary } from '../../schemas/summary.js'
import { openStore } from '../../store/store.js'
import { Sentinel } from '../../streams/sentinel/sentinel.js'
import { Watch } from '../../streams/sentinel/watch.js'
import { defaults } from '../analysis/simulation.js'

/** The incidents of some windows. With `restartEvery`, a new sentinel takes over from the store after so many. */
export async function watch(
  windows: WindowSummary[],
  { config = defaults, restartEvery = 0 } = {},
): Promise<Incident[]> {
  if (restartEvery) {
    const store = await openStore(':memory:')
    const start = () => new Sentinel({ store, config, investigate: async () => {} })
    let sentinel = start()
    for (const [index, window] of windows.entries()) {
      if (index % restartEvery === 0) sentinel = start()
      await sentinel.observe(window)
    }
    return store.incidents.all().finally(store.close)
  }
  const [{ environment, startMs, endMs }] = windows
  const buffer = new SeriesBuffer({ windows: historyWindows(endMs - startMs) })
  const observer = new Observer(catalogueOf(config))
  const current = new Watch({ environment, config, knownGood: new History(), observer, buffer, incidents: [] })
  const incidents = new Map<string, Incident>()
  for (const window of windows) {
    for (const incident of (await current.observe(window)).incidents) incidents.set(incident.id, incident)
  }
  return [...incidents.values()]
}
