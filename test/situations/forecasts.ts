// What is heading for its limit.

import { type Curve, DAY, HOUR, ramp } from './curves.js'
import { cadvisor, kubelet, kubeState, podOf, sdk } from './labels.js'
import { days } from './long-memory.js'
import type { Recorder } from './recorder.js'
import type { Situations } from './situation.js'

/** A volume of 50 GB. */
export function volume(r: Recorder, freeBytes: Curve) {
  const claim = { ...kubelet(), namespace: 'taxi', persistentvolumeclaim: 'data-ledger-0' }
  r.gauge('kubelet_volume_stats_available_bytes', claim, freeBytes)
  r.gauge('kubelet_volume_stats_capacity_bytes', claim, 5e10)
  r.gauge('container_memory_working_set_bytes', cadvisor('ledger', 'ledger-0'), r.noisy(6e8))
}

const alone = { system: { signals: [] } }

export const FORECASTS: Situations = {
  'a volume will be full within the hour': {
    ...alone,
    minutes: 40,
    record: (r) => volume(r, ramp(1.2e10, 0, 80, 0)),
    incidents: [
      { cause: 'ledger', reason: 'disk-full', severity: 'minor', opens: [0, 30], resolved: false, quotes: 'runs out' },
    ],
  },
  'a volume fills over five days': {
    ...days(4.5, HOUR, (r) => volume(r, ramp(4.5e10, 0, 5 * DAY, 0))),
    incidents: [{ cause: 'ledger', opens: [3 * DAY, 4.2 * DAY], resolved: false, quotes: 'hours at this rate' }],
  },
  'a volume fills each day, and is cleaned each night': {
    ...days(5, 30, (r) => volume(r, (at) => ramp(4e10, 8e9, DAY, 0)(at % DAY))),
    judgedFrom: 2 * DAY,
    incidents: [],
  },
  'a volume grows so slowly that it has weeks left': {
    ...days(4, HOUR, (r) => volume(r, ramp(2e10, 0, 40 * DAY, 0))),
    incidents: [],
  },
  'memory is heading for its limit': {
    ...alone,
    minutes: 3 * HOUR,
    step: 2,
    record(r) {
      const limit = kubeState({ pod: podOf('fares'), container: 'fares', resource: 'memory', unit: 'byte' })
      r.gauge('kube_pod_container_resource_limits', limit, 2e9)
      r.gauge('container_memory_working_set_bytes', cadvisor('fares'), r.noisy(ramp(9e8, 2e9, 4 * HOUR, 0), 0.005))
    },
    incidents: [{ cause: 'fares', reason: 'memory-leak', opens: [0, 3 * HOUR], resolved: false, quotes: 'runs out' }],
  },
  'a pool loses a connection every two minutes': {
    ...alone,
    minutes: 70,
    record(r) {
      const used = { 'db.client.connection.state': 'used' }
      r.metric(sdk('drivers'), { name: 'db.client.connection.count' }, (at) => 5 + Math.floor(at / 2), used)
      r.metric(sdk('drivers'), { name: 'db.client.connection.max' }, 50)
    },
    incidents: [{ cause: 'drivers', reason: 'pool-exhausted', opens: [0, 70], resolved: false, quotes: 'runs out' }],
  },
}
