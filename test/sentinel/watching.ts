import { catalogueOf } from '../../activities/series.js'
import { entry } from '../../analysis/collections.js'
import { History, historyWindows } from '../../analysis/history.js'
import { SeriesBuffer } from '../../analysis/memory/series-buffer.js'
import { Observer } from '../../analysis/signals/observer.js'
import type { Config } from '../../schemas/config/config.js'
import type { Incident } from '../../schemas/incident.js'
import type { WindowSummary } from '../../schemas/summary.js'
import { openStore } from '../../store/store.js'
import { Sentinel } from '../../streams/sentinel/sentinel.js'
import { Watch } from '../../streams/sentinel/watch.js'
import { defaults } from '../analysis/simulation.js'

export interface WatchingOptions {
  config?: Config
  /** The components that are silenced at a time. */
  silenced?(atMs: number): string[]
  /** Gets every reading. Open incidents then get a last checkpoint, as at the end of a replay. */
  series?: SeriesBuffer
}

/** The incidents of some windows, from a Watch in memory. */
export async function watch(windows: WindowSummary[], options: WatchingOptions = {}): Promise<Incident[]> {
  const { config = defaults, silenced, series } = options
  const watches = new Map<string, Watch>()
  const changes: Incident[] = []
  for (const summary of windows) {
    const { environment, startMs, endMs } = summary
    const current = entry(watches, environment, () => {
      const buffer = new SeriesBuffer({ windows: historyWindows(endMs - startMs) })
      const observer = new Observer(catalogueOf(config))
      return new Watch({ environment, config, knownGood: new History(), observer, buffer, incidents: [] })
    })
    const { incidents, window, observations, state } = await current.observe(summary, silenced?.(endMs))
    changes.push(...incidents)
    await series?.append(environment, window, observations, state)
  }
  if (series) changes.push(...[...watches.values()].flatMap((each) => each.finish()))
  return [...new Map(changes.map((incident) => [incident.id, incident])).values()]
}

/** The same from a durable Sentinel. A new one takes over from the store before each window that `restarts` picks. */
export async function watchDurably(windows: WindowSummary[], restarts: (index: number) => boolean) {
  const store = await openStore(':memory:')
  const start = () => new Sentinel({ store, config: defaults })
  let sentinel = start()
  for (const [index, window] of windows.entries()) {
    if (restarts(index)) sentinel = start()
    await sentinel.observe(window)
  }
  return store.incidents.all().finally(store.close)
}
