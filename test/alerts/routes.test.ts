import { fastify } from 'fastify'
import { expect, test } from 'vitest'
import { alertRoutes } from '../../console/alerts.js'
import type { Alert } from '../../schemas/alert.js'
import { EnvironmentError } from '../../schemas/errors.js'
import { firing, world } from './world.js'

const GOOD = firing({ service: 'ledger' })

async function post(payload: unknown, failure?: Error) {
  const accepted: Alert[] = []
  const accept = async (alerts: Alert[]) => void (failure ? await Promise.reject(failure) : accepted.push(...alerts))
  const server = fastify().register(alertRoutes((await world()).store, accept))
  const body = typeof payload === 'string' ? payload : JSON.stringify(payload)
  const response = await server.inject({ method: 'POST', url: '/api/alerts', body })
  return { status: response.statusCode, message: response.json().message, accepted }
}

test.each([[{ version: '4', alerts: [GOOD] }], [[GOOD]], [GOOD]])('takes alerts in shape %#', async (payload) => {
  expect(await post(payload)).toEqual({ status: 200, accepted: [GOOD] })
})

test('answers 503, which Alertmanager retries, when Kafka has not taken them', async () => {
  expect(await post(GOOD, new EnvironmentError('no broker'))).toMatchObject({ status: 503, message: 'no broker' })
})

test.each([
  ['alert 1: labels', {}],
  ['alert 1: startsAt', { ...GOOD, startsAt: 'noon' }],
  ['alert 1: labels.code', { labels: { code: 500 } }],
  ['over 256 KiB', { ...GOOD, annotations: { text: 'x'.repeat(300_000) } }],
  ['nested more than', { ...GOOD, more: JSON.parse('['.repeat(99) + ']'.repeat(99)) }],
])('refuses a bad alert with "%s", and keeps the good one beside it', async (reason, bad) => {
  expect(await post([bad, GOOD])).toEqual({ status: 400, message: expect.stringContaining(reason), accepted: [GOOD] })
})

test.each([
  [400, 'must be JSON', '{'],
  [400, 'webhook body', '7'],
  [413, '8 MiB', ' '.repeat(9 * 2 ** 20)],
])('answers %d "%s"', async (status, reason, body) => {
  expect(await post(body)).toEqual({ status, message: expect.stringContaining(reason), accepted: [] })
})
