import { lasting, ONSET, ramp, step } from './curves.js'
import { sdk } from './labels.js'
import type { Expected, Situation, Situations } from './situation.js'
import type { Fault } from './system.js'

const postgres = { job: 'postgres', instance: 'drivers-db:9187' }
const mysql = { job: 'mysql', instance: 'ledger:9104' }
const redis = { job: 'redis', instance: 'sessions:9121' }

/** A store answers `drivers` with an error, and there is no other sign of it. */
const answering = (fault: Fault, expected: Expected): Situation => ({
  system: { calls: { gateway: ['drivers'], drivers: [fault.in] }, signals: ['traces'], faults: [fault] },
  incidents: [{ cause: fault.in, severity: 'critical', resolved: false, ...expected }],
})

export const DATA_STORES: Situations = {
  'a query turns slow, and recovers': {
    minutes: ONSET + 10,
    system: { faults: [{ in: 'drivers-db', delayMs: 450, when: lasting(5) }] },
    incidents: [
      { cause: 'drivers-db', reason: 'slow-query', resolved: true, quotes: 'FROM shifts', advises: 'EXPLAIN' },
    ],
  },
  'one of three PostgreSQL servers turns slow': {
    system: {
      calls: { trips: ['trips-db', 'drivers', 'fares'], drivers: ['drivers-db'], fares: ['fares-db'] },
      faults: [{ in: 'fares-db', delayMs: 350 }],
    },
    incidents: [{ cause: 'fares-db', reason: 'slow-query' }],
  },
  'some updates deadlock': answering(
    { in: 'drivers-db', share: 0.3, delayMs: 1000, error: 'PSQLException: ERROR: deadlock detected' },
    { reason: 'lock-wait', quotes: 'deadlock detected', advises: 'holds the lock' },
  ),
  'PostgreSQL has become a replica': answering(
    { in: 'drivers-db', error: 'PSQLException: ERROR: cannot execute UPDATE in a read-only transaction' },
    { reason: 'read-only', family: 'configuration', quotes: 'in a read-only transaction', advises: 'failed over' },
  ),
  "PostgreSQL's disk is full": answering(
    { in: 'drivers-db', error: 'PSQLException: PANIC: could not write to file "pg_wal/x": No space left on device' },
    { reason: 'disk-full', family: 'disk', quotes: 'No space left on device', advises: 'Free space' },
  ),
  'a password has been rotated': answering(
    { in: 'drivers-db', error: 'PSQLException: FATAL: password authentication failed for user "drivers"' },
    { cause: 'drivers', reason: 'credentials-rejected', quotes: 'authentication failed', advises: 'rotated' },
  ),
  'a migration is missing': answering(
    { in: 'drivers-db', error: 'PSQLException: ERROR: relation "shifts" does not exist' },
    { reason: 'schema-mismatch', family: 'code', quotes: 'does not exist', advises: 'migration' },
  ),
  'Redis is full': answering(
    { in: 'sessions', error: "ReplyError: OOM command not allowed when used memory > 'maxmemory'." },
    { reason: 'store-full', family: 'memory', quotes: 'maxmemory', advises: 'evict' },
  ),
  'Redis has become a replica': answering(
    { in: 'sessions', error: "ReplyError: READONLY You can't write against a read only replica." },
    { reason: 'read-only', family: 'configuration', quotes: 'read only replica', advises: 'primary' },
  ),
  'Redis is frozen': answering(
    { in: 'sessions', delayMs: 3000, error: 'RedisCommandTimeoutException: Command timed out after 3 second(s)' },
    { reason: 'frozen', family: 'availability', quotes: 'timed out', advises: 'never answers' },
  ),
  'a database has no connections left, and its caller keeps trying': {
    system: {
      tries: { drivers: 3 },
      faults: [{ in: 'drivers-db', share: 0.85, error: 'PSQLException: FATAL: sorry, too many clients already' }],
    },
    incidents: [
      { cause: 'drivers-db', reason: 'connections-exhausted', quotes: 'too many clients', advises: 'idle ones' },
    ],
  },
  'a leaked pool is the fault of its owner, and not of the healthy database': {
    system: {
      faults: [
        { in: 'drivers', share: 0.6, delayMs: 3000, error: 'PoolTimeout: no connection became free within 3 s' },
      ],
    },
    incidents: [
      { cause: 'drivers', reason: 'pool-exhausted', family: 'code', quotes: 'became free', advises: 'gives it back' },
    ],
  },
  "a pool runs dry, by its SDK's metrics": {
    record(r) {
      const pool = { 'db.client.connection.pool.name': 'primary' }
      const inState = (state: string) => ({ ...pool, 'db.client.connection.state': state })
      r.metric(sdk('drivers'), { name: 'db.client.connection.count' }, step(3, 16), inState('used'))
      r.metric(sdk('drivers'), { name: 'db.client.connection.count' }, step(5, 0), inState('idle'))
      r.metric(sdk('drivers'), { name: 'db.client.connection.max' }, 16, pool)
      r.metric(sdk('drivers'), { name: 'db.client.connection.pending_requests' }, r.noisy(step(0, 25)), pool)
    },
    incidents: [{ cause: 'drivers', reason: 'pool-exhausted', resolved: false }],
  },
  'an exporter that is up says that its database is not': {
    record(r) {
      r.gauge('up', postgres, 1)
      r.gauge('pg_up', postgres, step(1, 0))
    },
    incidents: [{ cause: 'postgres', family: 'availability', resolved: false }],
  },
  'a replica falls ever further behind': {
    record: (r) => r.gauge('pg_replication_lag_seconds', postgres, r.noisy(ramp(0.2, 480, 8))),
    incidents: [{ cause: 'postgres', reason: 'replication-lag', resolved: false }],
  },
  'MySQL reaches max_connections': {
    record(r) {
      r.gauge('mysql_global_status_threads_connected', mysql, (at) => (at < ONSET ? r.jitter(42) : 200))
      r.gauge('mysql_global_variables_max_connections', mysql, 200)
    },
    incidents: [{ cause: 'mysql', reason: 'connections-exhausted', resolved: false }],
  },
  'Redis reaches maxmemory, and evicts keys': {
    record(r) {
      r.gauge('redis_memory_used_bytes', redis, ramp(6e8, 2e9, 3))
      r.gauge('redis_memory_max_bytes', redis, 2e9)
      r.counter('redis_evicted_keys_total', redis, (at) => (at < ONSET + 3 ? 0 : r.jitter(220)))
    },
    incidents: [{ cause: 'redis', family: 'memory', resolved: false }],
  },
  'Redis is down, by its exporter and by the spans of its caller': {
    system: { calls: { gateway: ['sessions'] }, faults: [{ in: 'sessions', down: true }] },
    record: (r) => r.gauge('redis_up', redis, step(1, 0)),
    incidents: [{ cause: 'sessions', family: 'availability' }],
  },
  "an exporter's waiting sessions say that slow queries are held by a lock": {
    system: { calls: { drivers: ['drivers-db'] }, faults: [{ in: 'drivers-db', delayMs: 4000 }] },
    record(r) {
      const waiting = { job: 'postgres', server: 'drivers-db:5432', state: 'active', wait_event_type: 'Lock' }
      r.gauge('pg_stat_activity_count', waiting, step(0, 12))
    },
    incidents: [{ cause: 'drivers-db', reason: 'lock-wait', advises: 'pg_blocking_pids' }],
  },
}
