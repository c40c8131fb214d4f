// Days of history, sampled seldom so that they replay quickly.

import { type Curve, DAY, daily, HOUR, lasting, type Period, repeating, step } from './curves.js'
import { cadvisor, podOf, target } from './labels.js'
import type { Recorder } from './recorder.js'
import type { Expected, Situations, Story } from './situation.js'

export const days = (count: number, every: number, record: Story['record']): Story => ({
  minutes: count * DAY,
  step: every,
  system: { signals: [] },
  record,
})

export function busy(r: Recorder, when: Period, otherwise: Curve = () => 0.1) {
  const cores = r.noisy((at) => (when(at) ? 1.7 : otherwise(at)))
  r.counter('container_cpu_usage_seconds_total', cadvisor('digest'), cores)
  r.gauge('container_memory_working_set_bytes', cadvisor('digest'), r.noisy(3e8))
}

interface Requests {
  perSecond?: Curve
  failing?: Period
  slow?: Period
}

/** The request metrics of `gateway`, which is twelve times as busy at noon as at night. */
export function requests(r: Recorder, { perSecond = daily(5, 60), failing, slow }: Requests) {
  const withStatus = (share: Curve) => r.noisy((at) => (perSecond(at) ?? 0) * (share(at) ?? 0))
  const failed = (at: number) => (failing?.(at) ? 0.4 : 0.001)
  const succeeded = (at: number) => 1 - failed(at)
  r.counter('http_requests_total', { ...target('gateway'), code: '200' }, withStatus(succeeded))
  r.counter('http_requests_total', { ...target('gateway'), code: '500' }, withStatus(failed))
  const seconds = r.noisy((at) => (slow?.(at) ? 0.35 : 0.06))
  r.gauge('http_request_duration_seconds', { ...target('gateway'), quantile: '0.5' }, seconds)
}

const nightly = (from = 0) => repeating(HOUR, DAY, from + 3 * HOUR)
const noonOf = (day: number) => day * DAY + 12 * HOUR
/** By the second sample after a time. */
const soonAfter = (at: number, every: number): Expected => ({ opens: [at, at + every + 5] })
const scaled = (factor: number, when: Period) => (at: number) => daily(5, 60)(at) * (when(at) ? factor : 1)

export const LONG_MEMORY: Situations = {
  'a nightly job is quiet once it has recurred': {
    ...days(4, 30, (r) => busy(r, nightly())),
    judgedFrom: 2 * DAY,
    incidents: [],
  },
  'a nightly job does not excuse a far greater load': {
    ...days(5, 30, (r) => busy(r, nightly(), step(0.1, 6, lasting(HOUR, noonOf(4))))),
    judgedFrom: 2 * DAY,
    incidents: [{ cause: 'digest', family: 'cpu', resolved: true, ...soonAfter(noonOf(4), 30) }],
  },
  'a new nightly job is quiet within a week': {
    ...days(12, HOUR, (r) => busy(r, nightly(3 * DAY))),
    judgedFrom: 10 * DAY,
    incidents: [],
  },
  'a weekly job is quiet once it has recurred': {
    ...days(17, HOUR, (r) => busy(r, repeating(3 * HOUR, 7 * DAY, 2 * DAY + 4 * HOUR))),
    judgedFrom: 10 * DAY,
    incidents: [],
  },
  'requests that fail every night open an incident every night': {
    ...days(5, 30, (r) => requests(r, { failing: nightly() })),
    incidents: [0, 1, 2, 3, 4].map((day) => ({
      cause: 'gateway',
      severity: 'critical',
      resolved: true,
      ...soonAfter(day * DAY + 3 * HOUR, 30),
    })),
  },
  "a long incident's readings do not become normal": {
    ...days(5.5, HOUR, (r) =>
      requests(r, { slow: (at) => lasting(9 * HOUR, 3 * DAY)(at) || lasting(HOUR, 5 * DAY)(at) }),
    ),
    incidents: [3, 5].map((day) => ({ cause: 'gateway', resolved: true, ...soonAfter(day * DAY, HOUR) })),
  },
  'after a week, a fault is found at once, and again each time that it comes back': {
    ...days(10.2, HOUR, (r) => requests(r, { slow: repeating(HOUR, 29 * HOUR, noonOf(7)) })),
    incidents: [0, 1, 2].map((time) => ({ cause: 'gateway', ...soonAfter(noonOf(7) + time * 29 * HOUR, HOUR) })),
  },
  'a harmless shift that lasts becomes the new normal, once': {
    ...days(8, HOUR, (r) => busy(r, (at) => at > 3 * DAY)),
    incidents: [{ cause: 'digest', resolved: true, ...soonAfter(3 * DAY, HOUR) }],
  },
  'the nightly lull and the morning rush': { ...days(4, 30, (r) => requests(r, {})), incidents: [] },
  'a day and a half of pods that are replaced every few hours': {
    minutes: 1.5 * DAY,
    step: 15,
    system: {
      signals: ['usage'],
      calls: { fares: [] },
      pods: { fares: (at) => [podOf('fares', Math.floor(at / (3 * HOUR)))] },
      faults: [{ in: 'fares', when: () => true, cores: daily(0.15, 0.6) }],
    },
    incidents: [],
  },
  'a quiet weekend is usual the second time': {
    ...days(13, HOUR, (r) => requests(r, { perSecond: scaled(0.2, repeating(2 * DAY, 7 * DAY, 3 * DAY)) })),
    judgedFrom: 7 * DAY,
    incidents: [],
  },
  'traffic vanishes at noon': {
    ...days(4, 30, (r) => requests(r, { perSecond: scaled(0.02, lasting(2 * HOUR, noonOf(3))) })),
    incidents: [{ cause: 'gateway', reason: 'traffic-vanished', resolved: true, ...soonAfter(noonOf(3), 30) }],
  },
  'hourly traffic falls at noon to its level at night': {
    ...days(5, HOUR, (r) => requests(r, { perSecond: scaled(1 / 12, lasting(2 * HOUR, noonOf(4))) })),
    incidents: [{ cause: 'gateway', family: 'traffic', resolved: true, ...soonAfter(noonOf(4), HOUR) }],
  },
  'traffic surges far beyond its history': {
    ...days(4, 30, (r) => requests(r, { perSecond: scaled(8, lasting(2 * HOUR, noonOf(3))) })),
    incidents: [{ cause: 'gateway', reason: 'traffic-surge', quotes: 'usual peaks', ...soonAfter(noonOf(3), 30) }],
  },
  'an hourly latency rises': {
    ...days(4, HOUR, (r) => requests(r, { slow: lasting(3 * HOUR, noonOf(3)) })),
    incidents: [{ cause: 'gateway', resolved: true, ...soonAfter(noonOf(3), HOUR) }],
  },
  'a service that is still warming up is not held to its first minutes': {
    minutes: 8,
    system: { faults: [{ in: 'fares', cores: 0.9, delayMs: 20, when: lasting(2, 1) }] },
    incidents: [],
  },
}
