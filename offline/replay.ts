import { createActivities } from '../activities/activities.js'
import { catalogueOf, knownGoodOf } from '../activities/series.js'
import { historyWindows } from '../analysis/history.js'
import { SeriesBuffer } from '../analysis/memory/series-buffer.js'
import { Observer } from '../analysis/signals/observer.js'
import type { Diagnosis } from '../schemas/diagnosis.js'
import type { Incident } from '../schemas/incident.js'
import { isNews } from '../streams/sentinel/lifecycle.js'
import { Watch } from '../streams/sentinel/watch.js'
import { catchUp } from '../workflows/investigate.js'
import { type Analysis, readWindows } from './windows.js'

export interface ReplayOptions {
  /** Leaves every window and reading in the store, for later queries. That is several times slower for small windows. */
  keepAll?: boolean
}

/** Lets the sentinel find the incidents, in this process. Gives the last diagnosis of each, in order of detection. */
export async function replayOffline(analysis: Analysis, { keepAll = false }: ReplayOptions = {}): Promise<Diagnosis[]> {
  const { config } = analysis
  const windows = historyWindows(analysis.windowMs)
  // A revision's range and its baseline are each at most as long as the sentinel's history.
  const store = keepAll ? analysis.store : { ...analysis.store, series: new SeriesBuffer({ windows: 2 * windows }) }
  const published = new Map<string, Diagnosis>()
  const activities = createActivities({
    store,
    config,
    publish: async (diagnosis) => void published.set(diagnosis.incidentId, diagnosis),
  })
  const watches = new Map<string, Watch>()
  async function watchOf(environment: string): Promise<Watch> {
    const knownGood = await knownGoodOf(store, config, environment)
    const [observer, buffer] = [new Observer(catalogueOf(config)), new SeriesBuffer({ windows })]
    const watch = new Watch({ environment, config, observer, buffer, knownGood, incidents: [] })
    watches.set(environment, watch)
    return watch
  }
  const investigated = new Map<string, Incident>()
  async function investigate(changed: Incident[]): Promise<void> {
    const due = changed.filter((incident) => isNews(investigated.get(incident.id), incident))
    for (const incident of changed) await store.incidents.put(incident, { due: false })
    for (const incident of due) {
      investigated.set(incident.id, incident)
      await catchUp(activities, incident.id)
    }
  }

  for await (const event of readWindows(analysis)) {
    if (!('window' in event)) continue
    const { environment, logs, operations } = event.window
    const watch = watches.get(environment) ?? (await watchOf(environment))
    const { window, observations, state, incidents } = await watch.observe(event.window)
    // The agents' tools look up lines and traces in the windows. Of metrics they need only the readings.
    if (keepAll || logs.length > 0 || operations.length > 0) await store.windows.put(event.window)
    await store.series.append(environment, window, observations, state)
    await investigate(incidents)
  }
  for (const watch of watches.values()) await investigate(watch.finish())
  return (await store.incidents.all()).flatMap(({ id }) => published.get(id) ?? [])
}
