# What Prometheus says of its own work.
rows:
  - { metric: up, role: up, label: scrapes answered }
  - { metric: probe_success, role: up, label: probes that succeed, about: server }
  - {
      metric: [scrape_*, promhttp_*, prometheus_*, ALERTS*, target_info, otel_scope_info, "*_build_info", "*_created"],
      role: ignore,
    }
  # A recording rule repeats another metric, under a name that says nothing certain.
  - { metric: "*:*", role: other }
