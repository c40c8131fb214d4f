# The Collector's hostmetrics receiver, and the same names from SDKs.
rows:
  - {
      metric: [system.cpu.utilization, system.cpu.time],
      where: { state: [wait, iowait] },
      role: disk,
      label: CPU time spent waiting for the disk,
      by: state,
      full: 1,
      combine: mean,
    }
  - {
      metric: [system.cpu.utilization, system.cpu.time],
      except: { state: [idle, nice, interrupt, irq, softirq, steal], cpu.mode: [idle, iowait, nice, interrupt, steal] },
      role: cpu,
      label: CPU use,
      by: [state, cpu.mode],
      full: 1,
      combine: mean,
    }
  - {
      metric: system.memory.utilization,
      where: { state: [used, ""], system.memory.state: [used, ""] },
      role: memory,
      label: memory use,
      full: 1,
    }
  - {
      metric: system.memory.usage,
      where: { state: [used, ""], system.memory.state: [used, ""] },
      role: memory,
      label: memory use,
      unit: By,
      capacity: host-memory,
    }
  - { metric: system.memory.limit, role: capacity, capacity: host-memory }
  - {
      metric: system.filesystem.utilization,
      role: disk,
      label: disk space used,
      by: mountpoint,
      full: 1,
      combine: max,
      reason: disk-full,
    }
  - {
      metric: system.filesystem.usage,
      where: { state: free },
      except: { type: [tmpfs, overlay, squashfs] },
      role: disk,
      label: disk space,
      unit: By,
      by: mountpoint,
      free: true,
      reason: disk-full,
    }
  - { metric: system.disk.io_time, role: disk, label: time busy with disk I/O, full: 1, combine: max }
  - { metric: [system.network.errors, system.network.dropped], role: network-errors, label: lost packets, floor: 5 }
  - { metric: system.network.io, role: network-io, label: network traffic }
  - { metric: system.cpu.load_average.1m, role: saturation, label: the load average, floor: 2 }
  - role: ignore
    metric:
      [
        system.cpu.load_average.*,
        system.cpu.*.count,
        system.cpu.frequency,
        system.memory.utilization,
        system.memory.usage,
        system.filesystem.*,
        system.disk.*,
        system.paging.*,
        system.swap.*,
        system.processes.*,
        system.network.packets,
        system.network.connections,
        system.uptime,
      ]
