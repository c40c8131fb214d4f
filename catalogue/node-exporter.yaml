exporter: true
defaults: { about: node }
rows:
  - {
      metric: node_cpu_seconds,
      where: { mode: iowait },
      role: disk,
      label: CPU time spent waiting for the disk,
      by: mode,
      full: 1,
      combine: mean,
      counter: true,
    }
  - {
      metric: node_cpu_seconds,
      where: { mode: steal },
      role: cpu-throttling,
      label: CPU time taken by the hypervisor,
      by: mode,
      full: 1,
      combine: mean,
      counter: true,
    }
  - {
      metric: node_cpu_seconds,
      where: { mode: [user, system] },
      role: cpu,
      label: CPU use,
      by: mode,
      full: 1,
      combine: mean,
      counter: true,
    }
  - { metric: node_memory_MemAvailable, role: memory, label: memory, unit: By, free: true, capacity: node-memory }
  - { metric: node_memory_MemTotal, role: capacity, capacity: node-memory }
  - { metric: node_vmstat_oom_kill, role: oom, label: out-of-memory kills, counter: true }
  - { metric: node_vmstat_pgmajfault, role: other, label: major page faults, floor: 100, counter: true }
  - {
      metric: node_filesystem_avail,
      except: &virtual { fstype: [tmpfs, overlay, squashfs, ramfs, nsfs, fuse.lxcfs] },
      role: disk,
      label: disk space,
      unit: By,
      by: mountpoint,
      free: true,
      capacity: node-disk,
      reason: disk-full,
    }
  - { metric: node_filesystem_size, role: capacity, by: mountpoint, capacity: node-disk }
  - {
      metric: node_filesystem_files_free,
      except: *virtual,
      role: disk,
      label: inodes,
      by: mountpoint,
      free: true,
      capacity: node-inodes,
      reason: disk-full,
    }
  - { metric: node_filesystem_files, role: capacity, by: mountpoint, capacity: node-inodes }
  - {
      metric: node_filesystem_readonly,
      except: *virtual,
      role: disk,
      label: the read-only flag,
      by: mountpoint,
      full: 1,
      reason: read-only-disk,
    }
  - { metric: node_disk_io_time, role: disk, label: time busy with disk I/O, full: 1, combine: max, counter: true }
  - { metric: node_pressure_cpu_waiting, role: cpu, label: time stalled for CPU, full: 1, counter: true }
  - { metric: node_pressure_memory_stalled, role: memory, label: time stalled for memory, full: 1, counter: true }
  - { metric: node_pressure_io_stalled, role: disk, label: time stalled for I/O, full: 1, counter: true }
  - {
      metric: [node_network_*_errs, node_network_*_drop],
      role: network-errors,
      label: lost packets,
      floor: 5,
      counter: true,
    }
  - { metric: node_netstat_Tcp_RetransSegs, role: network-errors, label: TCP retransmissions, floor: 10, counter: true }
  - {
      metric: node_nf_conntrack_entries,
      role: network-errors,
      label: tracked connections,
      capacity: conntrack,
      floor: 1e5,
      reason: conntrack-full,
    }
  - { metric: node_nf_conntrack_entries_limit, role: capacity, capacity: conntrack }
  - { metric: [node_network_receive_bytes, node_network_transmit_bytes], role: network-io, counter: true }
  - { metric: node_load1, role: saturation, label: the load average, floor: 2 }
  - role: ignore
    metric:
      [
        node_cpu_seconds,
        node_cpu_guest_*,
        node_cpu_*_hertz,
        node_memory_*_bytes,
        node_memory_HugePages_*,
        node_filesystem_*,
        node_disk_*,
        node_network_*,
        node_netstat_*,
        node_sockstat_*,
        node_softnet_*,
        node_vmstat_*,
        node_pressure_*,
        node_load*,
        node_time*,
        node_boot_*,
        node_scrape_*,
        node_exporter_*,
        node_uname_*,
        node_os_*,
        node_dmi_*,
        node_entropy_*,
        node_arp_*,
        node_schedstat_*,
        node_context_switches,
        node_intr,
        node_forks,
        node_procs_*,
        node_filefd_*,
        node_hwmon_*,
        node_cooling_*,
        node_thermal_*,
        node_textfile_*,
        node_udp_*,
        node_xfs_*,
        node_nf_*,
        node_systemd_*,
      ]
