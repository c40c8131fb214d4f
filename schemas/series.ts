import type { ClusterFault } from './cluster-report.js'
import type { Modality } from './diagnosis.js'

/**
 * How two values of a signal are compared: an `amount` by their ratio, a `share` of requests or lines by the arcsine
 * distance, under which its sampling noise is the same at every level, and a `utilization` by the headroom used up.
 */
export type Scale = 'amount' | 'share' | 'utilization'

/** One thing that is measured window after window. It belongs to a whole entity, so it outlives any one pod. */
export interface Signal {
  /** Unique within an environment. */
  key: string
  /** The id of the entity that it is about. For a call, the one called. */
  entity: string
  /** For a call, the id of the entity that made it. */
  caller?: string
  modality: Modality
  /** What it is a sign of: "cpu", "errors", "latency" and the like. */
  role: string
  scale: Scale
  /** The direction in which it shows trouble. */
  harmful: 'up' | 'down' | 'both'
  /** The metric, operation or log template, as the telemetry has it. */
  name: string
  unit: string
  /** For a signal with a limit, the value at which nothing is left: 1 for a utilization, 0 for free bytes. */
  exhaustedAt?: number
  /** Set if a window without a reading means none, as for a kind of error, and not a gap. */
  sparse?: boolean
  /** For a sparse signal: the key of the signal whose readings say in which windows it could have shown, and among how many. */
  whole?: string
  /** What to call it in a sentence. */
  label?: string
  /** Set if its role was guessed from the words of its name. */
  guessed?: boolean
  /** The `reason` of the failure that a move in it shows, where the catalogue gives one. */
  reason?: string
  /** A level that is small for it, where that is known. */
  floor?: number
  /** Set for the slowest few percent of a latency. */
  tail?: boolean
  /** Set for an operation that begins traces. */
  root?: boolean
  /** Set for requests that are known from an access log, which does not say where their time went. */
  fromLog?: boolean
  /** For a call to a database, cache or queue: the product, and the name of the caller's span. */
  system?: string
  operation?: string
  /** For a sequence: the step that came first, and the one that followed. '' is the span's start or end. */
  step?: { after: string; next: string }
  /** For a placement: where its pods run, and their version or ReplicaSet. */
  node?: string
  revision?: string
}

/** A signal's value in one window. */
export interface Reading {
  startMs: number
  endMs: number
  value: number
  /** How many requests or lines the value rests on, in single precision; 0 if that is not known. */
  count: number
  /** Each pod's own value and count, where there are several and they differ. */
  pods?: readonly { instance: string; value: number; count: number }[]
  /** When it was first seen, where that is known more exactly than the window. */
  atMs?: number
  /** A redacted line, error or statement. */
  sample?: string
  traceId?: string
  fault?: ClusterFault
}

export interface Observation {
  signal: Signal
  reading: Reading
}
