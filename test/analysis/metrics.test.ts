import { expect, test } from 'vitest'
import { guessRow } from '../../analysis/catalogue/guess.js'
import { outcomeOf } from '../../analysis/catalogue/outcomes.js'
import { shapeOf } from '../../analysis/deviations/shape.js'
import { Config } from '../../schemas/config/config.js'
import { resourceOf } from '../../schemas/resource.js'
import type { MetricRecord } from '../../schemas/telemetry.js'
import { explain, minute, summarize, telemetryOf } from './simulation.js'

const resource = resourceOf({ environment: 'prod', service: 'a' })
const points = (values: (number | undefined)[], more: Partial<MetricRecord> = {}) =>
  values.flatMap((value, at): MetricRecord[] =>
    value === undefined
      ? []
      : [
          {
            signal: 'metric',
            timeUs: minute(at + 0.5) * 1000,
            resource,
            name: 'm',
            unit: '',
            labels: '',
            kind: 'gauge',
            value,
            observations: null,
            ...more,
          },
        ],
  )
const valuesOf = (records: MetricRecord[], role: string) =>
  telemetryOf(summarize(records))
    .history.series.find(({ signal }) => signal.role === role)
    ?.readings.map(({ value }) => value)

test.each([
  ['container_cpu_usage_seconds_total', 'cpu'],
  ['container_cpu_cfs_throttled_periods_total', 'cpu-throttling'],
  ['OS_Cpuidle', 'ignore'],
  ['jvm.memory.used', 'memory'],
  ['jvm.memory.limit', 'ignore'],
  ['node_memory_MemAvailable_bytes', 'memory'],
  ['system.disk.io_time', 'disk'],
  ['node_netstat_Tcp_RetransSegs', 'network-errors'],
  ['container_network_receive_bytes_total', 'network-io'],
  ['kube_pod_container_status_restarts_total', 'restarts'],
  ['http.server.request.duration', 'latency'],
  ['http.client.request.duration', 'client-latency'],
  ['p99latency', 'latency'],
  ['http_requests_total', 'traffic'],
  ['SuccessRate', 'success'],
  ['queue_depth', 'backlog'],
  ['up', 'up'],
  ['http_server_requests_seconds', 'latency'],
  ['grpc_server_handling_seconds', 'latency'],
  ['cache_request_duration_seconds', 'latency'],
  ['payment_failures_total', 'errors'],
  ['rate_limit_errors_total', 'errors'],
  ['db_connection_errors_total', 'errors'],
  ['container_memory_failures_total', 'other'],
  ['k8s.pod.cpu_limit_utilization', 'cpu'],
  ['orders_created_total', 'other'],
  ['widgets', 'other'],
])('by its words, %s has the role %s', (name, role) => {
  expect(guessRow(name, '', '').role).toBe(role)
})

test.each([
  ['http.response.status_code="503"', true],
  ['code="404"', false],
  ['grpc_code="Unavailable"', true],
  ['rpc.grpc.status_code="14"', true],
  ['rpc.grpc.status_code="5"', false],
  ['outcome="SERVER_ERROR"', true],
  ['outcome="CLIENT_ERROR"', false],
])('%s is a failure: %s', (labels, failed) => {
  expect(outcomeOf(labels) === 'failed').toBe(failed)
})

test('a unit or a label can settle a role, and the config overrides it', () => {
  expect(guessRow('checkout', 'ms', '').role).toBe('latency')
  expect(guessRow('system.cpu.time', 's', 'state="idle"').role).toBe('ignore')
  const windows = summarize(points([...Array(20).fill(5), 90, 90, 90], { name: 'widget_heat' }))
  expect(explain(windows, 20).status).toBe('inconclusive')
  expect(explain(windows, 20, Config.parse({ metricRoles: { 'widget_*': 'disk' } })).causes[0]?.family).toBe('disk')
})

test('a counter becomes a rate across gaps and resets, and a gap is no zero', () => {
  expect(valuesOf(points([0, 60, undefined, 300, 120], { name: 'requests', kind: 'cumulative' }), 'traffic')).toEqual([
    1, 2, 2,
  ])
})

test('a histogram gives its mean, and its status labels a failure rate', () => {
  const histogram = (labels: string, sum: number, observations: number) =>
    points([sum], { name: 'http.server.duration', kind: 'delta', labels, observations })
  const records = [...histogram('http.status_code="200"', 30, 30), ...histogram('http.status_code="503"', 50, 10)]
  expect(valuesOf(records, 'latency')?.[0]).toBeCloseTo(2)
  expect(valuesOf(records, 'errors')?.[0]).toBeCloseTo(0.25)
})

test('a move that is significant but not material is no deviation', () => {
  expect(explain(summarize(points([...Array(20).fill(100), 104, 104, 104], { name: 'cpu' })), 20).evidence).toEqual([])
})

test.each([
  [[0, 0, 9, 9, 9, 9], 'level shift up', 'level shift down'],
  [[0, 2, 4, 6, 8, 10], 'steady rise', 'steady fall'],
  [[0, 0, 9, 0, 0, 0], 'single spike', 'single dip'],
  [[0, 9, 9, 9, 0, 0], 'transient shift up', 'transient shift down'],
  [[9, 0, 0, 9, 0, 9], 'multiple spikes', 'multiple dips'],
  [[9, -9, 0, 9, -9, 9], 'fluctuation', 'fluctuation'],
])('%j is a %s, and upside down a %s', (values, up, down) => {
  const readings = (sign: number) =>
    values.map((value, at) => ({ startMs: at, endMs: at + 1, value: sign * value, weight: 1 }))
  expect(shapeOf(readings(1), 'up', 0, (value) => value > 3)).toBe(up)
  expect(shapeOf(readings(-1), 'down', 0, (value) => value < -3)).toBe(down)
})
