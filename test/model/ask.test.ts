import { expect, test, vi } from 'vitest'
import { z } from 'zod'
import { createAsk, modelFor } from '../../activities/model/ask.js'
import { givingUpOnHangs, withHourlyCap, withMemoryWatch, withRetries } from '../../activities/model/limits.js'
import { promptTokensOf } from '../../activities/model/request.js'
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
  expect(calls[0].body).toMatchObject({ max_tokens: 50, response_format: { json_schema: { strict: true, schema } } })
})

test.each<[Scripted, object]>([
  [{ text: '<think>{no}</think>\n```json\n{"cause":"cart"}\n```' }, CART],
  [{ text: 'It was the cart.' }, { problem: 'the reply is not JSON' }],
  [{ text: '{"cause":"ca', finishReason: 'length' }, { problem: 'the reply was cut off at its token limit' }],
  [{ reply: { cause: 7 } }, { problem: expect.stringContaining('wrong form: cause') }],
])('reads %j', async (scripted, expected) => {
  expect(await (await asking(() => scripted)).ask(request)).toMatchObject(expected)
})

test('a parameter that a model refuses by name is left out from then on', async () => {
  const { ask, calls } = await asking(({ body }) => {
    const refused = ['max_tokens', 'temperature', 'response_format'].find((name) => name in body)
    return refused ? { status: 400, message: `Unsupported parameter: '${refused}'` } : CART
  })
  await ask(request)
  await ask(request)
  expect(calls).toHaveLength(5)
  expect(Object.keys(calls[4].body)).toEqual(['model', 'messages', 'max_completion_tokens'])
})

test.each<[Scripted, number, string]>([
  [{ status: 400 }, 1, 'answered 400'],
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

test('a prompt that cannot fit an 8k context is never sent', async () => {
  const { ask, calls } = await asking(() => CART)
  await expect(ask({ ...request, user: '7 '.repeat(8200) })).rejects.toThrow('does not fit')
  expect(calls).toEqual([])
})

test('workers that share a store share the hourly cap, calls in flight included, until the hour has passed', async () => {
  const { ask, calls } = await asking(() => CART)
  const path = `${temporaryFolder()}/store.db`
  const [first, second] = [await testStore(path), await testStore(path)]
  const cap = promptTokensOf(request) + request.maxTokens
  const held = await first.tokens.reserve(1, cap, Date.now())
  await expect(withHourlyCap(ask, second.tokens, cap)(request)).rejects.toThrow('model.tokensPerHour')
  await first.tokens.settle(held as string, 0)
  await withHourlyCap(ask, second.tokens, cap)(request)
  await expect(withHourlyCap(ask, first.tokens, cap)(request)).rejects.toThrow('model.tokensPerHour')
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
