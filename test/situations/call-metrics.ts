// Systems without traces, whose calls are known from a mesh's or a connector's metrics.

import { step } from './curves.js'
import { target } from './labels.js'
import type { Situations } from './situation.js'

const CHAIN = [
  ['gateway', 'trips'],
  ['trips', 'drivers'],
  ['drivers', 'maps'],
]

/** As the sidecar of one end reports a call. */
const istio = (reporter: 'source' | 'destination', caller: string, callee: string, code = '200') => ({
  ...target(reporter === 'source' ? caller : callee),
  reporter,
  source_workload: caller,
  destination_workload: callee,
  destination_service_name: callee,
  response_code: code,
})

export const CALL_METRICS: Situations = {
  'Istio finds no healthy endpoint, and the caller still answers 200': {
    record(r) {
      r.counter('istio_requests_total', istio('destination', 'gateway', 'trips'), r.noisy(15))
      for (const end of ['source', 'destination'] as const)
        r.counter('istio_requests_total', istio(end, 'trips', 'fares'), r.noisy(step(15, 0)))
      const refused = { ...istio('source', 'trips', 'fares', '503'), destination_workload: 'unknown' }
      r.counter('istio_requests_total', { ...refused, response_flags: 'UH' }, r.noisy(step(undefined, 15)))
    },
    incidents: [{ cause: 'fares', resolved: false }],
  },
  'in Istio, the last service of a chain slows every call above it': {
    record(r) {
      for (const [depth, [caller, callee]] of CHAIN.entries()) {
        const [labels, ms] = [istio('source', caller, callee), 75 - 30 * depth]
        r.counter('istio_request_duration_milliseconds_count', labels, 15)
        r.counter('istio_request_duration_milliseconds_sum', labels, r.noisy(step(15 * ms, 15 * (ms + 500))))
      }
    },
    incidents: [{ cause: 'maps' }],
  },
  'in the service graph, the last service of a chain fails every call above it': {
    record(r) {
      for (const [client, server] of CHAIN) {
        r.counter('traces_service_graph_request_total', { job: 'collector', client, server }, 15)
        r.counter('traces_service_graph_request_failed_total', { job: 'collector', client, server }, step(0, 7))
      }
    },
    incidents: [{ cause: 'maps', severity: 'critical' }],
  },
  'span metrics show one service failing': {
    record(r) {
      for (const service of ['trips', 'fares']) {
        const labels = { job: 'collector', service_name: service, span_kind: 'SPAN_KIND_SERVER', span_name: 'POST' }
        const failing = service === 'fares' ? 7 : 0
        const name = 'traces_span_metrics_calls_total'
        r.counter(name, { ...labels, status_code: 'STATUS_CODE_UNSET' }, r.noisy(step(15, 15 - failing)))
        r.counter(name, { ...labels, status_code: 'STATUS_CODE_ERROR' }, r.noisy(step(0, failing)))
      }
    },
    incidents: [{ cause: 'fares', reason: 'requests-failing' }],
  },
  "Envoy's upstream answers 5xx": {
    record(r) {
      const upstream = { ...target('gateway'), envoy_cluster_name: 'trips' }
      r.counter('envoy_cluster_upstream_rq_xx', { ...upstream, envoy_response_code_class: '2' }, r.noisy(step(15, 4)))
      r.counter('envoy_cluster_upstream_rq_xx', { ...upstream, envoy_response_code_class: '5' }, r.noisy(step(0, 11)))
    },
    incidents: [{ cause: 'trips', severity: 'critical' }],
  },
}
