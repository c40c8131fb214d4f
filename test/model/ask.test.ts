import { expect, test, vi } from 'vitest'
import { z } from 'zod'
import { createAsk } from '../../activities/model/ask.js'
import { givingUpOnHangs, withHourlyCap, withMemoryWatch, withRetries } from '../../activities/model/limits.js'
import { promptTokensOf, ToolCalls } from '../../activities/model/request.js'
import { modelFor } from '../../activities/model/settings.js'
import { problemsOfSettings } from '../../activities/model/team.js'
import { Config } from '../../schemas/config/config.js'
import { temporaryFolder, testStore } from '../workflows/scenario.js'
import { type Script, type Scripted, scriptedServer } from './scripted-server.js'

const request = {
  agent: 'detective',
  system: 'S',
  user: 'U',
  reply: z.object({ cause: z.string() }),
  maxTokens: 50,
} as const
const CART = { reply: { cause: 'cart' } }

async function asking(script: Script, settings = {}) {
  const server = await scriptedServer(script)
  return { ...server, ask: withRetries(createAsk(server.config(settings))) }
}

test('a model is used only when one is named, and an agent may have its own or none', async () => {
  const { config } = await scriptedServer(() => CART)
  expect(modelFor(Config.parse({}), 'onset')).toBeUndefined()
  const mixed = config({ agents: { onset: 'small', judge: 'rules' } })
  const names = () => (['onset', 'judge', 'detective'] as const).map((agent) => modelFor(mixed, agent))
  expect(names()).toEqual(['small', undefined, 'scripted'])
  vi.stubEnv('FAULTLINE_MODEL', 'large')
  expect(names()).toEqual(['small', undefined, 'large'])
  vi.unstubAllEnvs()
})

test('the schema is both enforced and shown, and the usage is what the server counted', async () => {
  const { ask, calls } = await asking(() => CART)
  expect(await ask(request)).toMatchObject({ ...CART, usage: { model: 'scripted', inputTokens: 11, outputTokens: 4 } })
  expect(calls[0].user).toBe('U\nReply with JSON only: {"cause":string}')
  const schema = { required: ['cause'], additionalProperties: false }
  expect(calls[0].body).toMatchObject({
    max_tokens: 4050,
    reasoning_effort: 'low',
    response_format: { json_schema: { strict: true, schema } },
  })
})

test.each<[Scripted, object]>([
  [{ text: '<think>{no}</think>\n```json\n{"cause":"cart"}\n```' }, CART],
  [{ text: 'It was the cart.' }, { problem: 'the reply is not JSON' }],
  [{ text: '{"cause":"ca', finishReason: 'length' }, { problem: 'the reply was cut off at its token limit' }],
  [{ text: '', finishReason: 'length' }, { problem: expect.stringContaining('model.thinkingTokens') }],
  [{ text: '', message: { refusal: 'No.' } }, { problem: 'the model declined to answer' }],
  [{ text: '{}', usage: { total_tokens: 911 } }, { usage: { inputTokens: 11, outputTokens: 900 } }],
  [{ reply: { cause: 7 } }, { problem: expect.stringContaining('wrong form: cause') }],
])('reads %j', async (scripted, expected) => {
  expect(await (await asking(() => scripted)).ask(request)).toMatchObject(expected)
})

test('a parameter that a model refuses by name is left out from then on', async () => {
  const { ask, calls } = await asking(({ body }) => {
    const refused = ['max_tokens', 'temperature', 'reasoning_effort', 'response_format'].find((name) => name in body)
    return refused ? { status: 400, message: `Unsupported parameter: '${refused}'` } : CART
  })
  await ask(request)
  await ask(request)
  expect(calls).toHaveLength(6)
  expect(Object.keys(calls[5].body)).toEqual(['model', 'messages', 'max_completion_tokens'])
})

test.each<[Scripted, number, string]>([
  [{ status: 400 }, 2, 'answered 400'],
  [{ status: 401, message: 'bad key sk-abc' }, 1, 'answered 401; check OPENAI_API_KEY'],
  [{ status: 429, headers: { 'retry-after': '3600' } }, 1, 'answered 429'],
  [{ status: 500, headers: { 'retry-after': '0.01' } }, 3, 'answered 500'],
  [{ status: 200 }, 1, 'did not answer with a chat completion'],
])('%j is tried %i times', async (scripted, attempts, reason) => {
  const { ask, calls } = await asking(() => scripted)
  await expect(ask(request)).rejects.toThrow(reason)
  expect(calls).toHaveLength(attempts)
})

