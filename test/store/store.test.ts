import { execFile } from 'node:child_process'
import { readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import Libsql from 'libsql'
import { expect, onTestFinished, test, vi } from 'vitest'
import { openThrowawayStore } from '../../cli/store.js'
import { InputError } from '../../schemas/errors.js'
import { openStore } from '../../store/store.js'
import { WindowCache } from '../../store/window-cache.js'
import { diagnosis, incident, minute, temporaryFolder, testStore, WINDOW_MS, windows } from '../workflows/scenario.js'

const storePath = (): string => join(temporaryFolder(), 'store.db')
const all = windows({ minutes: 10 })

test('windows come back by range, oldest first, apart by environment and kind', async () => {
  const path = storePath()
  const writer = await testStore(path)
  for (const window of all.toReversed()) await writer.windows.put(window)
  await writer.windows.put({ ...all[3], environment: 'staging' })
  await writer.windows.put({ ...all[4], lateRecords: 7 }, 'known-good')
  const { windows: read } = await testStore(path)
  expect(await read.between('default', minute(2), minute(5))).toEqual(all.slice(2, 5))
  expect(await read.latest('default', minute(5) + 1, 2)).toEqual(all.slice(3, 5))
  expect(await read.latestEndMs('staging')).toBe(minute(4))
  expect(await read.knownGood('staging')).toEqual([{ ...all[4], lateRecords: 7 }])
})

test('a window is handed out as the same object until any connection replaces it', async () => {
  const path = storePath()
  const [mine, theirs] = [await testStore(path), await testStore(path)]
  const read = async () => (await mine.windows.latest('default', minute(1), 5))[0]
  await mine.windows.put(all[0])
  expect(await read()).toBe(all[0])
  await theirs.windows.put({ ...all[0], lateRecords: 3 })
  expect((await read()).lateRecords).toBe(3)
  expect(await read()).toBe(await read())
})

test('a throwaway store works, and has nothing for a killed process to leave behind', async () => {
  const folder = temporaryFolder()
  vi.stubEnv('TMPDIR', folder)
  onTestFinished(() => void vi.unstubAllEnvs())
  const store = await openThrowawayStore()
  onTestFinished(store.close)
  await store.atomically(({ incidents }) => incidents.put(incident(), { due: true }))
  expect(await store.incidents.due()).toEqual([incident()])
  expect(readdirSync(folder)).toEqual([])
})

test('the cache drops what was used least recently', () => {
  const cache = new WindowCache(20)
  cache.add('a', all[0], 10)
  cache.add('b', all[1], 10)
  cache.get('a')
  cache.add('c', all[2], 10)
  expect(['a', 'b', 'c'].map((digest) => cache.get(digest))).toEqual([all[0], undefined, all[2]])
})

test('a failed transaction leaves nothing', async () => {
  const store = await testStore()
  const failing = store.atomically(async (records) => {
    await records.windows.put(all[0])
    throw new Error('disk full')
  })
  await expect(failing).rejects.toThrow('disk full')
  expect(await store.windows.latest('default', minute(9), 9)).toEqual([])
})

test('an incident stays due if it changed while its investigation was being asked for', async () => {
  const { incidents } = await testStore()
  const grown = incident({ checkpointsMs: [minute(32), minute(33)] })
  await incidents.put(incident(), { due: true })
  await incidents.put(grown, { due: false })
  await incidents.clearDue(incident())
  expect(await incidents.due()).toEqual([grown])
  await incidents.clearDue(grown)
  expect(await incidents.due()).toEqual([])
})

test('every diagnosis is kept once, and the highest sequence is the latest', async () => {
  const { diagnoses } = await testStore()
  for (const sequence of [2, 1, 2]) await diagnoses.put(diagnosis({ sequence }))
  expect((await diagnoses.history('abc123')).map(({ sequence }) => sequence)).toEqual([1, 2])
  expect(await diagnoses.latest(9)).toEqual([diagnosis({ sequence: 2 })])
  expect(await diagnoses.idsStartingWith('ab', 9)).toEqual(['abc123'])
  expect(await diagnoses.idsStartingWith('a%', 9)).toEqual([])
})

test('retention goes by event time, and spares open incidents and those with feedback', async () => {
  const store = await testStore(':memory:', { retention: { windows: 2 * WINDOW_MS, incidents: 5 * WINDOW_MS } })
  for (const window of all) await store.windows.put(window)
  await store.windows.put(all[0], 'known-good')
  const resolutions = { old: minute(1), judged: minute(1), recent: minute(8), open: null }
  for (const [id, resolvedAtMs] of Object.entries(resolutions)) {
    await store.incidents.put(incident({ id, startedAtMs: minute(6), resolvedAtMs }), { due: false })
    await store.diagnoses.put(diagnosis({ incidentId: id }))
  }
  const feedback = { schemaVersion: 1, incidentId: 'judged', sequence: 1, givenAtMs: 1, judgement: 'wrong' } as const
  await store.knowledge.putFeedback(feedback)
  await store.prune('default', minute(10))
  expect(await store.windows.between('default', 0, minute(10))).toEqual(all.slice(3))
  expect(await store.windows.knownGood('default')).toHaveLength(1)
  expect((await store.incidents.all()).map(({ id }) => id)).toEqual(['judged', 'open', 'recent'])
  expect(await store.diagnoses.idsStartingWith('', 9)).toEqual(['judged', 'open', 'recent'])
})

test('a store from a newer release, or a file that is no store, is refused', async () => {
  const path = storePath()
  await testStore(path)
  new Libsql(path).exec('insert into migrations select max(version) + 1 from migrations')
  await expect(openStore(path)).rejects.toThrow(/newer release/)
  const text = storePath()
  writeFileSync(text, 'these are my notes, and not a database\n'.repeat(50))
  await expect(openStore(text)).rejects.toThrow(InputError)
})

test('processes that create and write one store at once lose nothing', async () => {
  const path = storePath()
  const script = `
    const { openStore } = await import(${JSON.stringify(new URL('../../dist/store/store.js', import.meta.url))})
    const store = await openStore(process.argv[1])
    for (let round = 0; round < 30; round++) {
      await store.atomically(async ({ incidents }) => {
        const before = (await incidents.get('abc123')) ?? ${JSON.stringify(incident({ checkpointsMs: [] }))}
        await incidents.put({ ...before, checkpointsMs: [...before.checkpointsMs, round] }, { due: true })
      })
    }
    await store.close()`
  const write = () => promisify(execFile)(process.execPath, ['--input-type=module', '-e', script, path])
  await Promise.all([write(), write(), write()])
  expect((await (await testStore(path)).incidents.get('abc123'))?.checkpointsMs).toHaveLength(90)
})
