import { expect, it, onTestFinished, vi } from 'vitest'
import { createConsole } from '../../console/server.js'
import { Config } from '../../schemas/config/config.js'
import { EnvironmentError } from '../../schemas/errors.js'
import { openStore } from '../../store/store.js'
import { eventRoutes } from '../../streams/ingest/http/events.js'
import { Summarizer } from '../../streams/summarizer/summarizer.js'
import { logAt, START_MS } from '../pipeline/telemetry.js'

async function serve(...environments: string[]) {
  const store = await openStore(':memory:')
  const summarizer = new Summarizer({ windowMs: 10_000, limits: Config.parse({}).limits })
  const line = logAt(START_MS)
  for (const environment of environments) summarizer.add({ ...line, resource: { ...line.resource, environment } })
  for (const window of summarizer.closeThrough(START_MS + 10_000)) await store.windows.put(window)
  const accept = vi.fn(async () => {})
  const server = createConsole({ accept, waitingFor: () => [], plugins: [eventRoutes(accept, store)] })
  onTestFinished(() => server.close().then(store.close))
  // What `curl -d` sends, whatever the body.
  const headers = { 'content-type': 'application/x-www-form-urlencoded' }
  return { accept, post: (payload: string) => server.inject({ method: 'POST', url: '/api/events', headers, payload }) }
}

it.each([
  ['service=cart&version=1.4', { kind: 'deploy', text: 'version 1.4', resource: { service: 'cart' } }],
  [
    '{"node": "n1", "kind": "change", "text": "new kernel"}',
    { kind: 'change', text: 'new kernel', resource: { node: 'n1' } },
  ],
  ['service=cart&time=2024-01-01T00:00:10Z', { timeUs: (START_MS + 10_000) * 1000 }],
])('takes %s into the only environment', async (body, event) => {
  const { accept, post } = await serve('production')
  expect((await post(body)).json()).toMatchObject({ environment: 'production' })
  expect(accept.mock.calls).toMatchObject([[[{ signal: 'event', ...event }]]])
})

it.each([
  ['"service" or the "node"', 'version=1', 400],
  ['one of production, staging', 'service=cart', 400],
  ['enviroment', 'service=cart&enviroment=staging', 400],
  ['one JSON object', '{"service": ', 400],
  ['has closed', 'service=cart&environment=staging&time=2024-01-01T00:00:09Z', 400],
  ['future', 'service=cart&environment=staging&time=2999-01-01T00:00:00Z', 400],
  ['16 KiB', 'x'.repeat(20_000), 413],
])('refuses with: %s', async (message, body, status) => {
  const { accept, post } = await serve('production', 'staging')
  const response = await post(body)
  expect([response.statusCode, response.json().message]).toEqual([status, expect.stringContaining(message)])
  expect(accept).not.toHaveBeenCalled()
})

it('answers 503 when Kafka has not accepted it', async () => {
  const { accept, post } = await serve()
  accept.mockRejectedValue(new EnvironmentError('Kafka is down'))
  expect((await post('service=cart')).statusCode).toBe(503)
})
