import { existsSync, mkdirSync, statSync } from 'node:fs'
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { faultlineHome } from '../io/config.js'
import type { Config } from '../schemas/config/config.js'
import type { Diagnosis } from '../schemas/diagnosis.js'
import { InputError, messageOf } from '../schemas/errors.js'
import { isPostgres } from './location.js'
import { openStore, type Store, type StoreOptions } from './store.js'

/** A file's absolute path, or PostgreSQL's URL, which may hold a password. `flag` is the value of --store. */
export function storeLocation(config: Config, flag?: string): string {
  const location = flag ?? config.store.location ?? join(faultlineHome(), 'faultline.db')
  return isPostgres(location) ? location : resolve(location)
}

function prepared(path: string): string {
  if (isPostgres(path)) return path
  try {
    mkdirSync(dirname(path), { recursive: true })
    if (existsSync(path) && statSync(path).isDirectory()) throw new Error('it is a folder')
  } catch (error) {
    throw new InputError(`cannot open the store ${path}: ${messageOf(error)}`)
  }
  return resolve(path)
}

/** The store of the always-on service, which forgets what is older than the configured retention. */
export function openLiveStore(config: Config, onFull?: StoreOptions['onFull']): Promise<Store> {
  return openStore(prepared(storeLocation(config)), { retention: config.store.retention, onFull })
}

/** For commands that read: a mistyped path is an error, and not a new, empty store. */
export function openExistingStore(path: string): Promise<Store> {
  if (isPostgres(path) || existsSync(path)) return openStore(prepared(path))
  throw new InputError(`there is no store at ${path}; "run" makes one, as do "diagnose" and "replay" with --store FILE`)
}

/** On disk, so that a long recording does not fill the memory, and gone however the process ends. */
export async function openThrowawayStore(): Promise<Store> {
  const folder = await mkdtemp(join(tmpdir(), 'faultline-store-'))
  const remove = (): Promise<void> => rm(folder, { recursive: true, force: true })
  const store = await openStore(join(folder, 'store.db'), { durable: false })
  // Open files live on without their names, except on Windows, which can remove them only once they are closed.
  await remove().catch(() => {})
  return { ...store, close: () => store.close().then(remove) }
}

/**
 * Runs work on a recording in a throwaway store. The store at `keptPath` lends its experience and receives the diagnoses,
 * but no windows: one recording must never become the history of another, or of the live system.
 */
export async function withRecordingStore(
  keptPath: string | undefined,
  work: (store: Store) => Promise<Diagnosis[]>,
): Promise<Diagnosis[]> {
  const kept = keptPath === undefined ? undefined : await openStore(prepared(keptPath))
  const throwaway = await openThrowawayStore()
  try {
    const found = await work({ ...throwaway, knowledge: (kept ?? throwaway).knowledge })
    await kept?.atomically(async ({ diagnoses }) => {
      for (const { incidentId } of found) {
        const history = await throwaway.diagnoses.history(incidentId)
        await diagnoses.remove(incidentId)
        for (const diagnosis of history) {
          await diagnoses.put(diagnosis)
          await diagnoses.markPublished(incidentId, diagnosis.sequence)
        }
      }
    })
    return found
  } finally {
    await throwaway.close()
    await kept?.close()
  }
}
