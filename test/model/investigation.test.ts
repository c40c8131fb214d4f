import { expect, test } from 'vitest'
import { createActivities } from '../../activities/activities.js'
import { MAX_UNCORROBORATED_CONFIDENCE } from '../../activities/agents/reviewer.js'
import { recordFeedback } from '../../activities/feedback/record.js'
import { estimateTokens } from '../../activities/model/request.js'
import { isReview } from '../../bench/model/scripted.js'
import type { Diagnosis } from '../../schemas/diagnosis.js'
import { tokensOf, type Usage } from '../../schemas/model.js'
import { config, incident, metrics, minute } from '../workflows/scenario.js'
import * as scenario from './scenario.js'
import { answerOf, blame, cartBurns, investigate, run, storeOf } from './scenario.js'
import { type Script, scriptedServer } from './scripted-server.js'

const promptsOf = (calls, expert: string): string[] =>
  calls.filter(({ agent }) => agent === expert).map(({ user }) => user)

test('the rules publish first; then the experts answer at once, on the same evidence, and review each other', async () => {
  const arrived = new Set<string>()
  const { calls, published, first, last, store } = await run(async (call) => {
    arrived.add(call.agent)
    await expect.poll(() => arrived.size, { timeout: 30_000 }).toBe(3)
    return blame(call, 'cart')
  })
  expect(published.map(({ reasoner }) => reasoner)).toEqual(['rules', 'scripted'])
  expect(answerOf(last)).toEqual(answerOf(first))
  expect(last).toMatchObject({ rejected: [], degraded: [], hypotheses: [{ service: 'cart', standing: 'agrees' }] })
  expect(new Set(calls.map(({ user }) => user.split('\n\n')[0])).size).toBe(1)
  expect(promptsOf(calls, 'onset')[1]).toMatch(/detective says .*cart changed.*\n.*diagnoser says/)
  expect(calls).toHaveLength(6)
  expect(await store.cases.get('abc123-1')).toBeUndefined()
})

test('an expert that another disputes answers again', async () => {
  const { calls, last } = await run((call) => {
    const remark = (agrees: boolean) => ({ comment: 'It only waits for the cart.', agrees })
    if (isReview(call.user))
      return { reply: { onset: remark(true), diagnoser: remark(true), detective: remark(false) } }
    return blame(call, call.agent === 'detective' && !call.user.includes('disagrees') ? 'payment' : 'cart')
  })
  expect(promptsOf(calls, 'detective')[2]).toMatch(/You said "payment.*\ndiagnoser disagrees: "It only waits/)
  expect(calls).toHaveLength(7)
  expect(last.hypotheses).toMatchObject([{ service: 'cart' }])
})

test('without cross-review each expert is asked once, and of its own model', async () => {
  const agents = { onset: 'small', diagnoser: 'rules' }
  const { calls, last } = await run((call) => blame(call, 'cart'), { agents, crossReview: false })
  expect(calls.map(({ agent, body }) => `${agent} ${body.model}`).sort()).toEqual(['detective scripted', 'onset small'])
  expect(last).toMatchObject({ reasoner: 'scripted', usage: { model: 'scripted, small' } })
})

test.each([{ contextTokens: 2500 }, { tokensPerIncident: 24_000 }])(
  'the least limit that is advised, %j, lets both experts call tools',
  async (limit) => {
    const { calls } = await run((call) => blame(call, 'cart'), limit)
    const offered = calls.filter(({ hasTools }) => hasTools).map(({ agent }) => agent)
    expect(offered.sort()).toEqual(['detective', 'diagnoser'])
  },
)

test('a refused claim goes back with the exact error, and a correction is accepted', async () => {
  const lie = { evidence: [{ id: 'e77', direction: 'up', baseline: 1, observed: 2 }] }
  const { calls, last } = await run((call) => blame(call, 'cart', call.user.includes('refused') ? {} : lie))
  expect(promptsOf(calls, 'detective')[1]).toContain('The Reviewer refused "cart [e77]": "there is no evidence e77"')
  expect(last).toMatchObject({ reasoner: 'scripted', rejected: [] })
})

