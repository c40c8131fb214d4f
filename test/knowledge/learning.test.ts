import { expect, test } from 'vitest'
import { createActivities } from '../../activities/activities.js'
import { createRecall } from '../../activities/knowledge/recall.js'
import type { Diagnosis } from '../../schemas/diagnosis.js'
import type { Feedback } from '../../schemas/feedback.js'
import { reflect } from '../../workflows/reflect.js'
import { config, diagnosis, testStore } from '../workflows/scenario.js'

const confirmed = { judgement: 'confirmed', cause: { name: 'cart', family: 'cpu' } } as const

async function learner() {
  const store = await testStore()
  const activities = createActivities({ store, config, publish: async () => {} })
  await store.diagnoses.put(diagnosis())
  const give = (givenAtMs: number, said: Pick<Feedback, 'judgement' | 'cause' | 'note'>) =>
    store.knowledge.putFeedback({ schemaVersion: 1, incidentId: 'abc123', sequence: 1, givenAtMs, ...said })
  async function lessonsFor(later: Diagnosis, id = 'later'): Promise<string[]> {
    await reflect(activities, 'abc123')
    return (await createRecall(store, config)(id, later)).precedents.map(({ lesson }) => lesson)
  }
  return { store, activities, give, lessonsFor }
}

test('a lesson follows the pattern to another service, but not the name to another failure', async () => {
  const { give, lessonsFor } = await learner()
  await give(1, { ...confirmed, note: 'Raise the limit.' })
  const lesson = 'With cpu up, latency up on cart, the cause was cart (cpu). Note: Raise the limit.'
  expect(await lessonsFor(diagnosis())).toEqual([lesson])
  expect(await lessonsFor(diagnosis({}, 'payment'))).toEqual([lesson])
  expect(await lessonsFor(diagnosis({}, 'cart', 'memory'))).toEqual([])
  expect(await lessonsFor(diagnosis({ causes: [], evidence: [] }))).toEqual([])
  expect(await lessonsFor(diagnosis(), 'abc123')).toEqual([])
})

test('nothing is learned without feedback, and later feedback replaces earlier', async () => {
  const { give, lessonsFor } = await learner()
  expect(await lessonsFor(diagnosis())).toEqual([])
  await give(2, { judgement: 'corrected', cause: { name: 'db', family: 'disk' } })
  await give(1, confirmed)
  expect(await lessonsFor(diagnosis())).toEqual([expect.stringContaining('the cause was db (disk), not cart.')])
  await give(3, { judgement: 'wrong' })
  expect(await lessonsFor(diagnosis())).toEqual([])
})

test('a slow reflection on withdrawn feedback teaches nothing', async () => {
  const { activities, give, lessonsFor } = await learner()
  await give(1, confirmed)
  const slow = await activities.distilExperience('abc123')
  expect(slow?.experience).toBeTruthy()
  await give(2, { judgement: 'wrong' })
  await reflect(activities, 'abc123')
  if (slow) await activities.saveReflection(slow)
  expect(await lessonsFor(diagnosis())).toEqual([])
})

test('feedback is about the diagnosis that the person saw, not a later revision', async () => {
  const { store, give, lessonsFor } = await learner()
  await give(1, confirmed)
  await store.diagnoses.put(diagnosis({ sequence: 2 }, 'payment', 'memory'))
  expect(await lessonsFor(diagnosis())).toEqual([expect.stringContaining('cpu up, latency up on cart')])
})
