import { createActivities } from '../activities/activities.js'
import type { Diagnosis } from '../schemas/diagnosis.js'
import { Sentinel } from '../streams/sentinel/sentinel.js'
import { catchUp } from '../workflows/investigate.js'
import type { Analysis } from './windows.js'
import { readWindows } from './windows.js'

/** Lets the sentinel find the incidents, in this process. Gives the last diagnosis of each, in order of detection. */
export async function replayOffline(analysis: Analysis): Promise<Diagnosis[]> {
  const { store, config } = analysis
  const published = new Map<string, Diagnosis>()
  const activities = createActivities({
    store,
    config,
    publish: async (diagnosis) => void published.set(diagnosis.incidentId, diagnosis),
  })
  const sentinel = new Sentinel({
    store,
    config,
    investigate: ({ id }) => catchUp(activities, id),
  })
  for await (const event of readWindows(analysis)) {
    if ('window' in event) await sentinel.observe(event.window)
  }
  await sentinel.finish()
  return (await store.incidents.all()).flatMap(({ id }) => published.get(id) ?? [])
}
