# redis_exporter, and the Collector's redis receiver.
exporter: true
defaults: { about: server, namedBy: addr }
rows:
  - { metric: redis_up, role: up, label: health checks answered }
  - {
      metric: redis_memory_used,
      role: memory,
      label: memory use,
      unit: By,
      capacity: maxmemory,
      floor: 2e7,
      reason: store-full,
    }
  - { metric: [redis_memory_max, redis.maxmemory], role: capacity, capacity: maxmemory }
  - {
      metric: [redis_evicted_keys, redis.keys.evicted],
      role: saturation,
      label: evicted keys,
      floor: 10,
      counter: true,
      reason: store-full,
    }
  - {
      metric: redis_errors,
      where: { err: OOM },
      role: errors,
      label: writes refused for lack of memory,
      by: err,
      floor: 0.05,
      counter: true,
      reason: store-full,
    }
  - {
      metric: redis_errors,
      where: { err: READONLY },
      role: errors,
      label: writes refused as read-only,
      by: err,
      floor: 0.05,
      counter: true,
      reason: read-only,
    }
  - {
      metric: [redis_connected_clients, redis.clients.connected],
      role: pool,
      label: connections,
      capacity: connections,
      floor: 200,
      reason: connections-exhausted,
    }
  - { metric: [redis_config_maxclients, redis_max_clients], role: capacity, capacity: connections }
  - {
      metric: [redis_rejected_connections, redis.connections.rejected],
      role: pool,
      label: refused connections,
      floor: 0.05,
      counter: true,
      reason: connections-exhausted,
    }
  - {
      metric: [redis_key_size, redis_stream_length, redis_stream_group_lag],
      role: backlog,
      label: waiting messages,
      by: [key, stream],
      floor: 10,
    }
  - {
      metric: [redis_cpu_user, redis_cpu_sys, redis.cpu.time],
      role: cpu,
      label: CPU use,
      unit: cores,
      floor: 0.15,
      counter: true,
    }
  - {
      metric: redis_commands_duration,
      role: saturation,
      label: time spent running commands,
      full: 1,
      counter: true,
      reason: slow-query,
    }
  - {
      metric: [redis_keyspace_misses, redis.keyspace.misses],
      role: other,
      label: cache misses,
      floor: 5,
      counter: true,
    }
  - { metric: redis_master_link_up, role: up, label: the share of time that it reaches its primary }
  - { metric: redis_*, role: ignore }
