import type { Signal } from '../../schemas/series.js'
import type { Series } from '../../schemas/series-query.js'
import { Branch, entry } from '../collections.js'
import type { Deviation } from '../deviations/deviation.js'
import type { History } from '../history.js'
import { Glance } from '../memory/framed-series.js'
import type { Role } from '../signals/roles.js'
import { type Context, MESSAGES, type Rule, theCaller } from './rule.js'

const LONG_WAIT_MS = 5000
const WAITS_BY_DESIGN = /poll|watch|subscribe|listen|stream|receive|\b(BR?L?POP|XREAD)/i

/** A wait is at the cap if it is within this factor of it. */
const NEAR = Math.exp(0.15)

const glance = new Glance()
const peaks = new WeakMap<History, Branch<number>>()

/** When a whole system hangs, each of an entity's findings asks for this of each of its signals. */
function peakBefore(series: Series, timeMs: number, history: History): number {
  const peak = entry(peaks, history, () => new Branch<number>())
    .at(series)
    .at(timeMs)
  peak.value ??= glance
    .at(series)
    .values.subarray(0, glance.countThrough(timeMs - 1))
    .reduce((a, b) => Math.max(a, b), 0)
  return peak.value
}

/** A long poll that finds no work waits until its cap, as it has done before. */
function endsAtCap({ signal, observed, stretch }: Deviation, { history }: Context): boolean {
  if (signal.unit !== 'ms' || observed < LONG_WAIT_MS) return false
  if (WAITS_BY_DESIGN.test(`${signal.caller ? '' : signal.name} ${signal.operation ?? ''}`)) return true
  const isAtCap = (value = 0): boolean => value > observed / NEAR && value < observed * NEAR
  const sinceMs = stretch[0]?.startMs ?? 0
  const isAlike = (other: Signal): boolean =>
    other.unit === 'ms' && (other.name === signal.name || !!(other.caller ?? signal.caller))
  return history.ofEntity(signal.entity).some((other) => {
    if (!isAlike(other.signal) || peakBefore(other, sinceMs, history) <= observed / NEAR) return false
    const capped = other.readings.filter(({ endMs }) => endMs < sinceMs).map(({ value }) => isAtCap(value))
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
