import type { Signal } from '../../schemas/series.js'
import type { Deviation } from '../deviations/deviation.js'
import type { Role } from '../signals/roles.js'
import { type Context, MESSAGES, type Rule, theCaller } from './rule.js'

const LONG_WAIT_MS = 5000
const WAITS_BY_DESIGN = /poll|watch|subscribe|listen|stream|receive|\b(BR?L?POP|XREAD)/i

/** A long poll that finds no work waits until its cap, as it has done before. */
function endsAtCap({ signal, observed, stretch }: Deviation, { history }: Context): boolean {
  if (signal.unit !== 'ms' || observed < LONG_WAIT_MS) return false
  if (WAITS_BY_DESIGN.test(`${signal.caller ? '' : signal.name} ${signal.operation ?? ''}`)) return true
  const isAtCap = (value = 0): boolean => Math.abs(Math.log(value / observed)) < 0.15
  const isAlike = (other: Signal): boolean =>
    other.unit === 'ms' && (other.name === signal.name || !!(other.caller ?? signal.caller))
  return history.ofEntity(signal.entity).some((other) => {
    if (!isAlike(other.signal)) return false
    const capped = other.readings
      .filter(({ endMs }) => endMs < (stretch[0]?.startMs ?? 0))
      .map(({ value }) => isAtCap(value))
    const episodes = capped.filter((is, index) => is && !capped[index - 1]).length
    return episodes >= 3 || (other.signal.tail && 2 * capped.filter(Boolean).length > Math.max(6, capped.length))
  })
}

const SLOW = { type: 'slow responses', reason: 'slow-responses' } as const

export const LATENCY: Rule[] = [
  {
    family: 'unknown',
    type: 'idle long poll',
    roles: ['self-time', 'duration', 'latency'],
    when: endsAtCap,
    weight: () => 0,
    rank: 9,
  },
  {
    family: 'code',
    type: 'slow tail',
    reason: 'slow-tail',
    advice:
      'Most requests to {name} are as quick as ever. Open a slow trace, and look for a lock, a pause or one slow pod.',
    roles: ['self-time', 'latency'],
    when: ({ signal, effect }, { moved }) =>
      signal.tail === true &&
      moved(signal.entity, signal.role as Role).every((other) => other.signal.tail || other.effect < effect * 0.8),
    rank: 0.95,
  },
  { family: 'code', type: 'slow code', reason: 'slow-code', roles: ['self-time'], rank: 0.9 },
  // A service that is slow with no resource under pressure is most often waiting on the network.
  { ...SLOW, family: 'network', roles: ['latency'], rank: 0.55 },
  { ...SLOW, family: 'unknown', roles: ['duration', 'client-latency'], rank: 0.5 },
  { family: 'unknown', type: 'saturation', roles: ['saturation'], rank: 0.4 },
  {
    family: 'code',
    type: 'file descriptor leak',
    reason: 'file-descriptor-leak',
    advice: 'List what {name} holds open (ls -l /proc/PID/fd), then restart it.',
    roles: MESSAGES,
    says: /too many open files|EMFILE/i,
    blames: theCaller,
    rank: 3.5,
  },
]
