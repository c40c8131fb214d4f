import { expect, test } from 'vitest'
import { createActivities } from '../../activities/activities.js'
import { similarNames } from '../../activities/feedback/names.js'
import { type FeedbackInput, recordFeedback } from '../../activities/feedback/record.js'
import { type Diagnosis, withoutCorrection } from '../../schemas/diagnosis.js'
import { diagnosisVersions } from '../../schemas/public-versions.js'
import { Sentinel } from '../../streams/sentinel/sentinel.js'
import { firstBlamed } from '../../workflows/diagnosis.js'
import { catchUp } from '../../workflows/investigate.js'
import { reflect } from '../../workflows/reflect.js'
import { fullDiagnosis } from '../console/diagnosis.js'
import { config, testStore, windows } from '../workflows/scenario.js'

async function judging(own = fullDiagnosis()) {
  const store = await testStore()
  await store.diagnoses.put(own)
  const latest = async () => (await store.diagnoses.get(own.incidentId)) as Diagnosis
  const say = async (input: FeedbackInput) => recordFeedback(store, config, await latest(), input, 'slip')
  return { store, latest, say, history: () => store.knowledge.feedbackHistory(own.incidentId) }
}

test("a correction becomes the answer, in version 1 too, and keeps Faultline's own", async () => {
  const { latest, say } = await judging()
  await say({ cause: 'orders', family: 'memory', by: 'ana' })
  const corrected = await latest()
  expect(diagnosisVersions[1].decode(diagnosisVersions[1].encode(corrected))).toMatchObject({
    sequence: 2,
    summary: 'Corrected by ana: the cause was orders (memory fault). Faultline had blamed ledger.',
    causes: [{ service: 'orders', family: 'memory', confidence: 1 }],
    chain: [{ stage: 'impact' }],
    ruledOut: [{ component: 'ledger' }, { component: 'gateway' }],
  })
  expect(corrected.nextSteps).toBeUndefined()
  expect(withoutCorrection(corrected)).toEqual({ ...fullDiagnosis(), sequence: 2 })
  await say({ cause: 'ledger' })
  expect(await latest()).toEqual({ ...fullDiagnosis(), sequence: 3 })
})

test('confirming settles an inconclusive diagnosis, and leaves a conclusive one alone', async () => {
  const [unsure, sure] = [await judging({ ...fullDiagnosis(), status: 'inconclusive' }), await judging()]
  for (const { say } of [unsure, sure]) await say({ confirm: true })
  expect(await unsure.latest()).toMatchObject({
    status: 'diagnosed',
    summary: 'Confirmed by a person: the cause was ledger (failing requests).',
    nextSteps: fullDiagnosis().nextSteps,
  })
  expect(await sure.latest()).toEqual(fullDiagnosis())
})

test('confirming keeps a correction and its note, a note can be amended, and all stays in the history', async () => {
  const { say, latest, history } = await judging()
  await expect(say({ note: 'early' })).rejects.toThrow('no verdict')
  await say({ cause: 'orders', note: 'a bad flag' })
  await say({ confirm: true })
  await say({ note: 'a bad flag, rolled back' })
  expect((await latest()).correction?.note).toBe('a bad flag, rolled back')
  await say({ cause: 'gateway' })
  expect((await history()).map(({ judgement, cause, note }) => [judgement, cause?.name, note])).toEqual([
    ['corrected', 'orders', 'a bad flag'],
    ['corrected', 'orders', 'a bad flag'],
    ['corrected', 'orders', 'a bad flag, rolled back'],
    ['corrected', 'gateway', undefined],
  ])
})

test('a slip for a known name is refused, and a name like no other is kept', async () => {
  const { say, history } = await judging()
  await expect(say({ cause: 'gatewya' })).rejects.toThrow('Did you mean gateway?')
  expect(await history()).toEqual([])
  expect((await say({ cause: 'dns' })).cause?.name).toBe('dns')
  const known = ['catalog', 'payments', 'checkout', 'shard-1', 'db']
  const typed = ['Catalog', 'paymnets', 'chekout', 'DB', 'shard-2', 'dns']
  expect(typed.map((name) => similarNames(name, known))).toEqual([
    ['catalog'],
    ['payments'],
    ['checkout'],
    ['db'],
    [],
    [],
  ])
})

test('the correction of an open incident is published, outlasts its revisions, and is not its precedent', async () => {
  const store = await testStore()
  const published: Diagnosis[] = []
  const activities = createActivities({ store, config, publish: async (one) => void published.push(one) })
  const sentinel = new Sentinel({ store, config, investigate: ({ id }) => catchUp(activities, id) })
  for (const window of windows()) {
    await sentinel.observe(window)
    if (published.length !== 1) continue
    await recordFeedback(store, config, published[0], { cause: 'prices' }, 'none')
    await reflect(activities, published[0].incidentId)
    await catchUp(activities, published[0].incidentId)
  }
  await sentinel.finish()
  const [first, ...later] = published
  expect(published.map(({ sequence }) => sequence)).toEqual(published.map((_, index) => index + 1))
  expect(new Set(later.map(({ asOf }) => asOf)).size).toBeGreaterThan(1)
  expect(new Set(later.map(firstBlamed))).toEqual(new Set(['prices']))
  expect(new Set(later.map(withoutCorrection).map(firstBlamed))).toEqual(new Set([firstBlamed(first)]))
  expect(JSON.stringify(later.map(({ steps, evidence }) => [steps, evidence]))).not.toContain(first.incidentId)
})
