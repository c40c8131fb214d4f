import type { Modality } from '../../schemas/diagnosis.js'
import type { MetricRole } from '../../schemas/roles.js'

export type Role =
  | Exclude<MetricRole, 'success' | 'ignore'>
  | 'duration'
  | 'self-time'
  | 'wire-time'
  | 'path-duration'
  | 'no-answer'
  | 'reporting'
  | 'call-rate'
  | 'call-sequence'
  | 'log-sequence'
  | 'error-log'
  | 'warning-log'
  | 'log-line'
  | 'deploy'
  | 'change'
  | 'oom'
  | 'alert'

/**
 * How two values of a signal are compared: an `amount` by their ratio, a `share` of requests or lines by the arcsine
 * distance, under which its sampling noise is the same at every level, and a `utilization` by the headroom used up.
 */
export type Scale = 'amount' | 'share' | 'utilization'

/** One thing that is measured window after window. It belongs to a whole service, so it outlives any one pod. */
export interface Signal {
  /** It settles every other field. */
  key: string
  modality: Modality
  role: Role
  scale: Scale
  /** The service or node that it is about. For a call, the one called. */
  owner: string
  ownerIsNode: boolean
  /** For a call, who made it. */
  caller?: string
  /** The metric, operation or log template. */
  name: string
  unit: string
  /** For a sequence: the step that came first, and the one that followed. '' is the span's start or end. */
  step?: { after: string; next: string }
  /** Set for an operation that begins traces. */
  userFacing?: boolean
  /** Shares of one whole have the same group. A member that is absent while the group is present is zero. */
  group?: string
}

export interface Reading {
  startMs: number
  endMs: number
  /** The worst of the pods' values, or their total where they add up. */
  value: number
  /** How many requests or lines the value rests on; `UNCOUNTED` if that is not known. */
  weight: number
  /** Each pod's own value, where there are several. */
  pods?: readonly { instance: string; value: number }[]
  /** When it was first seen, where that is known more exactly than the window. */
  atMs?: number
  sample?: string
  traceId?: string
}

/** The weight of a reading whose sample size is not known: enough that only the baseline's spread speaks of noise. */
export const UNCOUNTED = 1000.5

export interface Observation {
  signal: Signal
  reading: Reading
}
