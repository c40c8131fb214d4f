import { expect, test } from 'vitest'
import { createActivities } from '../../activities/activities.js'
import { failing, revise } from '../../activities/revise.js'
import type { Activities } from '../../schemas/activities.js'
import { type Diagnosis, Verdict } from '../../schemas/diagnosis.js'
import { messageOf } from '../../schemas/errors.js'
import type { Store } from '../../store/store.js'
import { Sentinel } from '../../streams/sentinel/sentinel.js'
import { isoTime, nextDiagnosis } from '../../workflows/diagnosis.js'
import type { ExplainFailure } from '../../workflows/failures.js'
import { advance } from '../../workflows/investigate.js'
import { config, diagnosis, incident, minute, storeWith, testStore, windows } from './scenario.js'

function investigator(store: Store, overrides: Partial<Activities> = {}, explain?: ExplainFailure) {
  const published: Diagnosis[] = []
  const real = createActivities({ store, config, publish: async (sent) => void published.push(sent) })
  async function catchUp(id = 'abc123'): Promise<string> {
    const state = await advance({ ...real, ...overrides }, id, explain)
    return state === 'advanced' ? catchUp(id) : state
  }
  return { published, catchUp }
}

test('an investigation that lags far behind publishes just what a prompt one does', async () => {
  async function run(prompt: boolean): Promise<Diagnosis[]> {
    const store = await testStore()
    const { published, catchUp } = investigator(store)
    const sentinel = new Sentinel({
      store,
      config,
      investigate: async ({ id }) => void (prompt && (await catchUp(id))),
    })
    for (const window of windows()) await sentinel.observe(window)
    for (const { id } of await store.incidents.all()) expect(await catchUp(id)).toBe('over')
    return published
  }
  const published = await run(true)
  expect(published.at(-1)).toMatchObject({ sequence: published.length, resolvedAt: expect.any(String) })
  expect(published[0].causes[0]).toMatchObject({ component: 'cart' })
  expect(await run(false)).toEqual(published)
})

test('a slow revision never replaces the one that took its sequence number meanwhile', async () => {
  const store = await storeWith(incident())
  await revise(store, 'abc123', 1, async (...slow) => {
    await revise(store, 'abc123', 1, failing('the first to finish'))
    return failing('the slow one')(...slow)
  })
  expect(await store.diagnoses.history('abc123')).toMatchObject([{ degraded: [expect.stringContaining('the first')] }])
})

test('only a changed status, cause or family is a revision', () => {
  const [cause] = diagnosis({}, 'payment').causes
  const verdicts = [
    diagnosis({ status: 'inconclusive' }),
    diagnosis(),
    diagnosis({ summary: 'The same answer in other words.' }),
    diagnosis({ causes: [cause] }),
    diagnosis({ causes: [{ ...cause, family: 'code' }] }),
  ].map((full) => Verdict.parse(full))
  const published: Diagnosis[] = []
  for (const [index, verdict] of verdicts.entries()) {
    const subject = { incidentId: 'abc123', environment: 'default', asOf: isoTime(minute(31 + index)) }
    published.push(nextDiagnosis(published.at(-1) ?? null, subject, verdict, { precedents: [], steps: [] }))
  }
  expect(published.map(({ sequence }) => sequence)).toEqual([1, 2, 3, 4, 5])
  expect(published[4].revisions).toEqual(
    Object.entries({ 31: 'cart', 32: 'cart', 34: 'payment', 35: 'payment' }).map(([at, cause]) => ({
      asOf: isoTime(minute(Number(at))),
      cause,
    })),
  )
})

test('resolving and reopening are each published once', async () => {
  const store = await storeWith(incident())
  const { published, catchUp } = investigator(store)
  for (const resolvedAtMs of [null, null, minute(40), minute(40), null]) {
    await store.incidents.put(incident({ resolvedAtMs }), { due: false })
    await catchUp()
  }
  expect(published.map(({ resolvedAt }) => resolvedAt)).toEqual([undefined, isoTime(minute(40)), undefined])
})

test('a diagnosis that was saved but not published is published, and not worked out again', async () => {
  const store = await storeWith(incident())
  const fail = () => Promise.reject(new Error('broken'))
  await expect(investigator(store, { publishDiagnosis: fail }).catchUp()).rejects.toThrow('broken')
  const { published, catchUp } = investigator(store, { revise: fail })
  await catchUp()
  expect(published.map(({ sequence }) => sequence)).toEqual([1])
})

test('a revision that is tried again after it was stored makes no other', async () => {
  const store = await storeWith(incident({ checkpointsMs: [32, 33].map(minute) }))
  const { revise } = createActivities({ store, config, publish: async () => {} })
  expect([await revise('abc123', 1), await revise('abc123', 1)]).toEqual([[1], []])
  expect(await store.diagnoses.unpublished('abc123')).toEqual([1])
})

test('a checkpoint whose analysis is given up on is reported, and costs no earlier answer', async () => {
  const store = await storeWith(incident({ checkpointsMs: [32, 33, 34].map(minute) }))
  const real = createActivities({ store, config, publish: async () => {} })
  const revise: Activities['revise'] = (id, sequence) =>
    sequence === 2 ? real.revise(id, sequence) : Promise.reject(new Error('broken'))
  await expect(investigator(store, { revise }).catchUp()).rejects.toThrow('broken')
  const { published, catchUp } = investigator(store, { revise }, messageOf)
  await catchUp()
  expect(published.map(({ status, degraded }) => [status, degraded.join().includes('broken')])).toEqual([
    ['inconclusive', true],
    ['diagnosed', false],
    ['diagnosed', true],
  ])
})
