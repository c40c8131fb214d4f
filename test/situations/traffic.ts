import { lasting, ONSET, step } from './curves.js'
import { sdk } from './labels.js'
import type { Situations } from './situation.js'
import type { System } from './system.js'

const COUNTED: System = {
  signals: ['traces', 'usage', 'counters'],
  calls: { gateway: ['trips'], trips: ['trips-db'] },
}

export const TRAFFIC: Situations = {
  'three times the traffic, served as well as ever': { system: { ...COUNTED, load: step(30, 90) }, incidents: [] },
  'traffic falls to a quarter': { system: { ...COUNTED, load: step(60, 15) }, incidents: [] },
  'traffic stops': {
    system: { ...COUNTED, load: step(70, 0) },
    incidents: [
      { cause: 'gateway', reason: 'traffic-vanished', family: 'traffic', resolved: false, advises: 'load balancer' },
    ],
  },
  'a surge slows a service and its database': {
    system: {
      ...COUNTED,
      load: step(30, 200, lasting(4)),
      faults: ['trips', 'trips-db'].map((service) => ({ in: service, delayMs: 300, when: lasting(4) })),
    },
    incidents: [{ cause: 'gateway', reason: 'traffic-surge', family: 'traffic', resolved: true }],
  },
  'a new service starts to get requests': {
    system: {},
    record(r) {
      for (const at of r.moments(40, ONSET)) {
        r.span(sdk('loyalty'), { name: 'GET /points', kind: 'server', at, ms: r.jitter(180) })
        r.log(sdk('loyalty'), at, 'INFO', 'points counted')
      }
    },
    incidents: [],
  },
}