test('the next attempt waits as long as Retry-After says', async () => {
  const { ask, calls } = await asking((_, earlier) =>
    earlier.length ? CART : { status: 429, headers: { 'retry-after': '1.5' } },
  )
  expect(await ask(request)).toMatchObject(CART)
  expect(calls[1].atMs - calls[0].atMs).toBeGreaterThan(1400)
})

test('a model that has hung is not waited for again, and another still is', async () => {
  const { config } = await scriptedServer(() => 'hang')
  const settings = config({ timeout: '20ms', agents: { onset: 'other' } })
  const attempt = vi.fn(createAsk(settings))
  const ask = givingUpOnHangs(attempt, settings)
  for (const agent of ['detective', 'diagnoser', 'onset'] as const) {
    await expect(ask({ ...request, agent })).rejects.toThrow('no reply within 0.02 s')
  }
  expect(attempt.mock.calls.map(([{ agent }]) => agent)).toEqual(['detective', 'onset'])
})

test('a prompt that cannot fit the context is never sent, and thinking gets what the context or the total leaves', async () => {
  const { ask, calls } = await asking(() => CART, { contextTokens: 2000 })
  await expect(ask({ ...request, user: '7 '.repeat(2000) })).rejects.toThrow('does not fit')
  await ask(request)
  await ask({ ...request, totalTokens: 1000 })
  expect(calls.map(({ body }) => body.max_tokens + promptTokensOf(request))).toEqual([2000, 1000])
})

test('thinking gives way if the server finds the context too short for it', async () => {
  const message = "This model's maximum context length is 2048 tokens. However, you requested more."
  const { ask, calls } = await asking(({ body }) => (body.max_tokens > 2000 ? { status: 400, message } : CART))
  expect(await ask(request)).toMatchObject(CART)
  expect(calls.map(({ body }) => body.max_tokens)).toEqual([4050, 2050, 1050])
})

const LOOK = [{ tool: 'look', arguments: { at: 'cart' } }]
const withTools = {
  ...request,
  reply: ToolCalls,
  tools: [{ name: 'look', description: 'Looks.', input: z.object({ at: z.string().max(9) }) }],
}
const sent = ({ body }) =>
  ['tools', 'tool_choice', 'response_format'].filter((name) => name in body).join() +
  (JSON.stringify(body).includes('maxLength') ? ' with limits' : '')

test.each([
  ['nothing', /^$/, '', 'tools,tool_choice with limits'],
  [
    "a schema's limits",
    /limits/,
    "Invalid schema: In context=('properties', 'at'), 'maxLength' is not permitted",
    'tools,tool_choice',
  ],
  ['a forced call', /choice/, 'Thinking may not be enabled when tool_choice forces tool use.', 'tools with limits'],
  ['tools', /tools/, 'registry/small does not support tools', 'response_format with limits'],
  ['something that it does not name', /tools|format/, 'Bad request', ''],
])(
  'a server that refuses %s still gives calls of tools, and is not sent that again',
  async (_, refused, message, kept) => {
    const { ask, calls } = await asking((call) =>
      refused.test(sent(call)) ? { status: 400, message } : { reply: LOOK },
    )
    expect(await ask(withTools)).toMatchObject({ reply: { calls: LOOK } })
    const before = calls.length
    await ask(withTools)
    expect(calls.slice(before).map(sent)).toEqual([kept])
    expect(calls.at(-1).system.includes('look {"at":string}: Looks.')).toBe(!kept.includes('tools'))
  },
)

test("a schema that llama.cpp could not enforce is sent again without its limits, whatever the model's words", async () => {
  const failure = { status: 500, message: 'Failed to parse input at pos 22: The temperature is too high' }
  const { ask, calls } = await asking((call) => (/limits/.test(sent(call)) ? failure : { reply: LOOK }))
  expect(await ask(withTools)).toMatchObject({ reply: { calls: LOOK } })
  expect(calls.map(sent)).toEqual(['tools,tool_choice with limits', 'tools,tool_choice'])
})

