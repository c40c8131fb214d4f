import { expect, test } from 'vitest'
import { createActivities } from '../../activities/activities.js'
import { messagesOf, promptTokensOf } from '../../activities/model/request.js'
import { Config } from '../../schemas/config/config.js'
import type { Feedback } from '../../schemas/feedback.js'
import { Expert } from '../../schemas/team.js'
import { confirmedIncidents, loadIncidents } from '../../training/incidents.js'
import { rankedTask, shuffledTask, split, suspectsIn } from '../../training/tasks.js'
import { reflect } from '../../workflows/reflect.js'
import { blame, cartBurns, investigate, open, storeOf } from '../model/scenario.js'
import { scriptedServer } from '../model/scripted-server.js'
import { config, many, solved } from './incidents.js'

async function investigated() {
  const server = await scriptedServer((call) => blame(call, 'cart'))
  const settings = server.config({ maxTurns: 1, promptTokens: 600 })
  const store = await storeOf(cartBurns())
  const { sequence, startedAt } = (await investigate(store, settings)).at(-1)
  let givenAtMs = 0
  async function judge(said: Pick<Feedback, 'judgement' | 'cause'>) {
    await store.knowledge.putFeedback({
      schemaVersion: 1,
      incidentId: open.id,
      sequence,
      givenAtMs: ++givenAtMs,
      ...said,
    })
    await reflect(createActivities({ store, config: Config.parse({}), publish: async () => {} }), open.id)
    return confirmedIncidents(store)
  }
  return { server, settings, store, startedAt, judge }
}

test('a confirmed incident gives each expert the very prompt that its investigation sent', async () => {
  const { server, settings, judge } = await investigated()
  const [incident] = await judge({ judgement: 'confirmed', cause: { name: 'cart', family: 'cpu' } })
  for (const expert of Expert.options) {
    const sent = server.calls.find(({ agent }) => agent === expert)
    expect(messagesOf(rankedTask(expert, incident, settings.model).request)).toEqual(sent.body.messages)
  }
})

test('the truth is the latest feedback, and an incident without one is left out', async () => {
  const { store, startedAt, judge } = await investigated()
  expect(await confirmedIncidents(store)).toEqual([])
  const [confirmed] = await judge({ judgement: 'confirmed', cause: { name: 'cart', family: 'cpu' } })
  expect(confirmed.truth).toEqual({ component: 'cart', family: 'cpu', startedAtMs: Date.parse(startedAt) })
  const [corrected] = await judge({ judgement: 'corrected', cause: { name: 'payment', family: 'unknown' } })
  expect(corrected.truth).toEqual({ component: 'payment' })
  expect(await judge({ judgement: 'wrong' })).toEqual([])
})

test('labelled recordings give one incident for each label, within the prompt budget', async () => {
  const incidents = await loadIncidents({ path: 'examples/sample' }, config)
  expect(incidents.map(({ truth }) => [truth.component, truth.family])).toEqual([
    ['payments', 'code'],
    ['catalog', 'cpu'],
    ['prices', undefined],
  ])
  for (const incident of incidents) {
    const ranked = rankedTask('onset', incident, config.model).request
    const { request } = shuffledTask('onset', incident, config.model, 'seed')
    expect(promptTokensOf(request)).toBeLessThanOrEqual(600)
    expect(suspectsIn(request).sort()).toEqual(suspectsIn(ranked).sort())
  }
})

test('an incident that cannot teach an expert gives it no task', () => {
  const gives = (expert: Expert, truth: object) => rankedTask(expert, solved('one', truth), config.model) !== undefined
  expect(gives('detective', { component: 'unseen' })).toBe(false)
  expect(gives('diagnoser', { family: undefined })).toBe(false)
  expect(gives('onset', { startedAtMs: undefined })).toBe(false)
  expect(gives('detective', { family: undefined, startedAtMs: undefined })).toBe(true)
})

test('a shuffle puts the cause anywhere, and its ids follow the place', () => {
  const places = [0, 0, 0]
  for (let seed = 0; seed < 300; seed++) {
    const { request, brief } = shuffledTask('detective', solved(), config.model, String(seed))
    places[suspectsIn(request).indexOf('cart')]++
    expect(request.user.match(/^e\d+/gm)).toEqual(['e1', 'e2', 'e3', 'e4'])
    const [, id] = /^(e\d+) .*cpu rose/m.exec(request.user)
    expect(brief.evidence.find((fact) => fact.id === id)).toMatchObject({ component: 'cart', role: 'cpu' })
  }
  for (const count of places) expect(count).toBeGreaterThan(75)
})

test('an incident stays on its side of the split as others come', () => {
  const ids = (count: number) => {
    const { training, heldOut } = split('detective', many(count).reverse(), config.model)
    return [training, heldOut].map((side) => side.map(({ id }) => id))
  }
  const [[training, heldOut], [laterTraining, laterHeldOut]] = [ids(50), ids(90)]
  expect(new Set([...training, ...heldOut]).size).toBe(50)
  expect(training.length + heldOut.length).toBe(50)
  expect(laterTraining).toEqual(expect.arrayContaining(training))
  expect(laterHeldOut).toEqual(expect.arrayContaining(heldOut))
})
