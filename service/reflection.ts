import { createActivities } from '../activities/activities.js'
import type { Config } from '../schemas/config/config.js'
import { EnvironmentError } from '../schemas/errors.js'
import type { Store } from '../store/store.js'
import { reflect } from '../workflows/reflect.js'
import type { TemporalSettings } from './temporal/settings.js'

interface Reflection {
  store: Store
  config: Config
  /** Unset when there is no Temporal to ask. */
  temporal?: TemporalSettings
  warn(message: string): void
}

/** Hands stored feedback to the incident's workflow, or failing that, reflects on it here. */
export async function startReflection(
  { store, config, temporal, warn }: Reflection,
  incidentId: string,
): Promise<'workflow' | 'here'> {
  if (temporal) {
    const { connectTemporal } = await import('./temporal/client.js')
    try {
      const investigations = await connectTemporal(temporal)
      await investigations.giveFeedback(incidentId).finally(investigations.close)
      return 'workflow'
    } catch (error) {
      if (!(error instanceof EnvironmentError)) throw error
      warn(`${error.message}; reflecting here instead`)
    }
  }
  await reflect(createActivities({ store, config, publish: async () => {} }), incidentId)
  return 'here'
}
