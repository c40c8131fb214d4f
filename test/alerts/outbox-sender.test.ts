import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { notifying, revision, webhook } from './notifying.js'
import { receiver } from './receivers.js'

function storeFile() {
  const folder = mkdtempSync(join(tmpdir(), 'faultline-outbox-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  return join(folder, 'store.db')
}

test('retries back off, obey Retry-After, keep their order and outlive the process', async () => {
  const statuses = [500, 500, 401, 429]
  const triedAtMs: number[] = []
  const server = await receiver(() => {
    triedAtMs.push(clock.ms)
    const status = statuses.shift() ?? 200
    return { status, headers: status === 429 ? { 'retry-after': '30' } : undefined }
  })
  const file = storeFile()
  const first = await notifying([webhook(server.url)], file)
  let { clock } = first
  await first.tell(revision(1))
  await first.tell(revision(2, 'orders'))
  await first.deliver(10)
  const second = await notifying([webhook(server.url)], file)
  clock = Object.assign(second.clock, clock)
  await second.deliver(40)
  expect(triedAtMs.map((ms) => (ms - triedAtMs[0]) / 1000)).toEqual([0, 1, 3, 7, 37, 37])
  expect(server.accepted().map(({ event }) => event)).toEqual(['opened', 'revised'])
})

test('a refused message is given up at once and a failing one after a day, and neither blocks the next', async () => {
  const server = await receiver(({ body }) => ({ status: [400, 500, 200][JSON.parse(body).diagnosis.sequence - 1] }))
  const { tell, deliver, clock, logged } = await notifying([webhook(server.url)])
  for (const [index, culprit] of ['ledger', 'orders', 'gateway'].entries()) await tell(revision(index + 1, culprit))
  await deliver(1)
  clock.ms += 24 * 3_600_000
  await deliver()
  expect(server.requests.map(({ status }) => status)).toEqual([400, 500, 500, 200])
  expect(logged.filter((line) => JSON.stringify(line).includes('gave up'))).toHaveLength(2)
})

test('of several processes only one sends each, and another takes over from one that died', async () => {
  const server = await receiver()
  const file = storeFile()
  const [a, b] = [await notifying([webhook(server.url)], file), await notifying([webhook(server.url)], file)]
  for (let index = 0; index < 10; index++) await a.tell(revision(1, 'ledger', { incidentId: `incident-${index}` }))
  expect(await a.store.deliveries.claim('hook', a.now(), 30_000)).toBeDefined()
  await Promise.all([a.deliver(), b.deliver()])
  expect(server.requests).toHaveLength(9)
  await b.deliver(30)
  expect(
    server
      .accepted()
      .map(({ id }) => id)
      .sort(),
  ).toEqual(Array.from({ length: 10 }, (_, index) => `incident-${index}-1`))
})

test('a sink that never answers holds up no other', async () => {
  const [dead, alive] = [await receiver(() => 'never'), await receiver()]
  const { tell, senders, logged } = await notifying([webhook(dead.url, { name: 'dead' }), webhook(alive.url)])
  await tell(revision(1))
  await tell(revision(2, 'orders'))
  for (const sender of senders) onTestFinished(sender.start())
  await vi.waitFor(() => expect([dead.requests.length, alive.requests.length]).toEqual([1, 2]), 30_000)
  expect(JSON.stringify(logged)).not.toContain('dead')
  dead.close()
})

test('no secret reaches the log, and no redirect is followed', async () => {
  const elsewhere = await receiver()
  const redirecting = await receiver(() => ({ status: 307, headers: { location: elsewhere.url } }))
  const breaking = await receiver(() => {
    breaking.close()
    return 'never'
  })
  const { tell, deliver, logged } = await notifying(
    [redirecting, breaking].map(({ url }, index) => ({
      type: 'pagerduty',
      name: `pager-${index}`,
      url: `${url.replace('//', '//user:SECRET%20@')}/SECRET`,
      routingKey: 'SECRET',
    })),
  )
  await tell(revision(1))
  await deliver(1)
  expect(logged).toMatchObject([{ reason: 'HTTP 307' }, { sink: 'pager-1' }])
  expect(JSON.stringify(logged)).not.toContain('SECRET')
  expect(redirecting.requests[0].headers.authorization).toBe(`Basic ${btoa('user:SECRET ')}`)
  expect(elsewhere.requests).toEqual([])
})
