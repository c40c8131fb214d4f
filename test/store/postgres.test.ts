import { inspect } from 'node:util'
import { afterAll, describe, expect, test } from 'vitest'
import { freePort } from '../../service/local/service.js'
import { StoreUnavailable } from '../../store/location.js'
import { openStore } from '../../store/store.js'
import { skipOrFail } from '../skipping.js'
import { incident, testStore } from '../workflows/scenario.js'
import { storeContract } from './contract.js'
import { execute, PASSWORD, startPostgres } from './postgres-server.js'
import { seriesContract } from './series-contract.js'

const server = await startPostgres().catch(skipOrFail)
afterAll(() => server?.stop())

describe.skipIf(!server)('PostgreSQL', () => {
  storeContract({ place: () => server.place(), execute })
  seriesContract({ place: () => server.place(), execute })

  test('many that open an empty store at once migrate it once', async () => {
    const url = await server.place()
    await Promise.all(Array.from({ length: 8 }, () => testStore(url)))
    const { rows } = await execute(url, 'select count(*) = max(version) as once from migrations')
    expect(rows).toEqual([{ once: true }])
  })

  test('a failure to connect names its cause, and never the password', async () => {
    const failures = {
      'password authentication failed': server.url.replace(PASSWORD, `${PASSWORD}x`),
      'database "absent" does not exist': `${server.url.replace(/postgres$/, 'absent')}?password=${PASSWORD}`,
      'no schema has been selected': `${server.url}?options=-csearch_path%3Dabsent`,
    }
    for (const [reason, url] of Object.entries(failures)) {
      const error = await openStore(url).catch((thrown) => thrown)
      expect(error.message).toContain(reason)
      expect(error.message).toContain('postgres://faultline@127.0.0.1:')
      expect(inspect(error)).not.toContain(PASSWORD)
    }
  })

  test('a URL may name a socket, or several hosts of which one takes writes', async () => {
    const url = await server.place()
    const several = url.replace('@', `@127.0.0.1:${await freePort()},`)
    await (await testStore(several)).incidents.put(incident({ id: 'kept' }), { due: true })
    const bySocket = await testStore(`${server.socketUrl}&${url.split('?')[1]}`)
    expect(await bySocket.incidents.due()).toMatchObject([{ id: 'kept' }])
    const standbys = `${url.replace(/@([^/]+)/, '@$1,$1')}%20-cdefault_transaction_read_only%3Don`
    await expect(openStore(standbys)).rejects.toThrow(/faultline@[\d.:]+,[\d.:]+\/postgres: it is read-only/)
  })

  test('a crash of the server undoes the open transaction, and the store works again when it is back', async () => {
    const store = await testStore(await server.place())
    await store.incidents.put(incident({ id: 'kept' }), { due: true })
    const interrupted = store.atomically(async ({ incidents }) => {
      await incidents.put(incident({ id: 'undone' }), { due: true })
      await server.crash()
    })
    await expect(interrupted).rejects.toThrow(StoreUnavailable)
    await expect(store.incidents.due()).rejects.toThrow(StoreUnavailable)
    await server.restart()
    expect(await store.incidents.due()).toEqual([incident({ id: 'kept' })])
  })
})
