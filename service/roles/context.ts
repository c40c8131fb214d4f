import type { Store } from '../../store/store.js'
import type { KafkaConnection } from '../../streams/kafka/connection.js'
import type { Pipeline } from '../../streams/pipeline/pipeline.js'
import type { Log } from '../../streams/pipeline/stage.js'
import type { Analysis, WindowListener } from '../analysis/analysis.js'
import type { Lifetime } from '../lifetime.js'
import type { TemporalSettings } from '../temporal/settings.js'

export interface RoleContext {
  lifetime: Lifetime
  pipeline: Pipeline
  kafka: KafkaConnection
  temporal: TemporalSettings
  store: Store
  log: Log
  /** Roles add to it: for each part that can be unready, its name and how to tell. */
  readiness: Map<string, () => boolean>
  /** Starts it on the first call. The sentinel and the worker share it. */
  analysis(): Promise<Analysis>
  windowListener: WindowListener
}

/** A role starts its parts and leaves it to the lifetime to stop them. Roles share nothing but Kafka and the store. */
export type Role = (context: RoleContext) => Promise<void>
