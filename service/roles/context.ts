import type { RecordedCluster } from '../../importers/kubernetes/snapshot.js'
import type { Store } from '../../store/store.js'
import type { KafkaConnection } from '../../streams/kafka/connection.js'
import type { Pipeline } from '../../streams/pipeline/pipeline.js'
import type { Log } from '../../streams/pipeline/stage.js'
import type { WindowObserver } from '../../streams/sentinel/sentinel-stage.js'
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
  /** In a replay, the snapshot that stands in for a watched cluster. */
  snapshot?: RecordedCluster
  /** Hears of each window once the sentinel has seen it, and of the end of a replay's input. */
  onlooker?: WindowObserver
}

/** A role starts its parts and leaves it to the lifetime to stop them. Roles share nothing but Kafka and the store. */
export type Role = (context: RoleContext) => Promise<void>
