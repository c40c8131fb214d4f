# postgres_exporter, PgBouncer's exporter, and the Collector's postgresql receiver.
exporter: true
defaults: { about: server, namedBy: server }
rows:
  - { metric: [pg_up, pgbouncer_up], role: up, label: health checks answered }
  - {
      metric: pg_locks_count,
      where: { mode: [accessexclusivelock, exclusivelock] },
      role: locks,
      label: exclusive locks,
      floor: 0.5,
    }
  - {
      metric: pg_stat_activity_count,
      where: { wait_event_type: Lock },
      role: locks,
      label: sessions waiting for a lock,
      floor: 1,
    }
  - { metric: pg_stat_activity_count, where: { state: active }, role: saturation, label: running queries, floor: 3 }
  - {
      metric: pg_stat_activity_count,
      where: { state: idle in transaction* },
      by: state,
      role: other,
      label: sessions idle in a transaction,
      floor: 2,
    }
  - {
      metric: [pg_stat_database_deadlocks, postgresql.deadlocks],
      role: locks,
      label: deadlocks,
      floor: 0.05,
      counter: true,
    }
  - {
      metric: [pg_stat_database_numbackends, postgresql.backends],
      role: pool,
      label: connections,
      capacity: connections,
      floor: 100,
      reason: connections-exhausted,
    }
  - { metric: [pg_settings_max_connections, postgresql.connection.max], role: capacity, capacity: connections }
  - {
      metric: pg_stat_database_tup_returned,
      role: saturation,
      label: rows scanned,
      floor: 1000,
      counter: true,
      reason: slow-query,
    }
  - { metric: pg_stat_database_active_time, role: other, label: time spent running queries, floor: 50, counter: true }
  - { metric: [pg_stat_database_xact_commit, postgresql.commits], role: other, label: commits, counter: true }
  - {
      metric: [pg_replication_lag, pg_stat_replication_replay_lag],
      role: backlog,
      label: replication lag,
      unit: s,
      combine: max,
      floor: 10,
      reason: replication-lag,
    }
  - {
      metric: pgbouncer_pools_client_waiting_connections,
      role: pool,
      label: clients waiting for a connection,
      floor: 2,
    }
  - { metric: [pg_*, pgbouncer_*, postgresql.*], role: ignore }