test('results and errors of tools come back, a repeated call is refused, and the action set follows the calls', async () => {
  const look = { tool: 'get_entity', arguments: { service: 'catalog' } }
  const moves = [
    [look, { tool: 'get_series', arguments: { service: 'catalgo' } }],
    [look, { tool: 'run_sop', arguments: { service: 'catalog' } }],
  ]
  const { calls, last } = await run(
    (call, earlier) => (moves[earlier.length] ? { reply: moves[earlier.length] } : blame(call, 'cart')),
    { agents: { onset: 'rules', diagnoser: 'rules' } },
  )
  const [first, second, third] = promptsOf(calls, 'detective')
  expect(first).toContain('suggest:\nrun_sop {"service":"payment"}')
  expect(second).toMatch(
    /None of its signals left its baseline.*did you mean catalog.*suggest:\nrun_sop {"service":"catalog"}/s,
  )
  expect(third).toContain('suggest:\nlist_incidents {"service":"catalog"}')
  expect(last.steps.flatMap(({ caught = [] }) => caught)).toEqual(['invalidCall', 'repetition'])
})

test('a round that is recorded twice counts once', async () => {
  const { config } = await scriptedServer((call) => blame(call, 'cart'))
  const store = await storeOf(cartBurns())
  const activities = createActivities({ store, config: config(), publish: async () => {} })
  await activities.revise('abc123', 1)
  const { caseId } = await activities.openCase('abc123')
  const result = await activities.takeExpertTurn(caseId, { expert: 'detective', task: 'last', tokens: 5000 })
  for (const _ of [1, 2]) await activities.recordTurns(caseId, 0, [result])
  for (const _ of [1, 2]) await activities.closeCase(caseId)
  expect(await store.opinions.get('abc123')).toMatchObject({
    passes: 1,
    usage: result.usage,
    claims: [{ component: 'cart' }],
  })
})

const endless: Script = (call, earlier) => {
  const searches = ['cart', 'payment', 'catalog'].flatMap((service) =>
    ['get_series', 'run_sop', 'get_entity'].map((tool) => ({ tool, arguments: { service } })),
  )
  return call.hasTools ? { reply: searches.slice(earlier.length % 6) } : blame(call, 'cart')
}

test.each([
  ['never stops calling tools', 0, {}],
  ['also thinks for 1,500 tokens', 1500, {}],
  ['has long replies', 0, { replyTokens: 1400 }],
])('a model that %s ends with an answer, within the default tokens', async (_, thinking, settings) => {
  const { calls, last } = await run((call, earlier) => {
    if (call.body.max_tokens < thinking + 100)
      return { text: '', finishReason: 'length', usage: { completion_tokens: call.body.max_tokens } }
    return { ...endless(call, earlier), usage: { completion_tokens: thinking + 100 } }
  }, settings)
  expect(calls.filter(({ agent, hasTools }) => agent === 'detective' && hasTools).length).toBeGreaterThan(1)
  expect(last).toMatchObject({ hypotheses: [{ service: 'cart' }], degraded: [] })
  expect(tokensOf(last.usage)).toBeLessThanOrEqual(30_000)
})

test('a prompt that the server finds too long is shortened', async () => {
  const message = 'the request exceeds the available context size'
  const { last } = await run((call) => (call.hasTools ? { status: 400, message } : blame(call, 'cart')), {
    thinkingTokens: 0,
  })
  expect(last).toMatchObject({ hypotheses: [{ service: 'cart' }], degraded: [] })
})

test.each<[string, Script, string, object?]>([
  ['broken JSON', () => ({ text: '{"component": cart' }), 'the reply is not JSON'],
  ['a loop', () => ({ text: `{"reasoning":"${'cart '.repeat(200)}`, finishReason: 'length' }), 'cut off'],
  ['429', () => ({ status: 429, headers: { 'retry-after': '0.01' } }), 'answered 429'],
  ['500', () => ({ status: 500, headers: { 'retry-after': '0.01' } }), 'answered 500'],
  ['a hang', () => 'hang', 'no reply within 0.05 s', { timeout: '50ms' }],
  ['a spent hour', () => 'hang', 'model.tokensPerHour', { tokensPerHour: 100 }],
  ['a spent incident', () => 'hang', 'model.tokensPerIncident', { tokensPerIncident: 100 }],
])('after %s the rule-based diagnosis stands and says why', async (_, script, reason, settings = {}) => {
  const { first, last } = await run(script, settings)
  expect(answerOf(last)).toEqual(answerOf(first))
  expect(last).toMatchObject({ reasoner: 'rules', degraded: [expect.stringContaining(reason)] })
})

