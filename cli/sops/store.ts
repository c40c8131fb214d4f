import { existsSync } from 'node:fs'
import { loadConfig } from '../../io/config.js'
import type { Config } from '../../schemas/config/config.js'
import type { WindowSummary } from '../../schemas/summary.js'
import { isPostgres } from '../../store/location.js'
import { openExistingStore, openLiveStore, storeLocation } from '../../store/open.js'
import { openStore, type Store } from '../../store/store.js'

/** Enough to see the calls and the metrics of a live system. */
const RECENT_WINDOWS = 60

export interface StoreFlags {
  store?: string
  config?: string
  json?: boolean
}

function open(config: Config, flags: StoreFlags, create: boolean): Promise<Store> {
  const location = storeLocation(config, flags.store)
  if (create) return openLiveStore({ ...config, store: { ...config.store, location } })
  // The shipped library can be read before anything has run.
  const isNew = flags.store === undefined && !isPostgres(location) && !existsSync(location)
  return isNew ? openStore(':memory:') : openExistingStore(location)
}

export async function withKnowledgeStore(
  flags: StoreFlags,
  work: (store: Store, config: Config) => Promise<void>,
  { create = false } = {},
): Promise<void> {
  const config = loadConfig(flags.config)
  const store = await open(config, flags, create)
  try {
    await work(store, config)
  } finally {
    await store.close()
  }
}

/** The latest windows of each environment. */
export async function recentWindows(store: Store): Promise<WindowSummary[][]> {
  const environments = await store.environments()
  return Promise.all(
    environments.map(({ environment, latestEndMs }) => store.windows.latest(environment, latestEndMs, RECENT_WINDOWS)),
  )
}
