import { expect, test } from 'vitest'
import { createActivities } from '../../activities/activities.js'
import { distil } from '../../activities/feedback/distil.js'
import { gather } from '../../activities/gather.js'
import { calmHistory } from '../../activities/knowledge/calm-history.js'
import { historyOf } from '../../activities/series.js'
import { isoTime } from '../../workflows/diagnosis.js'
import { reflect } from '../../workflows/reflect.js'
import { config, diagnosis, incident, minute, testStore, windows } from '../workflows/scenario.js'

const DAY_MS = 86_400_000
const confirmed = {
  ...{ schemaVersion: 1, incidentId: 'abc123', sequence: 1, judgement: 'confirmed' },
  cause: { name: 'cart', family: 'cpu' },
} as const

test('a fault that fills the history is seen again once it has been confirmed', async () => {
  const store = await testStore()
  const [healthy, burning] = [windows().slice(0, 8), windows().slice(30, 38)]
  const story = [healthy, burning, burning, burning, healthy.slice(0, 4), burning].flat()
  for (const [at, window] of story.entries())
    await store.windows.put({ ...window, startMs: minute(at), endMs: minute(at + 1) })
  const suspects = async (environment = 'default') => {
    const { candidates } = await gather(store, config, { environment, fromMs: minute(36), toMs: minute(42) })
    return candidates.filter(({ score }) => score > 0.4).map(({ component }) => component)
  }
  const activities = createActivities({ store, config, publish: async () => {} })
  const confirmIn = async (environment: string, givenAtMs: number) => {
    await store.diagnoses.put(diagnosis({ environment, startedAt: isoTime(minute(8)), asOf: isoTime(minute(32)) }))
    await store.knowledge.putFeedback({ ...confirmed, givenAtMs })
    await reflect(activities, 'abc123')
  }
  await confirmIn('staging', 1)
  expect(await suspects()).toEqual([])
  await confirmIn('default', 2)
  expect(await suspects()).toEqual(['cart'])
})

test('feedback counts weeks after the windows are gone, and its lesson outlives the retention', async () => {
  const store = await testStore(':memory:', { retention: config.store.retention })
  await store.incidents.put(incident({ resolvedAtMs: minute(40) }), { due: false })
  await store.diagnoses.put(diagnosis())
  await store.prune('default', minute(0) + 60 * DAY_MS)
  await store.knowledge.putFeedback({ ...confirmed, givenAtMs: minute(0) + 60 * DAY_MS })
  await reflect(createActivities({ store, config, publish: async () => {} }), 'abc123')
  await store.prune('default', minute(0) + 600 * DAY_MS)
  expect(await store.knowledge.experience()).toMatchObject([{ cause: confirmed.cause, symptoms: { suspect: 'cart' } }])
})

test('a history is kept whole if too little of it would remain', () => {
  const history = windows().slice(0, 60)
  const keptOf = (fromMinute: number) => {
    const past = distil(diagnosis({ startedAt: isoTime(minute(fromMinute)), asOf: isoTime(minute(60)) }), {
      ...confirmed,
      givenAtMs: 1,
      startedAtMs: minute(fromMinute + 2),
    })
    const scope = { environment: 'default', fromMs: minute(60), toMs: minute(65) }
    return calmHistory(historyOf(config, history), scope, past ? [past] : []).history.windows().length
  }
  // The three windows just before the range stay, and those that showed signs before the stated start go.
  expect([keptOf(20), keptOf(8)]).toEqual([23, 60])
})
