# mysqld_exporter.
exporter: true
defaults: { about: server }
rows:
  - { metric: mysql_up, role: up, label: health checks answered }
  - {
      metric: mysql_global_status_threads_connected,
      role: pool,
      label: connections,
      capacity: connections,
      floor: 100,
      reason: connections-exhausted,
    }
  - { metric: mysql_global_variables_max_connections, role: capacity, capacity: connections }
  - {
      metric: mysql_global_status_connection_errors,
      where: { error: max_connections },
      role: pool,
      label: refused connections,
      floor: 0.05,
      counter: true,
      reason: connections-exhausted,
    }
  - { metric: mysql_global_status_threads_running, role: saturation, label: running queries, floor: 5 }
  - {
      metric: mysql_global_status_innodb_row_lock_current_waits,
      role: locks,
      label: sessions waiting for a row lock,
      floor: 1,
    }
  - {
      metric: [mysql_global_status_innodb_row_lock_waits, mysql_global_status_table_locks_waited],
      role: locks,
      label: waits for a lock,
      floor: 1,
      counter: true,
    }
  - {
      metric: mysql_global_status_slow_queries,
      role: latency,
      label: slow queries,
      floor: 0.2,
      counter: true,
      reason: slow-query,
    }
  - {
      metric: mysql_global_status_select_scan,
      role: saturation,
      label: full table scans,
      floor: 5,
      counter: true,
      reason: slow-query,
    }
  - { metric: [mysql_global_status_queries, mysql_global_status_questions], role: other, label: queries, counter: true }
  - { metric: mysql_global_variables_read_only, role: errors, label: the read_only flag, full: 1, reason: read-only }
  - {
      metric: [mysql_slave_status_seconds_behind_master, mysql_slave_status_seconds_behind_source],
      role: backlog,
      label: replication lag,
      unit: s,
      floor: 10,
      reason: replication-lag,
    }
  - {
      metric: [mysql_slave_status_slave_sql_running, mysql_slave_status_slave_io_running],
      role: up,
      label: the share of time that replication runs,
    }
  - { metric: [mysql_*, mysqld_*], role: ignore }
