# A kube_<kind>_* series is about the object in its <kind> label. It may carry the exporter's own pod too.
exporter: true
defaults: { about: pod, namedBy: exported_pod }
rows:
  - {
      metric: [kube_deployment_status_replicas_ready, kube_deployment_status_replicas_available],
      role: up,
      label: ready replicas,
      about: workload,
      namedBy: deployment,
      capacity: replicas,
    }
  - { metric: kube_deployment_spec_replicas, role: capacity, about: workload, namedBy: deployment, capacity: replicas }
  - {
      metric: [kube_statefulset_status_replicas_ready, kube_statefulset_status_replicas_available],
      role: up,
      label: ready replicas,
      about: workload,
      namedBy: statefulset,
      capacity: replicas,
    }
  - { metric: kube_statefulset_replicas, role: capacity, about: workload, namedBy: statefulset, capacity: replicas }
  - {
      metric: kube_daemonset_status_number_ready,
      role: up,
      label: ready pods,
      about: workload,
      namedBy: daemonset,
      capacity: replicas,
    }
  - {
      metric: kube_daemonset_status_desired_number_scheduled,
      role: capacity,
      about: workload,
      namedBy: daemonset,
      capacity: replicas,
    }
  - { metric: kube_pod_status_ready, where: { condition: ["true", ""] }, role: up, label: ready pods }
  - { metric: kube_pod_container_status_ready, role: up, label: ready containers, combine: mean }
  - { metric: kube_pod_container_status_restarts, role: restarts, label: restarts, counter: true }
  - {
      metric: [kube_pod_container_status_last_terminated_reason, kube_pod_container_status_terminated_reason],
      where: { reason: OOMKilled },
      role: oom,
      label: containers killed for lack of memory,
    }
  - {
      metric: kube_pod_container_status_waiting_reason,
      where: { reason: CrashLoopBackOff },
      role: restarts,
      label: containers in CrashLoopBackOff,
      reason: crash-loop,
    }
  - {
      metric: kube_pod_container_status_waiting_reason,
      where: { reason: [ImagePullBackOff, ErrImagePull, InvalidImageName] },
      role: restarts,
      label: containers whose image cannot be pulled,
      reason: image-not-found,
    }
  - {
      metric: kube_pod_container_status_waiting_reason,
      where: { reason: [CreateContainerConfigError, CreateContainerError] },
      role: restarts,
      label: containers that cannot be created,
      reason: container-config,
    }
  - {
      metric: kube_pod_status_unschedulable,
      role: restarts,
      label: pods that cannot be scheduled,
      reason: unschedulable,
    }
  - { metric: kube_pod_status_reason, where: { reason: Evicted }, role: restarts, label: evicted pods, reason: evicted }
  - { metric: kube_pod_status_phase, where: { phase: Succeeded }, role: finished }
  - { metric: kube_pod_container_status_terminated_reason, where: { reason: Completed }, role: finished }
  - { metric: kube_pod_completion_time, role: finished }
  - { metric: kube_node_spec_unschedulable, role: finished, about: node, namedBy: node }
  - { metric: [kube_pod_owner], where: { owner_kind: Job }, role: finished }
  - { metric: kube_pod_container_resource_limits, where: { resource: cpu }, role: capacity, capacity: cpu-limit }
  - { metric: kube_pod_container_resource_limits, where: { resource: memory }, role: capacity, capacity: memory-limit }
  - {
      metric: kube_job_failed,
      where: { condition: ["true", ""] },
      role: restarts,
      label: failed jobs,
      about: workload,
      namedBy: job_name,
      reason: job-failed,
    }
  - {
      metric: kube_node_status_condition,
      where: { condition: Ready, status: "true" },
      role: up,
      label: readiness,
      about: node,
      namedBy: node,
      reason: node-not-ready,
    }
  - {
      metric: kube_node_status_condition,
      where: { condition: DiskPressure, status: "true" },
      role: disk,
      label: the DiskPressure condition,
      about: node,
      namedBy: node,
      by: condition,
      full: 1,
      reason: disk-full,
    }
  - {
      metric: kube_node_status_condition,
      where: { condition: MemoryPressure, status: "true" },
      role: memory,
      label: the MemoryPressure condition,
      about: node,
      namedBy: node,
      by: condition,
      full: 1,
    }
  - { metric: kube_*, role: ignore }
