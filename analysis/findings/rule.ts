import type { Family } from '../../schemas/diagnosis.js'
import type { Deviation } from '../deviations/deviation.js'
import type { Scan } from '../deviations/scan.js'
import type { Direction } from '../deviations/shape.js'
import type { Topology } from '../entities/topology.js'
import type { History } from '../history.js'
import type { Role, Spread } from '../signals/roles.js'

/** What a rule can see besides the deviation that it judges. */
export interface Context {
  scan: Scan
  topology: Topology
  history: History
  /** The entity's clear deviations in these roles, in the harmful direction or else upwards. */
  moved(entity: string, ...roles: Role[]): Deviation[]
  /** The other entity that a line or an error names, if it names one. */
  named(deviation: Deviation): string | undefined
}

/** A kind of failure. In `advice`, {name} stands for the entity. */
export interface Failure {
  family: Family
  type: string
  reason?: string
  advice?: string
}

/** Says what a deviation shows. It applies to a metric that the catalogue gives its `reason`, and else by `roles`. */
export interface Rule extends Failure {
  roles?: Role[]
  /** 'up' if unset. */
  direction?: Direction
  /** What the deviation's line or error must say. */
  says?: RegExp
  when?(deviation: Deviation, context: Context): boolean
  /** How far it outranks other findings of equal strength in naming the failure. A cause outranks its effects. */
  rank: number
  /** In place of the role's weight. */
  weight?(deviation: Deviation, context: Context): number
  /** Whom it is held against, if not the signal's entity. */
  blames?(deviation: Deviation, context: Context): string | undefined
  /** The only roles in a dependency that can account for it. Unset: any, unless its role never spreads. */
  explainedBy?: Role[]
  /** Set if it only passes on the failure of something behind it, known or not. */
  isRelayed?: boolean
}

/** A deviation, with what it shows and whom it is held against. */
export interface Finding {
  deviation: Deviation
  entity: string
  failure: Failure
  rank: number
  spreads: Spread
  explainableBy?: Role[]
  isRelayed?: boolean
  /** How much it says that the entity is in trouble, whoever caused that. */
  trouble: number
  /** The part of the trouble that another entity accounts for, from 0 to 1. */
  explained: number
  explainedBy?: string
}

/** The roles whose readings carry a line or an error. */
export const MESSAGES: Role[] = ['errors', 'no-answer', 'rejected', 'error-log', 'warning-log']
export const DELAYS: Role[] = ['latency', 'duration', 'self-time']

/** A condition: the entity has a clear deviation in one of these roles too. */
export const along =
  (...roles: Role[]) =>
  ({ signal }: Deviation, { moved }: Context): boolean =>
    moved(signal.entity, ...roles).length > 0

/** For an error that a client library raises before the callee is involved. A traced callee's errors are its own. */
export const theCaller = ({ signal }: Deviation, { topology }: Context): string | undefined =>
  signal.caller && (signal.role === 'no-answer' || !topology.isTraced(signal.entity)) ? signal.caller : undefined

/** For a log line about somebody else, where no spans show the call. */
export const theOneNamed = (deviation: Deviation, { named, topology }: Context): string | undefined =>
  deviation.signal.modality === 'log' && !topology.isTraced(deviation.signal.entity) ? named(deviation) : undefined
