# Istio, Linkerd, Envoy and ingress-nginx. Istio reports each call from both ends, so the two are kept apart.
rows:
  - metric: [istio_requests, istio_request_duration]
    role: requests
    caller: [source_canonical_service, source_workload, source_app]
    callee:
      [
        destination_canonical_service,
        destination_workload,
        destination_app,
        destination_service_name,
        destination_service,
      ]
    by: reporter
  - { metric: istio_*, role: ignore }
  - {
      metric: [response, response_latency_ms],
      where: { direction: outbound },
      role: requests,
      callee: [dst_deployment, dst_service, authority],
    }
  - {
      metric: [envoy_cluster_upstream_rq_xx, envoy_cluster_upstream_rq_time],
      role: requests,
      callee: &upstream [envoy_cluster_name, cluster_name],
      unit: ms,
      counter: true,
    }
  - {
      metric: [envoy_http_downstream_rq_xx, envoy_http_downstream_rq_time],
      except: { envoy_http_conn_manager_prefix: [admin, stats, agent] },
      role: requests,
      unit: ms,
      counter: true,
    }
  - {
      metric: envoy_cluster_membership_healthy,
      role: up,
      label: healthy endpoints,
      about: workload,
      namedBy: *upstream,
      capacity: endpoints,
      combine: max,
    }
  - {
      metric: envoy_cluster_membership_total,
      role: capacity,
      about: workload,
      namedBy: *upstream,
      capacity: endpoints,
      combine: max,
    }
  - {
      metric: envoy_cluster_upstream_cx_connect_fail,
      role: errors,
      label: failed connections,
      callee: *upstream,
      floor: 0.1,
      counter: true,
    }
  - {
      metric: envoy_cluster_upstream_rq_timeout,
      role: errors,
      label: timeouts,
      callee: *upstream,
      floor: 0.1,
      counter: true,
    }
  - {
      metric: envoy_cluster_upstream_rq_pending_overflow,
      role: pool,
      label: requests refused by the circuit breaker,
      floor: 0.1,
      counter: true,
    }
  - { metric: envoy_*, role: ignore }
  - {
      metric: [nginx_ingress_controller_requests, nginx_ingress_controller_request_duration],
      role: requests,
      callee: [exported_service, service],
      counter: true,
    }
  - { metric: nginx_ingress_controller_*, role: ignore }
