import { once } from 'node:events'
import { createServer, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { json } from 'node:stream/consumers'
import { expect, onTestFinished, test, vi } from 'vitest'
import { Config } from '../../schemas/config/config.js'
import { Experience } from '../../schemas/experience.js'
import { checkModels } from '../../service/doctor/model.js'
import { caseOf, installation } from './installation.js'

type Reply = (input: string[], response: ServerResponse) => void

/** Texts about a pool mean the same, and no others do. As in some real models, any two are 90% alike. */
function byTopic(): Reply {
  const topics: string[] = []
  return (input, response) => {
    const data = input.map((text, index) => {
      const topic = /pool|free connection/.test(text) ? 'pool' : text
      if (!topics.includes(topic)) topics.push(topic)
      return { index, embedding: [3, ...Array.from({ length: 20 }, (_, at) => Number(topics[at] === topic))] }
    })
    response.end(JSON.stringify({ data: data.toReversed() }))
  }
}

async function endpoint(reply: Reply) {
  const requests: { input: string[]; authorization?: string }[] = []
  const server = createServer(async (request, response) => {
    const { input } = (await json(request)) as { input: string[] }
    requests.push({ input, authorization: request.headers.authorization })
    reply(input, response.setHeader('content-type', 'application/json'))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  for (const name of ['FAULTLINE_MODEL', 'OPENAI_BASE_URL']) vi.stubEnv(name, '')
  vi.stubEnv('OPENAI_API_KEY', 'sk-for-the-model')
  onTestFinished(() => {
    server.close().closeAllConnections()
    vi.unstubAllEnvs()
  })
  return { requests, baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1` }
}

const logging = (service: string, signal: string, role: string) =>
  caseOf([service, 0.6, { 'error-log': { modality: 'log', signal, sample: 'a sample line' }, [role]: {} }])
const later = logging('search', 'timed out waiting for a free connection', 'memory')

async function taught(model: object) {
  const taught = await installation({ settings: Config.parse({ model }) })
  await taught.teach(logging('cart', 'connection pool exhausted', 'cpu'), 'cart', 'code', { note: 'Raise the pool.' })
  await taught.teach(logging('mail', 'unknown recipient', 'disk'), 'mail')
  return taught
}

test('a message that means the same finds a precedent that the signs miss, and changes no cause', async () => {
  const { baseUrl, requests } = await endpoint(byTopic())
  const offline = await (await taught({ baseUrl })).diagnose(later)
  expect([offline.precedents, requests]).toEqual([[], []])

  const { diagnose } = await taught({ baseUrl, embeddings: { name: 'embedder' } })
  const { precedents, steps, causes, degraded } = await diagnose(later)
  expect(precedents).toMatchObject([{ incidentId: 'i1', lesson: expect.stringContaining('Raise the pool.') }])
  expect(steps.at(-1)?.observation).toContain('free connection" is 100% like "connection pool exhausted" in i1')
  expect([causes, degraded]).toEqual([offline.causes, []])

  await diagnose(later)
  const sent = requests.flatMap(({ input }) => input)
  expect(sent).toEqual([...new Set(sent)])
  expect(sent.join()).not.toMatch(/sample line|Raise|cart|search/)
  expect(requests[0].authorization).toBe('Bearer sk-for-the-model')
})

test("another server than the model's is not given the key", async () => {
  const { baseUrl, requests } = await endpoint(byTopic())
  await taught({ embeddings: { name: 'embedder', baseUrl } })
  expect(requests.map(({ authorization }) => authorization)).toEqual(['Bearer none'])
})

const sending =
  (data: unknown): Reply =>
  (_, response) =>
    response.end(JSON.stringify({ data }))
const ragged: Reply = (input, response) =>
  sending(input.map((_, at) => ({ embedding: Array(at + 1).fill(1) })))(input, response)

test.each<[string, Reply, string?]>([
  ['answered 500', (_, response) => response.writeHead(500).end()],
  ['no reply within', () => {}, '20ms'],
  ['did not answer with embeddings', sending('none')],
  ['without an embedding', sending([])],
  ['differ in length', ragged],
])(
  'when it fails (%s), the signs still count, the diagnosis says so, and it is left alone',
  async (why, reply, timeout) => {
    const { baseUrl, requests } = await endpoint(reply)
    const { diagnose } = await taught({ timeout, embeddings: { name: 'embedder', baseUrl } })
    const { precedents, degraded } = await diagnose(logging('search', 'pool is empty', 'cpu'))
    expect(precedents).toMatchObject([{ incidentId: 'i1' }])
    expect(degraded).toEqual([expect.stringMatching(new RegExp(`^Precedents were found by their signs alone.*${why}`))])
    expect(requests.length).toBeLessThan(2)
  },
)

test('doctor tries the endpoint', async () => {
  const { baseUrl } = await endpoint(sending([]))
  const { value } = await checkModels(Config.parse({ model: { embeddings: { name: 'embedder', baseUrl } } })).next()
  expect(value).toMatchObject({ status: 'warn', text: expect.stringContaining('embedder: the server left') })
})

test('experience that was stored without messages still opens', async () => {
  const [{ messages, ...older }] = await (await taught({})).store.knowledge.experience()
  expect([messages, Experience.parse(older).messages]).toEqual([['unknown recipient'], []])
})
