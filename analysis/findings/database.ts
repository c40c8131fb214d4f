import type { Deviation } from '../deviations/deviation.js'
import { type Context, MESSAGES, type Rule, theCaller } from './rule.js'

const LOCK = {
  family: 'unknown',
  type: 'lock contention',
  reason: 'lock-wait',
  advice:
    'Find the session that holds the lock in {name} (pg_blocking_pids, or SHOW ENGINE INNODB STATUS), and end it.',
} as const
const SLOW_QUERY = {
  family: 'unknown',
  type: 'slow query',
  reason: 'slow-query',
  advice: 'Run EXPLAIN on the slow statement in {name}, and check for a dropped index or stale statistics.',
} as const
const POOL: Omit<Rule, 'rank'> = {
  family: 'code',
  type: 'exhausted connection pool',
  reason: 'pool-exhausted',
  advice: 'Restart {name} to free its connections, then look for a path that takes one and never gives it back.',
  // A pool also runs dry when the queries that hold its connections are slow.
  explainedBy: ['duration', 'locks', 'wire-time', 'no-answer', 'up', 'latency', 'self-time'],
}

const isDatabase = ({ signal }: Deviation, { topology }: Context): boolean =>
  topology.kindOf(signal.entity) === 'database'

export const DATABASE: Rule[] = [
  {
    ...LOCK,
    roles: MESSAGES,
    says: /deadlock|lock (wait )?timeout|still waiting for \w+Lock|could not obtain lock|database is locked/i,
    rank: 5,
  },
  { ...LOCK, roles: ['locks'], rank: 5 },
  {
    ...POOL,
    roles: MESSAGES,
    says: /QueuePool limit|connection is not available|(waiting for|acquir\w+|get(ting)?|obtain\w*|no) (an? )?(idle |free |available )?connection|\bpool\b.{0,40}\b(exhausted|time[d ]*out|is full|empty)|PoolTimeout|EmptyPoolError|timeout exceeded when trying to connect/i,
    blames: theCaller,
    rank: 3,
  },
  { ...POOL, roles: ['pool'], blames: ({ signal }) => signal.caller, rank: 1.5 },
  {
    family: 'availability',
    type: 'no connections left',
    reason: 'connections-exhausted',
    advice: 'See who holds the connections of {name}, close the idle ones, or raise its limit.',
    roles: MESSAGES,
    says: /too many (clients|connections)|remaining connection slots|max number of clients/i,
    rank: 4,
  },
  {
    family: 'configuration',
    type: 'read-only data store',
    reason: 'read-only',
    advice: 'Check whether {name} has failed over or been set read-only, and point its writers at the primary.',
    roles: MESSAGES,
    says: /\bREADONLY\b|read.only (transaction|replica|mode|option)|not (master|primary)|NotWritablePrimary/i,
    rank: 5,
  },
  {
    family: 'memory',
    type: 'data store full',
    reason: 'store-full',
    advice: 'Raise the memory limit of {name}, let it evict keys, or delete what has filled it.',
    roles: MESSAGES,
    says: /command not allowed when used memory|maxmemory/i,
    rank: 5.5,
  },
  {
    family: 'code',
    type: 'schema mismatch',
    reason: 'schema-mismatch',
    advice: 'Compare the schema in {name} with what its callers expect. A migration is missing, or ran too early.',
    roles: MESSAGES,
    says: /(column|relation|table) \S+( of relation \S+)? (does not|doesn't) exist|unknown column|no such (table|column)/i,
    rank: 3,
  },
  { ...SLOW_QUERY, roles: MESSAGES, says: /statement timeout|max(imum)?.(statement.)?execution.time/i, rank: 1.4 },
  { ...SLOW_QUERY, roles: ['duration'], when: isDatabase, rank: 1.3 },
  {
    family: 'unknown',
    type: 'replication lag',
    reason: 'replication-lag',
    advice: 'Check the replicas of {name} for a long transaction, a slow disk or a broken link.',
    rank: 1.5,
  },
]
