import { knownNames } from '../activities/feedback/names.js'
import type { Config } from '../schemas/config/config.js'
import type { Store } from '../store/store.js'

/** What the pages and the API need from the running service. */
export interface ConsoleContext {
  store: Store
  config: Config
  windowMs: number
  /** The names of the parts that are not ready. */
  waitingFor(): string[]
  /** Starts the reflection on an incident's stored feedback. */
  reflect(incidentId: string): Promise<void>
  now(): number
}

/** The services and nodes of each environment that has sent telemetry. */
export async function namesByEnvironment({ store }: ConsoleContext): Promise<Map<string, string[]>> {
  const names = new Map<string, string[]>()
  for (const { environment } of await store.environments()) names.set(environment, await knownNames(store, environment))
  return names
}
