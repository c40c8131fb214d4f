import { readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { InputError } from '../../schemas/errors.js'
import { openExistingStore, openThrowawayStore } from '../../store/open.js'
import { openStore } from '../../store/store.js'
import { WindowCache } from '../../store/window-cache.js'
import { incident, temporaryFolder, windows } from '../workflows/scenario.js'

const all = windows({ minutes: 3 })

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

test('a file that is no store is refused', async () => {
  const path = join(temporaryFolder(), 'notes.txt')
  writeFileSync(path, 'these are my notes, and not a database\n'.repeat(50))
  await expect(openStore(path)).rejects.toThrow(InputError)
})

test.each([
  'postgress://me:hunter2@db/faultline',
  'jdbc:postgresql://db/faultline?password=hunter2',
  'postgres://me:hunter2/x@db/faultline',
  'postgres://me:12/hunter2@db/faultline',
  'postgres://me:12?hunter2@db/faultline',
  'postgres://me:12#hunter2@db/faultline',
])('%s is refused without showing its password', async (url) => {
  const error = await (async () => openExistingStore(url))().catch((thrown) => thrown)
  expect(error).toBeInstanceOf(InputError)
  expect(error.message).toMatch(/postgres:\/\//)
  expect(error.message).not.toContain('hunter2')
})
