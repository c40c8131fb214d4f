import type { Signal } from '../../schemas/series.js'

/** How trouble of a role reaches a caller: as `delay`, as `failure`, or not at all. */
export type Spread = 'delay' | 'failure' | 'none'

/** What a signal can be a sign of. SOPs and stored experience use these names. */
export const ROLES = {
  cpu: 'none',
  'cpu-throttling': 'none',
  memory: 'none',
  disk: 'none',
  'network-errors': 'none',
  'network-io': 'none',
  restarts: 'none',
  oom: 'none',
  up: 'none',
  reporting: 'none',
  'no-answer': 'none',
  'missing-telemetry': 'none',
  'cluster-fault': 'none',
  deploy: 'none',
  change: 'none',
  rollback: 'none',
  'wire-time': 'none',
  locks: 'none',
  consumption: 'none',
  traffic: 'none',
  'call-rate': 'none',
  other: 'none',
  'self-time': 'delay',
  latency: 'delay',
  duration: 'delay',
  'client-latency': 'delay',
  saturation: 'delay',
  pool: 'delay',
  backlog: 'delay',
  errors: 'failure',
  rejected: 'failure',
  alert: 'failure',
  'error-log': 'failure',
  'warning-log': 'failure',
  'log-line': 'failure',
  'call-sequence': 'failure',
  'log-sequence': 'failure',
} as const satisfies Record<string, Spread>

export type Role = keyof typeof ROLES

/** These signals describe the system and its telemetry, and are not judged themselves. */
export type Context = 'placement' | 'dependency' | 'whole' | 'late-records' | 'dropped-records'

export const spreadOf = (role: string): Spread => ROLES[role as Role] ?? 'none'
const JUDGED = new Set(Object.keys(ROLES))
export const isJudged = ({ role }: Signal): boolean => JUDGED.has(role)
export const hasRole = ({ role }: Pick<Signal, 'role'>, ...roles: (Role | Context)[]): boolean =>
  roles.includes(role as Role)
