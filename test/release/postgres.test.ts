import { afterAll, onTestFinished, test } from 'vitest'
import { openStore } from '../../store/store.js'
import { skipOrFail } from '../skipping.js'
import { execute, startPostgres } from '../store/postgres-server.js'
import { fixture } from './fixtures.js'
import { expectWholeStore } from './whole-store.js'

const server = await startPostgres().catch(skipOrFail)
afterAll(() => server?.stop())

test.skipIf(!server)("the release's PostgreSQL store opens whole", async () => {
  // Only psql knows these two commands.
  await execute(server.url, String(fixture('postgres.sql.gz')).replace(/^\\(un)?restrict .*$/gm, ''))
  const store = await openStore(server.url)
  onTestFinished(store.close)
  await expectWholeStore(store, 'postgres')
})
