// Systems that send only logs.

import { ONSET } from './curves.js'
import { sdk } from './labels.js'
import type { Recorder } from './recorder.js'
import type { Situations } from './situation.js'

const TRACEBACK = [
  'could not assign a driver',
  'Traceback (most recent call last):',
  ...['handle', 'assign', 'nearest', 'distance'].map((name) => `  File "/srv/drivers/${name}.py", line 18, in ${name}`),
  "KeyError: 'longitude'",
].join('\n')
const BURSTS = [0.1, 0.9, 1.6, 2.4, 3.2].map((after) => ONSET + after)

function routine(r: Recorder, stopping = '') {
  for (const service of ['gateway', 'trips', 'drivers', 'fares']) {
    const sender = sdk(service)
    for (const at of r.moments(25, 0, service === stopping ? ONSET : undefined))
      r.log(sender, at, 'INFO', r.pick(['session opened', 'position stored', 'heartbeat sent']))
  }
}

const logsOnly = (record: (r: Recorder) => void, stopping?: string) => ({
  system: { signals: [] },
  record(r: Recorder) {
    routine(r, stopping)
    record(r)
  },
})

export const LOGS: Situations = {
  "a few tracebacks outrank a flood of another service's routine lines": {
    ...logsOnly((r) => {
      for (const at of r.moments(150, ONSET, ONSET + 4)) r.log(sdk('trips'), at, 'INFO', 'waiting for a driver')
      for (const at of r.moments(2)) r.log(sdk('trips'), at, 'WARN', 'the v1 route will be removed')
      for (const at of BURSTS) r.log(sdk('drivers'), at, 'ERROR', TRACEBACK)
    }),
    incidents: [{ cause: 'drivers', family: 'code', quotes: 'longitude' }],
  },
  'the first error is the cause of the many that follow it': {
    ...logsOnly((r) => {
      for (const at of BURSTS) {
        r.log(sdk('drivers'), at, 'ERROR', TRACEBACK)
        for (const after of [2, 3, 4, 5, 6]) r.log(sdk('trips'), at + after / 60, 'ERROR', 'trip was left unassigned')
        for (const after of [8, 9]) r.log(sdk('gateway'), at + after / 60, 'ERROR', 'booking abandoned')
      }
    }),
    incidents: [{ cause: 'drivers' }],
  },
  'a service falls silent, and another is refused by it': {
    ...logsOnly((r) => {
      for (const at of r.moments(25, ONSET)) {
        r.log(sdk('trips'), at, 'ERROR', 'Post "http://fares:8080/quote": connection refused')
        r.log(sdk('gateway'), at + 0.001, 'ERROR', 'booking ended with status 500')
      }
    }, 'fares'),
    incidents: [{ cause: 'fares', family: 'availability', resolved: false, quotes: 'connection refused' }],
  },
  'debug logging is switched on': {
    ...logsOnly((r) => {
      for (const at of r.moments(200, ONSET))
        r.log(sdk('fares'), at, 'DEBUG', r.pick(['timeout is 5s', 'error budget loaded', 'will retry on failure']))
    }),
    incidents: [],
  },
  'a deprecation warning appears': {
    ...logsOnly((r) => {
      for (const at of r.moments(30, ONSET)) r.log(sdk('fares'), at, 'WARN', 'Buffer() is deprecated')
    }),
    incidents: [],
  },
}
