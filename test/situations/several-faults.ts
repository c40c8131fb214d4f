// One incident for each problem.

import { HOUR, lasting, ONSET, repeating, since } from './curves.js'
import { podOf, podsOf, sdk } from './labels.js'
import type { Situations } from './situation.js'

const BUG = 'RangeError: zone 31 is not on the map'
const SHORT = { load: 15, calls: { gateway: ['fares'], fares: [] } }

export const SEVERAL_FAULTS: Situations = {
  'a service that is down for one minute in every five is one incident': {
    minutes: ONSET + 28,
    system: { ...SHORT, faults: [{ in: 'fares', down: true, when: repeating(1, 5) }] },
    record(r) {
      for (let at = ONSET; at < r.minutes; at += 5)
        for (const pod of podsOf('fares', 2))
          r.kubernetesEvent(at, 'Warning', `Pod/${pod}`, 'BackOff', 'Back-off restarting failed container fares')
    },
    incidents: [{ cause: 'fares', family: 'availability', resolved: false }],
  },
  'errors that come and go are one incident': {
    minutes: ONSET + 22,
    system: { ...SHORT, faults: [{ in: 'fares', share: 0.8, error: BUG, when: repeating(1, 4) }] },
    incidents: [{ cause: 'fares', resolved: false }],
  },
  'the same fault, half an hour later, is a second incident': {
    minutes: ONSET + 40,
    system: { ...SHORT, faults: [{ in: 'fares', share: 0.8, error: BUG, when: repeating(4, 32) }] },
    incidents: [
      { cause: 'fares', resolved: true },
      { cause: 'fares', opens: [ONSET + 32, ONSET + 34], resolved: true },
    ],
  },
  'two unconnected faults in the same minute are two incidents': {
    system: {
      faults: [
        { in: 'fares', share: 0.7, error: BUG },
        { in: 'digest', cores: 0.98 },
      ],
    },
    incidents: [
      { cause: 'fares', family: 'code', severity: 'critical' },
      { cause: 'digest', family: 'cpu', severity: 'minor' },
    ],
  },
  "an open incident is not revised into another service's outage": {
    minutes: ONSET + 20,
    system: {
      faults: [
        { in: 'drivers', delayMs: 700 },
        { in: 'fares', share: 0.7, error: BUG, when: lasting(5, ONSET + 10) },
      ],
    },
    incidents: [
      { cause: 'drivers', resolved: false },
      { cause: 'fares', opens: [ONSET + 10, ONSET + 12], resolved: true },
    ],
  },
  'a noisy crash loop that nobody depends on does not hide an outage': {
    system: {
      faults: [
        { in: 'drivers', delayMs: 650 },
        { in: 'drivers', share: 0.25, error: 'Error: timeout acquiring a connection; the pool is probably full' },
      ],
    },
    record(r) {
      r.event(ONSET - 0.5, 'digest', 'deploy', 'release 4.1.0')
      for (const at of r.moments(150, ONSET)) r.log(sdk('digest'), at, 'ERROR', 'template "weekly" is malformed')
      for (let at = ONSET + 1; at < r.minutes; at += 1.5) r.event(at, 'digest', 'oom', 'OOMKilled', podOf('digest'))
    },
    incidents: [{ cause: 'drivers', reason: 'pool-exhausted', severity: 'critical' }],
    tolerates: ['digest'],
  },
  'requests that have failed for over two hours keep their incident open': {
    minutes: 2.5 * HOUR,
    system: { ...SHORT, load: 10, signals: ['traces'], faults: [{ in: 'fares', share: 0.5, error: BUG }] },
    incidents: [{ cause: 'fares', severity: 'critical', resolved: false }],
  },
  'requests that have crawled for over an hour keep their incident open': {
    minutes: 1.6 * HOUR,
    system: { ...SHORT, load: 10, signals: ['traces'], faults: [{ in: 'fares', delayMs: 3000 }] },
    incidents: [{ cause: 'fares', resolved: false }],
  },
  'a lull of a broken endpoint does not end its incident': {
    minutes: ONSET + 26,
    record(r) {
      const digest = sdk('digest')
      for (const at of r.moments(20)) r.span(digest, { name: 'GET /ready', kind: 'server', at, ms: r.jitter(1) })
      for (const at of r.moments((at) => (lasting(12, ONSET + 6)(at) ? 0 : 3)))
        r.span(digest, { name: 'POST /statements', kind: 'server', at, ms: r.jitter(30), error: since()(at) })
    },
    incidents: [{ cause: 'digest', resolved: false }],
  },
  'two faults on the path of the same requests are one incident that names both': {
    system: {
      load: 25,
      faults: [
        { in: 'fares', share: 0.45, error: BUG },
        { in: 'drivers', delayMs: 900 },
      ],
    },
    incidents: [{ cause: 'fares', quotes: 'Separately, drivers' }],
  },
  'a service fails, and its namesake in another namespace does not': {
    record(r) {
      for (const namespace of ['taxi', 'bikes']) {
        const sender = { ...sdk('maps'), 'k8s.namespace.name': namespace }
        for (const at of r.moments(20))
          r.span(sender, { name: 'GET /tiles', kind: 'server', at, ms: 9, error: namespace === 'bikes' && at > ONSET })
      }
    },
    incidents: [{ cause: 'bikes/maps' }],
  },
  "an incident in a lull is not revised into a later outage of its service's dependency": {
    minutes: ONSET + 18,
    system: { ...SHORT, faults: [{ in: 'fares', down: true, when: since(ONSET + 12) }] },
    record(r) {
      for (const at of r.moments(4, 0, ONSET + 5))
        r.span(sdk('gateway'), { name: 'POST /refunds', kind: 'server', at, ms: 20, error: at >= ONSET && BUG })
    },
    incidents: [
      { cause: 'gateway', resolved: false, omits: 'ECONNREFUSED' },
      { cause: 'fares', opens: [ONSET + 12, ONSET + 14] },
    ],
  },
}