test('a server that takes tools and calls none is asked for JSON from then on', async () => {
  const { ask } = await asking(({ body }) => (body.tools ? { text: 'I would look at the cart.' } : { reply: LOOK }))
  expect([await ask(withTools), await ask(withTools)]).toMatchObject([
    { problem: 'the reply is not JSON' },
    { reply: { calls: LOOK } },
  ])
})

test.each([
  ['prose', 'The cause is most likely', true],
  ['thinking', '<think>Which tool', false],
])('only prose shows that tools are ignored, when a reply is cut off in %s', async (_, text, isJson) => {
  const { ask, calls } = await asking(() => ({ text, finishReason: 'length' }))
  await ask(withTools)
  await ask(withTools)
  expect(calls.map(({ body }) => 'tools' in body)).toEqual([true, !isJson])
})

test("an agent may have a server of its own, which gets its own key and never the other's", async () => {
  const [common, own] = [await scriptedServer(() => CART), await scriptedServer(() => CART)]
  vi.stubEnv('OPENAI_API_KEY', 'common').stubEnv('OWN_KEY', 'own')
  const { baseUrl } = own
  const agents = {
    onset: { baseUrl },
    diagnoser: { name: 'big', baseUrl, apiKeyEnv: 'OWN_KEY', reasoningEffort: 'high' },
  }
  const ask = createAsk(common.config({ agents }))
  for (const agent of ['detective', 'onset', 'diagnoser'] as const) await ask({ ...request, agent })
  vi.unstubAllEnvs()
  const seen = ({ calls }) => calls.map(({ key, body }) => `${body.model} ${body.reasoning_effort} ${key}`)
  expect([seen(common), seen(own)]).toEqual([
    ['scripted low Bearer common'],
    ['scripted low Bearer none', 'big high Bearer own'],
  ])
})

test.each([
  [{}, undefined],
  [{ replyTokens: 1400 }, undefined],
  [{ replyTokens: 9000 }, /tokensPerIncident \(40000\) is too low.*raise it to 46000/],
  [{ tokensPerHour: 5000 }, /tokensPerHour \(5000\) is too low/],
  [{ contextTokens: 2000, replyTokens: 1800, agents: { onset: 'rules', diagnoser: 'rules' } }, /no room for a prompt/],
  [{ agents: { detective: { contextTokens: 2048 } } }, /detective's contextTokens \(2048\).*tools; raise it to 2500/],
  [{ contextTokens: 2048, maxTurns: 1 }, undefined],
  [{ tokensPerIncident: 10_000 }, /too little for the experts to call tools; raise it to 24000/],
  [{ agents: { onset: { apiKeyEnv: 'FAULTLINE_TEST_UNSET' } } }, /FAULTLINE_TEST_UNSET, the onset's key, is not set/],
])('what is wrong with the settings %j is known at the start', (model, problem) => {
  const problems = problemsOfSettings(Config.parse({ model: { name: 'some', ...model } }))
  expect(problems).toEqual(problem ? [expect.stringMatching(problem)] : [])
})

test('workers that share a store share the hourly cap, calls in flight included, until the hour has passed', async () => {
  const { ask, calls } = await asking(() => CART)
  const path = `${temporaryFolder()}/store.db`
  const [first, second] = [await testStore(path), await testStore(path)]
  const cap = promptTokensOf(request) + request.maxTokens
  const config = Config.parse({ model: { tokensPerHour: cap } })
  const held = await first.tokens.reserve(1, cap, Date.now())
  await expect(withHourlyCap(ask, second.tokens, config)(request)).rejects.toThrow('model.tokensPerHour')
  await first.tokens.settle(held as string, 0)
  await withHourlyCap(ask, second.tokens, config)(request)
  await expect(withHourlyCap(ask, first.tokens, config)(request)).rejects.toThrow('model.tokensPerHour')
  expect(calls).toHaveLength(1)
  expect(await first.tokens.reserve(cap, cap, Date.now() + 3_600_000)).toBeDefined()
})

test('out of memory: the model is shed first when the heap is nearly full', async () => {
  const { ask, calls } = await asking(() => CART)
  const heap = { used_heap_size: 90, heap_size_limit: 100 }
  await expect(withMemoryWatch(ask, () => heap)(request)).rejects.toThrow('short of memory')
  heap.used_heap_size = 50
  await withMemoryWatch(ask, () => heap)(request)
  expect(calls).toHaveLength(1)
})
