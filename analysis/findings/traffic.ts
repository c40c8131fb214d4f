import type { Deviation } from '../deviations/deviation.js'
import { examinedOf } from '../deviations/examined.js'
import { WEIGHTS } from '../weights.js'
import { along, type Context, DELAYS, type Rule } from './rule.js'

const SURGE = { family: 'traffic', type: 'traffic surge', reason: 'traffic-surge' } as const
/** Traffic has vanished once it is under this share of the usual. */
const VANISHED = 0.05
/** With fewer requests missing than this, it may be a lull. */
const MIN_MISSING_REQUESTS = 100

/** Whether the requests that come into the system have stopped. Fewer spans alone may be only a new sampling rate. */
export function hasVanished(
  { signal, observed, baseline, stretch, intervalMs, memory }: Deviation,
  { topology, scan }: Pick<Context, 'topology' | 'scan'>,
): boolean {
  const { entity, caller, unit, modality } = signal
  if (caller || topology.calls.callersOf(entity).size > 0 || topology.queues.callersOf(entity).size > 0) return false
  if (memory === 'unusual' && modality === 'metric') return observed <= VANISHED * baseline
  const isCounted = examinedOf(scan, entity).some(({ role }) => role === 'traffic')
  const isGone = modality === 'metric' ? observed <= VANISHED * baseline : observed === 0 && !isCounted
  return unit === '/s' && isGone && (baseline * stretch.length * intervalMs) / 1000 >= MIN_MISSING_REQUESTS
}

export const TRAFFIC: Rule[] = [
  {
    family: 'traffic',
    type: 'vanished traffic',
    reason: 'traffic-vanished',
    advice:
      'Requests no longer reach {name}. Check what stands before it: DNS, the load balancer, the ingress and their certificates.',
    roles: ['traffic', 'call-rate'],
    direction: 'down',
    when: hasVanished,
    weight: () => WEIGHTS.roles.latency,
    rank: 0.8,
  },
  { ...SURGE, roles: ['traffic', 'call-rate'], when: along('cpu'), rank: 3.5 },
  { ...SURGE, roles: ['traffic', 'call-rate'], when: along(...DELAYS), rank: 0.6 },
  { ...SURGE, roles: ['traffic', 'call-rate'], rank: 0.2 },
  {
    family: 'traffic',
    type: 'traffic drop',
    reason: 'traffic-dropped',
    roles: ['traffic', 'call-rate'],
    direction: 'down',
    weight: () => WEIGHTS.roles.traffic / 2,
    rank: 0.1,
  },
]
