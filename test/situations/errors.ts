import { ONSET, step } from './curves.js'
import { podOf, podsOf, sdk, target } from './labels.js'
import type { Recorder } from './recorder.js'
import type { Situations } from './situation.js'
import { TOLLS } from './system.js'

const BUG = 'RangeError: zone 31 is not on the map'

/** `trips` calls `fares` over gRPC, and from the onset a third of the calls end with this code. */
function grpcCalls(r: Recorder, code: number) {
  const [client, server] = [sdk('trips'), sdk('fares')]
  for (const at of r.moments(30)) {
    const status = at >= ONSET && r.random() < 0.35 ? code : 0
    const attributes = { 'rpc.system': 'grpc', 'rpc.grpc.status_code': status }
    const [traceId, root, call] = [r.id(), r.id(), r.id()]
    const span = { name: 'Fares/Quote', at, traceId, attributes }
    r.span(client, { name: 'GET /trips', kind: 'server', at, ms: r.jitter(15), traceId, spanId: root })
    r.span(client, { ...span, kind: 'client', ms: r.jitter(9), spanId: call, parentSpanId: root, error: status > 0 })
    r.span(server, { ...span, kind: 'server', ms: r.jitter(7), parentSpanId: call, error: status === 13 })
  }
}

function grpcCounters(r: Recorder, code: string) {
  r.counter('grpc_server_handled_total', { ...target('fares'), grpc_code: 'OK' }, r.noisy(step(35, 20)))
  r.counter('grpc_server_handled_total', { ...target('fares'), grpc_code: code }, r.noisy(step(0, 15)))
}

export const ERRORS: Situations = {
  'a healthy system, with an error now and then': {
    minutes: 25,
    system: { faults: [{ in: 'drivers', share: 0.004, error: 'Error: client went away', when: () => true }] },
    incidents: [],
  },
  'a bug that only the exception on a span describes': {
    system: { signals: ['traces'], faults: [{ in: 'fares', error: BUG }] },
    incidents: [
      { cause: 'fares', reason: 'requests-failing', family: 'code', severity: 'critical', quotes: 'not on the map' },
    ],
  },
  'retries hide most failures from users': {
    system: { tries: { trips: 3 }, faults: [{ in: 'drivers', share: 0.45, error: BUG }] },
    incidents: [{ cause: 'drivers', family: 'code', resolved: false }],
  },
  'one request in twenty-five fails': {
    system: { load: 120, calls: { gateway: ['fares'], fares: [] }, faults: [{ in: 'fares', share: 0.04, error: BUG }] },
    incidents: [{ cause: 'fares', severity: 'major', resolved: false }],
  },
  'one pod of sixteen fails a third of its requests': {
    system: {
      load: 300,
      signals: ['traces'],
      calls: { gateway: [] },
      pods: { gateway: () => podsOf('gateway', 16) },
      faults: [{ in: podOf('gateway', 5), share: 0.33, error: BUG }],
    },
    incidents: [{ cause: 'gateway', component: podOf('gateway', 5), severity: 'major' }],
  },
  'the only real endpoint fails, behind probes that stay green': {
    record(r) {
      const digest = sdk('digest')
      for (const at of r.moments(40)) r.span(digest, { name: 'GET /ready', kind: 'server', at, ms: r.jitter(1) })
      for (const at of r.moments(4))
        r.span(digest, { name: 'POST /statements', kind: 'server', at, ms: r.jitter(30), error: at >= ONSET })
    },
    incidents: [{ cause: 'digest', resolved: false }],
  },
  'two resets and a cold start, in a service that is hardly used': {
    minutes: 30,
    record(r) {
      const request = { name: 'GET /statements', kind: 'server' } as const
      for (const at of r.moments(0.8)) r.span(sdk('digest'), { ...request, at, ms: r.jitter(30) })
      r.span(sdk('digest'), { ...request, at: ONSET + 6, ms: 8000 })
      for (const at of [ONSET + 0.2, ONSET + 0.6]) {
        r.span(sdk('digest'), { ...request, at, ms: 40, error: true })
        r.log(sdk('digest'), at, 'ERROR', 'read ECONNRESET')
      }
    },
    incidents: [],
  },
  'an outside API answers 503': {
    system: { faults: [{ in: TOLLS, share: 0.6, status: 503 }] },
    incidents: [{ cause: TOLLS, severity: 'critical', quotes: '503' }],
  },
  'an outside API limits our rate': {
    system: { faults: [{ in: TOLLS, share: 0.7, status: 429 }] },
    incidents: [{ cause: TOLLS, reason: 'rate-limited', family: 'traffic', advises: 'rate limit' }],
  },
  'a wave of 401s stops every booking': {
    system: { faults: [{ in: 'fares', status: 401 }] },
    incidents: [{ cause: 'trips', reason: 'credentials-rejected', severity: 'critical', quotes: '401' }],
  },
  'gRPC spans with NOT_FOUND': { record: (r) => grpcCalls(r, 5), incidents: [] },
  'gRPC spans with CANCELLED': { record: (r) => grpcCalls(r, 1), incidents: [] },
  'gRPC spans with INTERNAL': { record: (r) => grpcCalls(r, 13), incidents: [{ cause: 'fares', family: 'code' }] },
  'gRPC counters with NotFound': { record: (r) => grpcCounters(r, 'NotFound'), incidents: [] },
  'gRPC counters with Internal': {
    record: (r) => grpcCounters(r, 'Internal'),
    incidents: [{ cause: 'fares', reason: 'requests-failing', severity: 'critical' }],
  },
  'many requests are for what does not exist': {
    system: { faults: [{ in: 'drivers', share: 0.35, status: 404 }] },
    incidents: [],
  },
  'a scanner is turned away, and users are served as ever': {
    system: {},
    record(r) {
      for (const at of r.moments(50, ONSET)) {
        const attributes = { 'http.response.status_code': r.pick([401, 403, 404]) }
        r.span(sdk('gateway'), { name: 'POST /gateway', kind: 'server', at, ms: 1, attributes })
      }
    },
    incidents: [],
  },
  'a new service fails every request from its first': {
    record(r) {
      for (const at of r.moments(30, ONSET))
        r.span(sdk('loyalty'), { name: 'GET /points', kind: 'server', at, ms: 9, error: BUG })
    },
    incidents: [{ cause: 'loyalty', severity: 'critical', resolved: false }],
  },
  'a new endpoint fails every request from its first': {
    system: { calls: { gateway: [] } },
    record(r) {
      for (const at of r.moments(30, ONSET))
        r.span(sdk('gateway'), { name: 'GET /points', kind: 'server', at, ms: 9, error: true })
    },
    incidents: [{ cause: 'gateway', resolved: false, quotes: '/points' }],
  },
}
