import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest'
import { takeExpertTurn } from '../../activities/agents/expert.js'
import { briefOf } from '../../activities/agents/prompt-context.js'
import { createAsk } from '../../activities/model/ask.js'
import { writeTasks } from '../../training/incidents.js'
import { Registry } from '../../training/registry.js'
import { adapterServer } from '../../training/serve.js'
import { split } from '../../training/tasks.js'
import { train } from '../../training/train.js'
import { config, many, scratchFolder, solved } from './incidents.js'
import { scriptedWorker } from './scripted-worker.js'

beforeEach(() => {
  const quiet = vi.spyOn(console, 'error').mockImplementation(() => {})
  return () => quiet.mockRestore()
})

function installation(incidents = many(45)) {
  const home = scratchFolder()
  const [path, registry] = [join(home, 'tasks.json'), new Registry(join(home, 'adapters'))]
  writeTasks(path, incidents)
  async function run({ startWorker }: ReturnType<typeof scriptedWorker>, steps = 3) {
    const plan = { path, experts: ['detective' as const], base: 'tiny', steps, seed: 1 }
    return (await train(plan, { config, registry, startWorker }).next()).value
  }
  return { path, registry, run }
}

test('an adapter has to beat the one in use, and a rollback brings back the one before', async () => {
  const { registry, run } = installation()
  const first = await run(scriptedWorker(1))
  expect(first).toMatchObject({ name: 'detective-1', rival: 'tiny', status: 'promoted' })
  expect([first.before.accuracy, first.after.accuracy]).toEqual([0, 1])
  expect(await run(scriptedWorker(1))).toMatchObject({ name: 'detective-2', rival: 'detective-1', status: 'refused' })
  expect(await run(scriptedWorker(2))).toMatchObject({ name: 'detective-3', rival: 'detective-1', status: 'promoted' })

  expect(registry.rollBack('detective').name).toBe('detective-3')
  expect(registry.current('detective').name).toBe('detective-1')
  registry.rollBack('detective')
  expect(registry.current('detective')).toBeUndefined()
  expect(() => registry.rollBack('detective')).toThrow('nothing to roll back')
})

test('it learns from rewards between 0 and 1, on every training incident and on none that is held out', async () => {
  const incidents = many(45).map((one) => ({ ...one, diagnosis: { ...one.diagnosis, missing: [`(${one.id})`] } }))
  const worker = scriptedWorker(1)
  await installation(incidents).run(worker, 12)
  const shown = worker.seen.sampled.flat().map(({ messages }) => /\((incident \d+)\)/.exec(messages[1].content)[1])
  const { training } = split('detective', incidents, config.model)
  expect(new Set(shown)).toEqual(new Set(training.map(({ id }) => id)))
  expect(worker.seen.rewards[0]).toEqual(Array(4).fill([0.25, 1]))
})

test('a run that died goes on with the tasks that it would have had, though its source has changed', async () => {
  const unbroken = scriptedWorker(1)
  await installation().run(unbroken)
  const { path, registry, run } = installation()
  const [dying, resumed] = [scriptedWorker(1, 2), scriptedWorker(1)]
  await expect(run(dying)).rejects.toThrow('killed')
  expect(registry.all()).toEqual([])
  writeTasks(path, [])
  expect(await run(resumed)).toMatchObject({ steps: 3, status: 'promoted' })
  expect([...dying.seen.sampled, ...resumed.seen.sampled]).toEqual(unbroken.seen.sampled)
  expect([dying.seen.running, resumed.seen.running]).toEqual([0, 0])
  expect(readdirSync(join(registry.folder, 'unfinished'))).toEqual([])
})

async function served() {
  const { registry, run } = installation()
  await run(scriptedWorker(2))
  const server = await adapterServer(registry, scriptedWorker(0).startWorker)
  onTestFinished(() => server.close())
  return { registry, server }
}

test('an agent gets the adapter in use from the server, and the base model as soon as that is rolled back', async () => {
  const { registry, server } = await served()
  vi.stubEnv('OPENAI_BASE_URL', `${await server.listen({ host: '127.0.0.1', port: 0 })}/v1`)
  onTestFinished(() => void vi.unstubAllEnvs())
  const settings = { ...config, model: { ...config.model, agents: { detective: 'detective' } } }
  const turn = { expert: 'detective', task: 'answer', tokens: 15_000 } as const
  const talk = {
    brief: briefOf(solved().diagnosis),
    refusals: [],
    remarks: [],
    longestOutput: 0,
    opinion: { claims: [] },
  }
  const answer = () => takeExpertTurn(createAsk(settings), settings, talk, turn)
  expect(await answer()).toMatchObject({ claim: { component: 'cart' }, usage: { inputTokens: 400 } })
  registry.rollBack('detective')
  expect((await answer()).claim.component).toBe('ads')
})

test.each([
  [{ model: 'onset' }, 404, 'ask for detective'],
  [{ messages: [] }, 400, 'messages'],
  [{ stream: true }, 400, 'streaming is not supported'],
  [{ tools: [] }, 400, 'tools are not supported'],
  [{ max_tokens: 9000 }, 400, 'context'],
])('the server explains what is wrong with %j', async (changes, status, message) => {
  const payload = { model: 'detective', messages: [{ role: 'user', content: 'Who?' }], ...changes }
  const response = await (await served()).server.inject({ method: 'POST', url: '/v1/chat/completions', payload })
  expect([response.statusCode, response.json().error.message]).toEqual([status, expect.stringContaining(message)])
})
