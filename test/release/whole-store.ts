import { expect } from 'vitest'
import type { Store } from '../../store/store.js'
import { jsonFixture, STOP_MS } from './fixtures.js'
import { countsByService, ENVIRONMENT } from './observe.mjs'

/** Checks that a store gives all that the release read back from it. Records may have gained fields. */
export async function expectWholeStore(store: Store, name: 'sqlite' | 'postgres') {
  const expected = jsonFixture(`${name}.json.gz`)
  const [resolved, open] = expected.incidents
  const windows = await store.windows.between(ENVIRONMENT, 0, STOP_MS)
  expect(windows.length).toBeGreaterThan(20)
  expect(windows.map(({ endMs }) => endMs)).toEqual(expected.windowEndsMs)
  expect(countsByService(windows)).toEqual(expected.counts)
  expect(await store.incidents.all()).toMatchObject([resolved, { ...open, resolvedAtMs: null }])
  expect(await store.diagnoses.history(resolved.id)).toMatchObject(expected.diagnoses[0])
  expect(await store.diagnoses.history(open.id)).toMatchObject(expected.diagnoses[1])
  expect(await store.knowledge.feedback(resolved.id)).toMatchObject(expected.feedback)
  expect(await store.knowledge.experience()).toMatchObject(expected.experience.experience)
  expect(await store.knowledge.sops.history()).toMatchObject([{ version: 1, sop: { name: 'catalog-busy' } }])
  expect(await store.alerts.enriched(10)).toMatchObject(expected.alerts)
  expect(await store.silences.active(expected.nowMs)).toMatchObject(expected.silences)
  expect((await store.deliveries.history('hook', open.id)).at(-1)).toMatchObject(expected.notification)
}
