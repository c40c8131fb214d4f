# The span-metrics and service-graph connectors, of the Collector and of Tempo.
rows:
  - {
      metric: [traces_service_graph_request, traces_service_graph_request_client],
      role: requests,
      caller: client,
      callee: server,
      counter: true,
    }
  - {
      metric: traces_service_graph_request_failed,
      role: errors,
      label: failed calls,
      caller: client,
      callee: server,
      floor: 0.05,
      counter: true,
    }
  - { metric: traces_service_graph_*, role: ignore }
  - metric:
      [
        traces.span.metrics.calls,
        traces.span.metrics.duration,
        traces_spanmetrics_calls,
        traces_spanmetrics_latency,
        calls,
        duration,
      ]
    where: { span.kind: [SPAN_KIND_SERVER, SPAN_KIND_CONSUMER] }
    except: { span.name: ["*health*", "*/ready*", "*/live*", "*/metrics"] }
    role: requests
  - {
      metric: [traces.span.metrics.*, traces_spanmetrics_*, calls, duration],
      where: { span.kind: SPAN_KIND_* },
      role: ignore,
    }
  - { metric: [traces_spanmetrics_*, otelcol_*, otel.sdk.*], role: ignore }
