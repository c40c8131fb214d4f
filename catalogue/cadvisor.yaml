# cAdvisor repeats a container's figures for its pod and for the cgroups above it, but gives network only for the pod.
defaults: { about: container, except: { container: [POD], container_name: [POD] } }
rows:
  - {
      metric: container_cpu_usage_seconds,
      role: cpu,
      label: CPU use,
      unit: cores,
      capacity: cpu-limit,
      floor: 0.15,
      counter: true,
    }
  - {
      metric: container_cpu_cfs_throttled_periods,
      role: cpu-throttling,
      label: the share of time with its CPU throttled,
      capacity: cpu-periods,
      counter: true,
    }
  - { metric: container_cpu_cfs_periods, role: capacity, capacity: cpu-periods, counter: true }
  - { metric: container_memory_working_set, role: memory, label: memory use, unit: By, capacity: memory-limit }
  - { metric: container_memory_rss, role: memory, label: resident memory, unit: By, capacity: memory-limit }
  - { metric: container_spec_memory_limit, role: capacity, capacity: memory-limit }
  - { metric: container_oom_events, role: oom, label: out-of-memory kills, counter: true }
  - {
      metric: container_fs_usage,
      role: disk,
      label: disk space used,
      unit: By,
      by: device,
      capacity: container-disk,
      floor: 1e9,
      reason: disk-full,
    }
  - { metric: container_fs_limit, role: capacity, by: device, capacity: container-disk }
  - { metric: container_fs_io_time, role: disk, label: time busy with disk I/O, full: 1, combine: max, counter: true }
  - { metric: [container_fs_reads_bytes, container_fs_writes_bytes], role: other, counter: true }
  - {
      metric: [container_network_*_errors, container_network_*_packets_dropped],
      role: network-errors,
      label: lost packets,
      except: {},
      floor: 1,
      counter: true,
    }
  - { metric: container_network_receive_bytes, role: network-io, label: bytes received, except: {}, counter: true }
  - { metric: container_network_transmit_bytes, role: network-io, label: bytes sent, except: {}, counter: true }
  - { metric: container_pressure_memory_stalled, role: memory, label: time stalled for memory, full: 1, counter: true }
  - { metric: container_pressure_io_stalled, role: disk, label: time stalled for I/O, full: 1, counter: true }
  - { metric: container_threads, role: saturation, label: threads, floor: 50 }
  - { metric: container_file_descriptors, role: saturation, label: open files, floor: 200 }
  - role: ignore
    metric:
      [
        container_spec_*,
        container_cpu_cfs_*,
        container_cpu_user,
        container_cpu_system,
        container_cpu_load_*,
        container_fs_*,
        container_blkio_*,
        container_memory_cache,
        container_memory_mapped_file,
        container_memory_max_usage,
        container_memory_fail*,
        container_memory_swap,
        container_memory_kernel_usage,
        container_memory_total_*,
        container_network_*_packets,
        container_last_seen,
        container_start_time,
        container_tasks_state,
        container_scrape_error,
        container_ulimits_*,
        container_threads_max,
        container_pressure_*,
        machine_*,
        cadvisor_*,
      ]
