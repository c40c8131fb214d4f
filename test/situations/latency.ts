import { lasting, ONSET, ramp, step } from './curves.js'
import { podOf, podsOf, sdk, target } from './labels.js'
import type { Situations } from './situation.js'
import { TOLLS } from './system.js'

const SHORT = { gateway: ['drivers'], drivers: [] }

export const LATENCY: Situations = {
  'one request in eight waits for seconds, and the median does not move': {
    system: { load: 80, calls: SHORT, faults: [{ in: 'drivers', share: 0.125, delayMs: 2500 }] },
    incidents: [{ cause: 'drivers', reason: 'slow-tail', resolved: false, advises: 'slow trace' }],
  },
  'one pod of five is slow': {
    system: {
      load: 80,
      calls: SHORT,
      pods: { drivers: () => podsOf('drivers', 5) },
      faults: [{ in: podOf('drivers', 3), delayMs: 900 }],
    },
    incidents: [{ cause: 'drivers', component: podOf('drivers', 3) }],
  },
  'an outside API turns slow, and recovers': {
    minutes: ONSET + 10,
    system: { faults: [{ in: TOLLS, delayMs: 1800, when: lasting(5) }] },
    incidents: [{ cause: TOLLS, resolved: true }],
  },
  'a delay that creeps up for an hour': {
    minutes: 80,
    system: { load: 12, calls: SHORT, faults: [{ in: 'drivers', delayMs: ramp(0, 1400, 60, 20) }] },
    incidents: [{ cause: 'drivers', opens: [20, 40], resolved: false }],
  },
  "a histogram's tail grows, while its mean stays": {
    record(r) {
      const name = 'http_server_duration_seconds'
      const [usual, changed] = [
        { '0.05': 0, '0.2': 40, '2': 40, '4': 40, '+Inf': 40 },
        { '0.05': 38, '0.2': 38, '2': 38, '4': 40, '+Inf': 40 },
      ] as Record<string, number>[]
      for (const le of Object.keys(usual))
        r.counter(`${name}_bucket`, { ...target('fares'), le }, step(usual[le], changed[le]))
      r.counter(`${name}_count`, target('fares'), 40)
      r.counter(`${name}_sum`, target('fares'), r.noisy(step(40 * 0.16, 38 * 0.04 + 2 * 2.5)))
    },
    incidents: [{ cause: 'fares', reason: 'slow-tail' }],
  },
  'a stall of five seconds': {
    system: { faults: [{ in: 'drivers', delayMs: 800, when: lasting(5 / 60) }] },
    incidents: [],
  },
  'a service gets faster': {
    system: { faults: [{ in: 'drivers', delayMs: 250, when: (at) => at < ONSET }] },
    incidents: [],
  },
  'a new endpoint is slow by nature': {
    system: {},
    record(r) {
      for (const at of r.moments(8, ONSET))
        r.span(sdk('gateway'), { name: 'GET /tax-report', kind: 'server', at, ms: r.jitter(3000, 0.3) })
    },
    incidents: [],
  },
  'long polls wait until their cap, once there is no work': {
    minutes: ONSET + 12,
    record(r) {
      for (let poller = 0; poller < 8; poller++) {
        for (let at = r.random(), ms = 0; at < r.minutes; at += (ms + 40) / 60_000) {
          ms = r.random() < (at < ONSET ? 0.04 : 0.92) ? 45_000 : r.jitter(5000, 0.9)
          const [traceId, spanId] = [r.id(), r.id()]
          const span = { name: 'Dispatch/NextJob', at, ms, traceId }
          r.span(sdk('digest'), { ...span, kind: 'client', spanId, attributes: { 'peer.service': 'dispatch' } })
          r.span(sdk('dispatch'), { ...span, kind: 'server', ms: ms - 1, parentSpanId: spanId })
        }
      }
    },
    incidents: [],
  },
}
