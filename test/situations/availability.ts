import { lasting, ONSET, since, step } from './curves.js'
import { kubeState, podOf, sdk, target } from './labels.js'
import type { Expected, Situation, Situations } from './situation.js'

/** The calls of `trips` never reach `fares`, and end with this exception. */
const unreachable = (exception: string, expected: Expected, delayMs = 0): Situation => ({
  system: { faults: [{ in: 'fares', unreachable: exception, delayMs }] },
  incidents: [{ severity: 'critical', resolved: false, ...expected }],
})

export const AVAILABILITY: Situations = {
  'a dead service is blamed, and not the caller that knows it by its DNS name': {
    system: { signals: ['traces'], faults: [{ in: 'fares', down: true }] },
    incidents: [
      {
        cause: 'fares',
        reason: 'not-answering',
        family: 'availability',
        resolved: false,
        quotes: 'ECONNREFUSED',
        advises: 'running and listening',
      },
    ],
  },
  'the service behind the gateway stops, and comes back': {
    minutes: ONSET + 10,
    system: { faults: [{ in: 'trips', down: true, when: lasting(4) }] },
    incidents: [{ cause: 'trips', family: 'availability', severity: 'critical', resolved: true }],
  },
  'a frozen process': unreachable(
    'SocketTimeoutException: Read timed out',
    { cause: 'fares', reason: 'frozen', family: 'availability', quotes: 'Read timed out', advises: 'thread dump' },
    2500,
  ),
  'a name that no longer resolves': unreachable('Error: getaddrinfo EAI_AGAIN fares.taxi.svc.cluster.local', {
    cause: 'trips',
    reason: 'dns-failure',
    quotes: 'EAI_AGAIN',
    advises: 'DNS',
  }),
  'an expired certificate': unreachable('Error: x509: certificate has expired or is not yet valid', {
    cause: 'fares',
    reason: 'certificate-invalid',
    family: 'configuration',
    quotes: 'has expired',
    advises: 'renew',
  }),
  'a caller has leaked its file descriptors': unreachable('Error: socket: too many open files', {
    cause: 'trips',
    reason: 'file-descriptor-leak',
    family: 'code',
    quotes: 'too many open files',
    advises: 'holds open',
  }),
  'a caller has been given a wrong address': {
    record(r) {
      for (const at of r.moments(25)) {
        const [traceId, root, call] = [r.id(), r.id(), r.id()]
        const error = at >= ONSET && 'Error: getaddrinfo ENOTFOUND fraes'
        const span = { name: 'GET /quote', at, ms: r.jitter(9), traceId, error }
        const attributes = { 'server.address': error ? 'fraes' : 'fares' }
        r.span(sdk('trips'), { ...span, kind: 'server', ms: 14, spanId: root })
        r.span(sdk('trips'), { ...span, kind: 'client', spanId: call, parentSpanId: root, attributes })
        if (!error) r.span(sdk('fares'), { ...span, kind: 'server', ms: 7, parentSpanId: call })
      }
    },
    incidents: [{ cause: 'trips', family: 'configuration', quotes: 'fraes' }],
  },
  'a scrape target goes down': {
    record: (r) => r.gauge('up', target('fares'), step(1, 0)),
    incidents: [{ cause: 'fares', family: 'availability', resolved: false }],
  },
  "a Deployment loses every replica, in series that carry kube-state-metrics' own pod": {
    record(r) {
      r.gauge('kube_deployment_spec_replicas', kubeState({ deployment: 'fares' }), 2)
      r.gauge('kube_deployment_status_replicas_ready', kubeState({ deployment: 'fares' }), step(2, 0))
    },
    incidents: [{ cause: 'fares', family: 'availability', resolved: false }],
  },
  'a gauge of availability, which is a mean over time, has lost over half': {
    record: (r) => r.gauge('availability', target('fares'), step(1, 0.4)),
    incidents: [{ cause: 'fares', family: 'availability', resolved: false }],
  },
  'a StatefulSet loses every replica': {
    record(r) {
      r.gauge('kube_statefulset_replicas', kubeState({ statefulset: 'ledger' }), 5)
      r.gauge('kube_statefulset_status_replicas_ready', kubeState({ statefulset: 'ledger' }), step(5, 0))
    },
    incidents: [{ cause: 'ledger', family: 'availability', resolved: false }],
  },
  'an outage in the third minute after start-up is plain without any history': {
    minutes: 8,
    system: { faults: [{ in: 'fares', down: true, when: since(2.5) }] },
    incidents: [{ cause: 'fares', family: 'availability', opens: [3, 5], resolved: false }],
  },
  'a service is down already when watching starts': {
    minutes: 8,
    system: { faults: [{ in: 'fares', down: true, when: since(0) }] },
    incidents: [{ cause: 'fares', family: 'availability', opens: [0, 6], resolved: false }],
  },
  "the cluster's DNS is down, and every caller suffers": {
    system: {
      load: 30,
      faults: ['trips', 'drivers', 'fares', 'drivers-db'].map((name) => ({
        in: name,
        share: 0.3,
        unreachable: `Error: getaddrinfo EAI_AGAIN ${name}`,
      })),
    },
    record(r) {
      const coredns = kubeState({ deployment: 'coredns', namespace: 'kube-system' })
      r.gauge('kube_deployment_spec_replicas', coredns, 2)
      r.gauge('kube_deployment_status_replicas_available', coredns, step(2, 0))
    },
    incidents: [{ cause: 'coredns', severity: 'critical' }],
  },
  'a process panics as it starts, again and again': {
    system: { calls: { gateway: ['fares'], fares: [] }, faults: [{ in: 'fares', down: true }] },
    record(r) {
      for (const at of [0, 0.3, 1, 2.3, 5].map((after) => ONSET + after)) {
        r.log(sdk('fares'), at, 'ERROR', 'panic: environment variable TARIFF_URL is not set\n\ngoroutine 1 [running]:')
        r.kubernetesEvent(at, 'Warning', `Pod/${podOf('fares')}`, 'BackOff', 'Back-off restarting failed container')
      }
    },
    incidents: [{ cause: 'fares', severity: 'critical', resolved: false, quotes: 'TARIFF_URL' }],
  },
}