test('a server that was down is asked again at later checkpoints, three times in all', async () => {
  const { baseUrl, config, close } = await scriptedServer(() => 'hang')
  close()
  const store = await storeOf(cartBurns())
  let last: Diagnosis | undefined
  for (const count of [1, 2, 3, 4]) {
    await store.incidents.put(incident({ checkpointsMs: [33, 34, 35, 36].slice(0, count).map(minute) }), { due: false })
    last = (await investigate(store, config({ baseUrl }))).at(-1)
  }
  expect(last).toMatchObject({ modelPasses: 3, degraded: [expect.stringContaining('cannot be reached')] })
})

test('a hypothesis outlives a later pass in which the model is down', async () => {
  const down: Script = (call) => (call.user.includes('A person has said') ? { status: 401 } : blame(call, 'payment'))
  const { store, config, last } = await run(down)
  await recordFeedback(store, config(), last, { wrong: true })
  expect((await investigate(store, config())).at(-1)).toMatchObject({
    ...{ modelPasses: 2, hypotheses: [{ service: 'payment' }] },
    degraded: [expect.stringContaining('answered 401')],
  })
})

/** Five services burn CPU, so that there is always another to blame. */
const manySuspects = () =>
  [0, 1, 2, 3, 4].flatMap((index) =>
    metrics({ minutes: 40 })
      .filter(({ resource }) => resource.service === 'cart')
      .map((record) => ({ ...record, resource: { ...record.resource, service: `cart${index}` } })),
  )

test.each([false, true])(
  'a wrong answer is investigated again, three times, within the cap (model: %s)',
  async (useModel) => {
    const server = await scriptedServer((call) => blame(call, 'cart0'))
    const settings = useModel ? server.config() : config
    const store = await storeOf(manySuspects(), { ...scenario.open, resolvedAtMs: minute(39) })
    const answers = [(await investigate(store, settings)).at(-1) as Diagnosis]
    for (let round = 0; round < 4; round++) {
      await recordFeedback(store, settings, answers.at(-1) as Diagnosis, { wrong: true })
      answers.push(...(await investigate(store, settings)).slice(-1))
    }
    expect(answers.map(({ causes }) => causes[0].component)).toEqual(['cart0', 'cart1', 'cart2', 'cart3'])
    const last = answers[3]
    expect(last).toMatchObject({ dismissed: ['cart0', 'cart1', 'cart2'], resolvedAt: expect.any(String) })
    expect(last.ruledOut[0]).toMatchObject({ component: 'cart0', reason: 'a person marked it as wrong' })
    if (!useModel) return expect(server.calls).toEqual([])
    expect(server.calls.at(-1)?.user).toContain('the cause was not "cart0" or "cart1" or "cart2"')
    expect(tokensOf(last.usage as Usage)).toBeLessThanOrEqual(40_000)

    await recordFeedback(store, settings, last, { cause: 'cart0' })
    expect((await investigate(store, settings)).at(-1)?.causes[0].component).toBe('cart0')
  },
)

test('incomplete exploration, out of memory: 1,000 services are all scanned, and every prompt stays small', async () => {
  const story = metrics({ minutes: 38 }).filter(
    ({ timeUs, name }) => timeUs % 60e6 === 0 && timeUs >= minute(20) * 1000 && name !== 'memory_mb',
  )
  const records = Array.from({ length: 1000 }, (_, index) =>
    story
      .filter(({ resource }) => resource.service === (index % 2 ? 'cart' : 'catalog'))
      .map((record) => ({ ...record, resource: { ...record.resource, service: `service-${index}` } })),
  ).flat()
  const { calls, last } = await run((call) => blame(call, 'service-999'), {}, records)
  expect(last.steps[0].observation).toContain('signals of 1000 components')
  const sizes = calls.map(({ system, user }) => estimateTokens(system + user))
  expect(Math.max(...sizes)).toBeLessThan(5000)
  expect(JSON.stringify(last).length).toBeLessThan(200_000)
})

test('limited coverage, no cross-validation: absent signals are named, and agreement adds no confidence', async () => {
  const agree: Script = (call) => blame(call, 'cart')
  const { calls, last } = await run(agree, {}, metrics({ minutes: 40 }))
  expect(calls[0].user).toMatch(/Missing: "no logs.*\nMissing: "no traces/)
  expect(last.causes[0].confidence).toBeLessThanOrEqual(MAX_UNCORROBORATED_CONFIDENCE)
  const withLogs = await run(agree, {}, [...metrics({ minutes: 40 }), ...scenario.errorLines('cart', 'timed out')])
  expect(withLogs.calls[0].user).toContain('timed out')
  expect(withLogs.last.causes[0].confidence).toBeGreaterThan(last.causes[0].confidence)
})
