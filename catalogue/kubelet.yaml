# The kubelet's own metrics, and the Collector's kubeletstats and k8s_cluster receivers.
rows:
  - {
      metric: kubelet_volume_stats_available,
      role: disk,
      label: volume space,
      unit: By,
      about: volume,
      namedBy: persistentvolumeclaim,
      by: persistentvolumeclaim,
      free: true,
      capacity: volume,
      reason: disk-full,
    }
  - {
      metric: kubelet_volume_stats_used,
      role: disk,
      label: volume space used,
      unit: By,
      about: volume,
      namedBy: persistentvolumeclaim,
      by: persistentvolumeclaim,
      capacity: volume,
      floor: 1e10,
      reason: disk-full,
    }
  - {
      metric: kubelet_volume_stats_capacity,
      role: capacity,
      about: volume,
      namedBy: persistentvolumeclaim,
      by: persistentvolumeclaim,
      capacity: volume,
    }
  - {
      metric: kubelet_volume_stats_inodes_free,
      role: disk,
      label: inodes,
      about: volume,
      namedBy: persistentvolumeclaim,
      by: persistentvolumeclaim,
      free: true,
      capacity: volume-inodes,
      reason: disk-full,
    }
  - {
      metric: kubelet_volume_stats_inodes,
      role: capacity,
      about: volume,
      namedBy: persistentvolumeclaim,
      by: persistentvolumeclaim,
      capacity: volume-inodes,
    }
  - { metric: [kubelet_*, prober_*, rest_client_*, workqueue_*, storage_operation_*], role: ignore }

  - {
      metric: [k8s.pod.cpu.usage, k8s.pod.cpu.utilization, k8s.pod.cpu.time, container.cpu.time],
      role: cpu,
      label: CPU use,
      unit: cores,
      floor: 0.15,
    }
  - {
      metric: [k8s.pod.cpu_limit_utilization, k8s.container.cpu_limit_utilization, container.cpu.utilization],
      role: cpu,
      label: CPU use,
      full: 1,
      combine: max,
    }
  - { metric: k8s.pod.memory.working_set, role: memory, label: memory use, unit: By }
  - {
      metric: container.memory.usage,
      role: memory,
      label: memory use with caches,
      rough: true,
      unit: By,
      about: container,
      capacity: memory-limit,
    }
  - {
      metric: [k8s.pod.memory_limit_utilization, k8s.container.memory_limit_utilization],
      role: memory,
      label: memory use,
      full: 1,
      combine: max,
    }
  - {
      metric: k8s.volume.available,
      role: disk,
      label: volume space,
      unit: By,
      by: k8s.volume.name,
      free: true,
      capacity: volume,
      reason: disk-full,
    }
  - { metric: k8s.volume.capacity, role: capacity, by: k8s.volume.name, capacity: volume }
  - { metric: [k8s.pod.network.errors], role: network-errors, label: network errors, floor: 1 }
  - { metric: k8s.pod.network.io, role: network-io, label: network traffic }
  - {
      metric: [k8s.node.cpu.usage, k8s.node.cpu.utilization, k8s.node.cpu.time],
      role: cpu,
      label: CPU use,
      unit: cores,
      about: node,
      floor: 1,
    }
  - { metric: k8s.node.memory.available, role: memory, label: memory, unit: By, about: node, free: true }
  - {
      metric: k8s.node.filesystem.available,
      role: disk,
      label: disk space,
      unit: By,
      about: node,
      free: true,
      capacity: node-disk,
      reason: disk-full,
    }
  - { metric: k8s.node.filesystem.capacity, role: capacity, about: node, capacity: node-disk }
  - { metric: k8s.node.condition_ready, role: up, label: readiness, about: node, reason: node-not-ready }
  - { metric: k8s.container.restarts, role: restarts, label: restarts, counter: true }
  - { metric: k8s.container.ready, role: up, label: ready containers, combine: mean }
  - { metric: k8s.container.cpu_limit, role: capacity, capacity: cpu-limit }
  - { metric: k8s.container.memory_limit, role: capacity, capacity: memory-limit }
  - {
      metric: [k8s.deployment.available, k8s.statefulset.ready_pods, k8s.daemonset.ready_nodes],
      role: up,
      label: ready replicas,
      capacity: replicas,
    }
  - {
      metric: [k8s.deployment.desired, k8s.statefulset.desired_pods, k8s.daemonset.desired_scheduled_nodes],
      role: capacity,
      capacity: replicas,
    }
  - {
      metric:
        [k8s.*, container.filesystem.*, container.memory.available, container.memory.*page_faults, container.uptime],
      role: ignore,
    }
