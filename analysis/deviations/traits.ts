import type { Role, Signal } from '../series/signal.js'

export type Direction = 'up' | 'down'

/** How trouble of this role reaches a caller: as `delay`, as `failure`, or not at all. */
export type Spread = 'delay' | 'failure' | 'none'

export interface Traits {
  /** How much a full-strength move in each direction speaks for its owner being the cause. */
  up: number
  down: number
  spreads: Spread
}

export const TRAITS: Record<Role, Traits> = {
  // A resource of its own that runs out is the plainest sign of a cause.
  cpu: { up: 1, down: 0, spreads: 'none' },
  'cpu-throttling': { up: 0.8, down: 0, spreads: 'none' },
  memory: { up: 0.7, down: 0.1, spreads: 'none' },
  disk: { up: 0.6, down: 0, spreads: 'none' },
  'network-errors': { up: 0.5, down: 0, spreads: 'none' },
  restarts: { up: 0.9, down: 0, spreads: 'none' },
  up: { up: 0, down: 1, spreads: 'none' },
  oom: { up: 0.9, down: 0, spreads: 'none' },
  'no-answer': { up: 0.9, down: 0, spreads: 'none' },
  // Services are also switched off on purpose, so silence alone stays short of an incident.
  reporting: { up: 0, down: 0.35, spreads: 'none' },
  // Most changes are harmless. One counts only when trouble follows it.
  deploy: { up: 0.8, down: 0, spreads: 'none' },
  change: { up: 0.8, down: 0, spreads: 'none' },
  'wire-time': { up: 1, down: 0, spreads: 'none' },
  // These count only as far as no dependency accounts for them.
  'self-time': { up: 0.7, down: 0, spreads: 'delay' },
  latency: { up: 0.7, down: 0, spreads: 'delay' },
  duration: { up: 0.7, down: 0, spreads: 'delay' },
  'path-duration': { up: 0.1, down: 0, spreads: 'delay' },
  alert: { up: 0.2, down: 0, spreads: 'failure' },
  'client-latency': { up: 0.1, down: 0, spreads: 'delay' },
  saturation: { up: 0.3, down: 0, spreads: 'delay' },
  errors: { up: 0.9, down: 0, spreads: 'failure' },
  'error-log': { up: 0.6, down: 0, spreads: 'failure' },
  'warning-log': { up: 0.45, down: 0, spreads: 'failure' },
  'call-sequence': { up: 0.7, down: 0.7, spreads: 'failure' },
  'log-sequence': { up: 0.7, down: 0.7, spreads: 'failure' },
  'log-line': { up: 0.3, down: 0.2, spreads: 'failure' },
  // These move in healthy services too, whenever a neighbour fails or users come and go.
  traffic: { up: 0.15, down: 0.05, spreads: 'none' },
  'call-rate': { up: 0.15, down: 0.05, spreads: 'none' },
  'network-io': { up: 0.05, down: 0.02, spreads: 'none' },
  other: { up: 0.1, down: 0.1, spreads: 'none' },
}

export const weightOf = (signal: Signal, direction: Direction): number => TRAITS[signal.role][direction]

export const spreadOf = (role: string): Spread => TRAITS[role as Role]?.spreads ?? 'none'
