import { afterAll, expect, test } from 'vitest'
import { skipOrFail } from '../skipping.js'
import { startPostgres } from '../store/postgres-server.js'
import { notifying, revision, webhook } from './notifying.js'
import { receiver } from './receivers.js'
import { firing } from './world.js'

const postgres = await startPostgres().catch(skipOrFail)
afterAll(() => postgres?.stop())

test.skipIf(!postgres)('in PostgreSQL, alerts are joined, and two processes share the outbox', async () => {
  const [server, url] = [await receiver(), await postgres?.place()]
  const [a, b] = [await notifying([webhook(server.url)], url), await notifying([webhook(server.url)], url)]
  await a.telemetry()
  await a.alert(firing({ service: 'orders' }), firing({ env: 'nul\u0000', service: 'nul\u0000' }))
  await a.pass(15)
  for (let sequence = 1; sequence <= 10; sequence++)
    await a.tell(revision(sequence, sequence % 2 ? 'orders' : 'ledger'))
  expect((await b.store.alerts.enriched(9)).map(({ role }) => role).sort()).toEqual(['symptom', 'unknown'])

  b.clock.ms = a.now()
  await Promise.all([a.deliver(), b.deliver()])
  expect(server.accepted().map(({ diagnosis }) => diagnosis.sequence)).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9, 10])

  await a.store.alerts.prune(a.now())
  await a.store.deliveries.prune(a.now())
  expect(await b.store.alerts.enriched(9)).toEqual([])
  expect(await b.store.deliveries.history('hook', revision(1).incidentId)).toEqual([])
})
