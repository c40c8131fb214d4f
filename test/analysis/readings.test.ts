// From telemetry to readings: what the catalogue says that a metric means, and what the observer measures.

import { describe, expect, test } from 'vitest'
import { parse } from 'yaml'
import { catalogueOf } from '../../activities/series.js'
import { Config } from '../../schemas/config/config.js'
import type { Signal } from '../../schemas/series.js'
import { cadvisor, kubelet, kubeState, nodeExporter, podOf, sdk } from '../situations/labels.js'
import { Recorder, type Span } from '../situations/recorder.js'
import { defaults, summarize, telemetryOf } from './simulation.js'

/** The signals that have these fields, each with its last reading. */
function observed(record: (r: Recorder) => void, fields: Partial<Signal>, config = defaults) {
  const recorder = new Recorder(2)
  record(recorder)
  return telemetryOf(summarize(recorder.records()), config)
    .history.series.filter(({ signal }) => Object.entries(fields).every(([name, value]) => signal[name] === value))
    .map(({ signal, readings }) => ({ ...signal, ...readings.at(-1) }))
}

const about = (value: number) => expect.closeTo(value, 3)

describe('the catalogue', () => {
  const catalogue = catalogueOf(defaults)

  test.each([
    ['container_cpu_usage_seconds_total', '', 'cpu'],
    ['container_cpu_usage_seconds_total', 'container="POD"', 'ignore'],
    ['container_memory_cache', '', 'ignore'],
    ['node_filesystem_avail_bytes', 'fstype="ext4"', 'disk'],
    ['node_filesystem_avail_bytes', 'fstype="tmpfs"', 'ignore'],
    ['node_cpu_seconds_total', 'mode="iowait"', 'disk'],
    ['kube_node_status_condition', 'condition="Ready",status="true"', 'up'],
    ['kube_deployment_spec_replicas', '', 'capacity'],
    ['k8s.pod.cpu.usage', '', 'cpu'],
    ['k8s_pod_cpu_usage', '', 'cpu'],
    ['http.server.request.duration', '', 'requests'],
    ['http_server_request_duration_seconds', '', 'requests'],
    ['kafka_consumergroup_lag', '', 'backlog'],
    ['redis_up', '', 'up'],
    ['scrape_duration_seconds', '', 'ignore'],
    ['process.runtime.cpython.cpu.utilization', '', 'ignore'],
  ])('knows that %s{%s} has the role %s', (name, labels, role) => {
    expect(catalogue.meaningOf(name, '', labels)).toMatchObject({ role, guessed: false })
  })

  test('guesses at other names, and says so', () => {
    expect(catalogue.meaningOf('meter_cpu_load', '', '')).toMatchObject({ role: 'cpu', guessed: true })
  })

  test('knows the counters that lack _total', () => {
    const names = ['mysql_global_status_slow_queries', 'mysql_global_status_threads_connected']
    expect(names.map((name) => catalogue.isCounter(name))).toEqual([true, false])
  })

  test("takes a user's rows, which come before its own", () => {
    const config = Config.parse(
      parse(`
        catalogue:
          - { metric: bays.free, role: pool, label: parking bays, free: true, capacity: bays, namedBy: depot, about: workload }
          - { metric: bays.built, role: capacity, capacity: bays, namedBy: depot, about: workload }
          - { metric: container_memory_working_set, where: { container: maps }, role: ignore }
      `),
    )
    const record = (r: Recorder) => {
      r.gauge('bays_free', { job: 'depot-exporter', depot: 'north' }, 10)
      r.gauge('bays_built', { job: 'depot-exporter', depot: 'north' }, 40)
      for (const service of ['maps', 'fares']) r.gauge('container_memory_working_set_bytes', cadvisor(service), 1e8)
    }
    expect(observed(record, { role: 'pool' }, config)).toMatchObject([
      { entity: 'north', label: 'used parking bays', value: 0.75, exhaustedAt: 1 },
    ])
    expect(observed(record, { role: 'memory' }, config)).toMatchObject([{ entity: 'fares' }])
  })

  test('refuses a row with a misspelt field', () => {
    expect(() => Config.parse({ catalogue: [{ metric: 'bays', role: 'pool', capacty: 'bays' }] })).toThrow(/capacty/)
  })
})

