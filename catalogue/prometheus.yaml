# What Prometheus says of its own work.
rows:
  - {
      metric: up,
      where: { job: ["*node-exporter*", "*node_exporter*", node] },
      role: up,
      label: scrapes answered,
      about: node,
    }
  - {
      metric: up,
      where: { job: ["*exporter*", "*kube-state-metrics*"] },
      role: up,
      label: scrapes answered,
      reason: telemetry-missing,
    }
  - { metric: up, role: up, label: scrapes answered }
  - { metric: probe_success, role: up, label: probes that succeed, about: server }
  - {
      metric: [scrape_*, promhttp_*, prometheus_*, ALERTS*, target_info, otel_scope_info, "*_build_info", "*_created"],
      role: ignore,
    }
  # A recording rule repeats another metric, under a name that says nothing certain.
  - { metric: "*:*", role: other }
