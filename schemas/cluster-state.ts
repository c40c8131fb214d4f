import { z } from 'zod'
import { ClusterObject, Kind } from './cluster-objects.js'

/** A kind whose objects are all known in a namespace, or with the namespace '' in the whole cluster. */
export const Listing = z.object({ kind: Kind, namespace: z.string() })
export type Listing = z.infer<typeof Listing>

export interface PodLogLine {
  /** '' if it is not known. */
  namespace: string
  /** The name of the pod or of its workload. */
  source: string
  /** Where `source` is a service's own name, which may not be its workload's. */
  pod?: string
  text: string
  count: number
  /** Absent if the log has no times. */
  atMs?: number
  /** From a container that has since ended. */
  previous?: boolean
}

/** A cluster at one moment, from files or live. */
export interface ClusterState {
  atMs: number
  objects: ClusterObject[]
  /** What is not listed is unknown, so its absence shows nothing. */
  listed: Listing[]
  logs: PodLogLine[]
}

/** Says that a watch has sent every change up to `atMs`. */
export const ClusterSync = z.object({
  /** When the watch last sent all objects. Whatever it sent before that is void. */
  fromMs: z.int(),
  listed: z.array(Listing),
})
export type ClusterSync = z.infer<typeof ClusterSync>

export const CLUSTER_UPDATE_FORMAT = 'faultline.ClusterUpdate/1'

/** What the kubernetes role sends, as JSON. A large update takes several messages, and the last has `sync`. */
export const ClusterUpdate = z.object({
  environment: z.string(),
  atMs: z.int(),
  changed: z.array(ClusterObject),
  deleted: z.array(z.object({ kind: Kind, namespace: z.string(), name: z.string() })),
  sync: ClusterSync.optional(),
})
export type ClusterUpdate = z.infer<typeof ClusterUpdate>