describe('the readings of metrics', () => {
  const CPU = 'container_cpu_usage_seconds_total'

  test("a container's CPU counts once, whoever repeats it", () => {
    const record = (r: Recorder) => {
      for (const replica of ['a', 'b']) r.counter(CPU, { ...cadvisor('fares'), prometheus_replica: replica }, 0.5)
      r.counter(CPU, { ...kubelet(cadvisor('fares').node), namespace: 'taxi', pod: podOf('fares') }, 0.5)
      r.counter(CPU, { ...kubelet(), id: '/kubepods.slice' }, 3)
    }
    expect(observed(record, { role: 'cpu' })).toMatchObject([{ entity: 'fares', value: about(0.5), unit: 'cores' }])
  })

  test('memory is a share of the limit that another exporter gives, in the fullest pod', () => {
    const record = (r: Recorder) => {
      for (const [copy, bytes] of [2e8, 9e8].entries()) {
        const pod = podOf('fares', copy)
        r.gauge('container_memory_working_set_bytes', cadvisor('fares', pod), bytes)
        r.gauge('kube_pod_container_resource_limits', kubeState({ pod, container: 'fares', resource: 'memory' }), 1e9)
      }
    }
    expect(observed(record, { role: 'memory' })).toMatchObject([{ entity: 'fares', value: about(0.9), exhaustedAt: 1 }])
  })

  test("free space is its node's, and each mount is a signal", () => {
    const record = (r: Recorder) => {
      for (const [mountpoint, free] of Object.entries({ '/': 2e9, '/data': 7e9 })) {
        r.gauge('node_filesystem_avail_bytes', nodeExporter('worker-2', { mountpoint }), free)
        r.gauge('node_filesystem_size_bytes', nodeExporter('worker-2', { mountpoint }), 1e10)
      }
    }
    expect(observed(record, { role: 'disk' })).toMatchObject([
      { entity: 'worker-2', value: about(0.8) },
      { entity: 'worker-2', value: about(0.3) },
    ])
  })

  test('a metric that names a caller and a callee is of their call', () => {
    const record = (r: Recorder) => r.gauge('hop_latency_ms', { job: 'mesh', src: 'trips', dst: 'fares' }, 12)
    expect(observed(record, { role: 'latency' })).toMatchObject([{ caller: 'trips', entity: 'fares', value: 12 }])
  })
})

describe('the readings of spans and lines', () => {
  const requests = (r: Recorder, count: number, span: Partial<Span> = {}, pod = podOf('fares')) => {
    for (let each = 0; each < count; each++)
      r.span(sdk('fares', pod), { name: 'GET', kind: 'server', at: 0.5, ms: 10, ...span })
  }
  const answered = (status: number) => ({ attributes: { 'http.response.status_code': status } })

  test('a 500 is an error, and a 401 only a refusal', () => {
    const record = (r: Recorder) => {
      requests(r, 6)
      requests(r, 1, answered(500))
      requests(r, 3, answered(401))
    }
    expect(observed(record, { role: 'errors' })).toMatchObject([{ value: about(0.1), sample: 'HTTP 500' }])
    expect(observed(record, { role: 'rejected' })).toMatchObject([{ value: about(0.3), sample: 'HTTP 401' }])
  })

  test('a sampled span stands for those that were dropped', () => {
    const record = (r: Recorder) => {
      requests(r, 3, { traceState: 'ot=th:f' })
      requests(r, 2, { error: 'Error: no tariff' })
    }
    expect(observed(record, { role: 'errors' })).toMatchObject([{ value: about(2 / 50), sample: 'Error: no tariff' }])
  })

  test('failures are pooled over pods, and kept for each', () => {
    const record = (r: Recorder) => {
      requests(r, 15)
      requests(r, 5, { error: true }, podOf('fares', 1))
    }
    const pods = [{ value: 0 }, { instance: podOf('fares', 1), value: 1 }]
    expect(observed(record, { role: 'errors' })).toMatchObject([{ value: 0.25, count: 20, pods }])
  })

  test('the tail is measured beside the median', () => {
    const record = (r: Recorder) => {
      requests(r, 90)
      requests(r, 10, { ms: 2000 })
    }
    const seconds = (tail?: true) => observed(record, { role: 'duration', tail })[0].value / 1000
    expect([seconds(), seconds(true)]).toEqual([expect.closeTo(0.01, 2), expect.closeTo(2, 0)])
  })

  test('a traceback is one error', () => {
    const lines = 'Traceback (most recent call last):\n  File "a.py", line 1, in f\n    g()\nKeyError: 7'
    const record = (r: Recorder) => r.log(sdk('fares'), 0.5, 'ERROR', lines)
    expect(observed(record, { role: 'error-log' })).toMatchObject([
      { count: 1, sample: expect.stringContaining('KeyError') },
    ])
  })
})
