// The telemetry changes, and the system does not.

import { lasting, ONSET, since, step } from './curves.js'
import { cadvisor, kubeState, nodeExporter, sdk, target } from './labels.js'
import type { Situations } from './situation.js'
import type { System } from './system.js'

const COUNTED: System = { signals: ['traces', 'logs', 'usage', 'counters'] }

export const MONITORING: Situations = {
  'the Collector restarts, and its counters begin again': {
    system: COUNTED,
    record: (r) => r.counter('http_requests_total', target('maps'), r.noisy(step(25, undefined, lasting(1)))),
    lost: lasting(1.6),
    incidents: [],
  },
  "one service's clocks jump ahead": { system: { faults: [{ in: 'drivers', clockAheadMs: 3000 }] }, incidents: [] },
  'head sampling is switched on': {
    system: { ...COUNTED, load: 40, sampling: (at) => (at < ONSET ? 1 : 0.1) },
    incidents: [],
  },
  'tail sampling is switched on, while the counters show the same few failures': {
    system: {
      ...COUNTED,
      load: 100,
      calls: { gateway: ['fares'], fares: [] },
      faults: [{ in: 'fares', share: 0.015, when: since(0), error: 'Error: no tariff for this zone' }],
      sampling: (at, failed) => (at < ONSET || failed ? 1 : 0.1),
    },
    incidents: [],
  },
  'every error is kept, and tracestate says how few of the others are': {
    record(r) {
      const request = { name: 'POST /gateway', kind: 'server', ms: 9 } as const
      // One in 128 is kept, so the failures are 0.3% of the requests.
      for (const at of r.moments(25)) r.span(sdk('gateway'), { ...request, at, traceState: 'ot=th:fe' })
      for (const at of r.moments(10, ONSET)) r.span(sdk('gateway'), { ...request, at, error: true })
    },
    incidents: [],
    tolerates: ['gateway'],
  },
  "one service's spans stop, and it answers as ever": {
    system: { calls: { gateway: ['trips'], trips: ['fares'], fares: [] }, faults: [{ in: 'fares', untraced: true }] },
    incidents: [],
    tolerates: ['fares'],
  },
  'all spans stop, and the counters go on': {
    system: { ...COUNTED, load: 40, sampling: (at) => Number(at < ONSET) },
    incidents: [],
  },
  'the second Prometheus of a pair begins to send': {
    record(r) {
      const from = (replica: string) => ({ ...cadvisor('maps'), prometheus_replica: replica })
      r.counter('container_cpu_usage_seconds_total', from('main-0'), r.noisy(0.45))
      r.counter('container_cpu_usage_seconds_total', from('main-1'), r.noisy(step(undefined, 0.45)))
    },
    incidents: [],
  },
  'a scrape takes longer': {
    record(r) {
      r.gauge('scrape_duration_seconds', target('fares'), r.noisy(step(0.008, 0.2)))
      r.gauge('http_request_duration_seconds', { ...target('fares'), quantile: '0.5' }, r.noisy(0.03))
    },
    incidents: [],
  },
  "a pod starts with the name of another namespace's": {
    record(r) {
      const cpuTime = { name: 'k8s.pod.cpu.time', unit: 's', kind: 'cumulative' } as const
      r.metric({ 'k8s.pod.name': 'cache-0', 'k8s.namespace.name': 'taxi' }, cpuTime, r.noisy(0.3))
      r.metric({ 'k8s.pod.name': 'cache-0', 'k8s.namespace.name': 'bikes' }, cpuTime, r.noisy(step(undefined, 0.3)))
    },
    incidents: [],
  },
  'counters without _total keep counting': {
    minutes: 30,
    record(r) {
      r.counter('mysql_global_status_slow_queries', { job: 'mysql', instance: 'ledger:9104' }, r.noisy(0.2))
      r.counter('pg_stat_database_deadlocks', { job: 'postgres', datname: 'shifts' }, r.noisy(0.02))
      r.counter('node_netstat_Tcp_RetransSegs', nodeExporter('worker-1'), r.noisy(3))
      r.counter('quotes_failed', target('fares'), r.noisy(2))
    },
    incidents: [],
  },
  "a recording rule, a start time and an exporter's own runtime move": {
    record(r) {
      r.gauge('service:http_requests_total:rate1m', { job: 'fares' }, r.noisy(step(80, 45)))
      r.gauge('process_start_time_seconds', target('fares'), step(1.68e9, 1.709e9))
      r.gauge('node_load1', nodeExporter('worker-1'), r.noisy(1))
      r.gauge('go_goroutines', nodeExporter('worker-1'), r.noisy(step(9, 70)))
    },
    incidents: [],
  },
  'a scrape fails, while the service answers every request': {
    system: { calls: { gateway: ['fares'], fares: [] } },
    record: (r) => r.gauge('up', target('fares'), step(1, 0)),
    incidents: [],
    tolerates: ['fares'],
  },
  'kube-state-metrics is down, and nothing else': {
    record(r) {
      r.gauge('up', kubeState({}), step(1, 0))
      r.gauge('kube_deployment_status_replicas_available', kubeState({ deployment: 'fares' }), step(2, undefined))
    },
    incidents: [{ cause: 'kube-state-metrics', reason: 'telemetry-missing', severity: 'minor' }],
  },
}
