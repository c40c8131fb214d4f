import { expect, test } from 'vitest'
import type { Silence } from '../../schemas/silence.js'
import { Sentinel } from '../../streams/sentinel/sentinel.js'
import { config, minute, testStore, windows } from '../workflows/scenario.js'

const story = windows()

/** When incidents open, if the silence is stored while the sentinel is already running. */
async function detections(changes: Partial<Silence>, liftAtMs?: number): Promise<number[]> {
  const store = await testStore()
  const sentinel = new Sentinel({ store, config, investigate: async () => {} })
  await sentinel.observe(story[0])
  const silence = { id: 's', environment: 'default', component: 'cart', fromMs: minute(2), untilMs: minute(999) }
  await store.silences.put({ schemaVersion: 1, ...silence, ...changes })
  if (liftAtMs) await store.silences.lift('s', liftAtMs)
  for (const window of story) await sentinel.observe(window)
  return (await store.incidents.all()).map((incident) => incident.detectedAtMs)
}

test('a silence holds back incidents for its own component and environment, until it ends or is lifted', async () => {
  const unsilenced = await detections({ component: 'another' })
  expect(unsilenced).toHaveLength(1)
  expect(await detections({ environment: 'staging' })).toEqual(unsilenced)
  expect(await detections({})).toEqual([])
  const nextWindowMs = unsilenced[0] + minute(1) - minute(0)
  expect(await detections({ untilMs: unsilenced[0] + 1 })).toEqual([nextWindowMs])
  expect(await detections({}, unsilenced[0] + 1)).toEqual([nextWindowMs])
})
