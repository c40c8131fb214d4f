# Processes and language runtimes, by OpenTelemetry's names and by those of Prometheus's clients.
rows:
  - {
      metric: process.cpu.utilization,
      except: { state: [wait, idle], cpu.mode: [iowait, idle] },
      role: cpu,
      label: CPU use,
      full: 1,
    }
  - {
      metric: [process.cpu.time, process_cpu_seconds, jvm.cpu.time],
      except: { state: [wait, idle], type: [iowait] },
      role: cpu,
      label: CPU use,
      unit: cores,
      floor: 0.15,
      counter: true,
    }
  - {
      metric: [jvm.cpu.recent_utilization, process_cpu_usage, process.runtime.jvm.cpu.utilization],
      role: cpu,
      label: CPU use,
      full: 1,
    }
  - { metric: [process.memory.usage, process_resident_memory], role: memory, label: resident memory, unit: By }
  - {
      metric:
        [
          process.open_file_descriptor.count,
          process.unix.file_descriptor.count,
          process_open_fds,
          process_files_open_files,
        ],
      role: saturation,
      label: open files,
      capacity: files,
      floor: 100,
      reason: file-descriptor-leak,
    }
  - { metric: [process_max_fds, process_files_max_files], role: capacity, capacity: files }
  - {
      metric: [process.thread.count, jvm.thread.count, jvm_threads_live_threads],
      role: saturation,
      label: threads,
      floor: 50,
    }
  - {
      metric: [go_goroutines, go.goroutine.count, process.runtime.go.goroutines],
      role: saturation,
      label: goroutines,
      floor: 200,
    }
  - {
      metric: [jvm.memory.used_after_last_gc, jvm_gc_live_data_size],
      role: memory,
      label: heap in use after collection,
      unit: By,
    }
  - {
      metric: [jvm.gc.duration, jvm_gc_pause, jvm_gc_collection],
      role: memory,
      label: time spent collecting garbage,
      full: 0.5,
      reason: gc-thrashing,
    }
  - { metric: [nodejs.eventloop.utilization], role: cpu, label: event loop use, full: 1 }
  - {
      metric: [nodejs.eventloop.delay.p99, nodejs_eventloop_lag_p99],
      role: saturation,
      label: event loop delay,
      unit: s,
      floor: 0.05,
    }
  - { metric: [tomcat_threads_busy_threads], role: pool, label: busy request threads, capacity: threads, floor: 20 }
  - { metric: [tomcat_threads_config_max_threads], role: capacity, capacity: threads }
  # Heaps fill and empty by design, and Python's runtime CPU gauge is noise.
  - role: ignore
    metric:
      [
        process.runtime.*,
        process.memory.virtual,
        process_virtual_memory*,
        process_start_time,
        process_uptime,
        process.context_switches,
        process.disk.*,
        process.paging.*,
        process_network_*,
        process_cpu_user,
        process_cpu_system,
        process_heap,
        jvm.*,
        go_*,
        cpython.*,
        python_*,
        nodejs.*,
        v8js.*,
        dotnet.*,
        tomcat_*,
      ]
