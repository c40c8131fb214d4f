import type { Deviation } from '../deviations/deviation.js'
import { examinedInRole } from '../deviations/examined.js'
import type { Context, Rule } from './rule.js'

/** Messages that pile up in a broker are held against whoever should take them, where that is known. */
function theConsumer({ signal }: Deviation, { scan, topology }: Context): string | undefined {
  const consumers = examinedInRole(scan, 'consumption')
  if (consumers.some(({ entity }) => entity === signal.entity)) return undefined
  const byQueue = consumers.find(({ name }) => signal.name.includes(`"${name}"`))
  const [only, another] = consumers.filter(({ entity }) => topology.calls.callersOf(signal.entity).has(entity))
  return (byQueue ?? (another ? undefined : only))?.entity
}

function hasStopped(deviation: Deviation, context: Context): boolean {
  const consumer = theConsumer(deviation, context) ?? deviation.signal.entity
  return context.scan.deviations.some(
    ({ signal: { entity, role }, direction, latest, baseline }) =>
      entity === consumer &&
      direction === 'down' &&
      ['consumption', 'call-rate', 'traffic'].includes(role) &&
      latest.value < baseline / 10,
  )
}

const STALLED = {
  family: 'availability',
  type: 'stalled consumer',
  reason: 'consumer-stalled',
  advice: 'Nobody is taking the messages that are sent to {name}. Take a thread dump if you can, then restart it.',
} as const
const BEHIND = {
  family: 'unknown',
  type: 'consumer falling behind',
  reason: 'consumer-lagging',
  advice: 'Add consumers to {name}, or find out why each message takes it longer.',
} as const

export const QUEUE: Rule[] = [
  { ...STALLED, roles: ['consumption'], direction: 'down', when: ({ observed }) => observed < 0.1, rank: 3 },
  {
    ...BEHIND,
    roles: ['consumption'],
    direction: 'down',
    explainedBy: ['duration', 'errors', 'no-answer', 'locks', 'up'],
    rank: 0.6,
  },
  { ...STALLED, roles: ['backlog'], when: hasStopped, blames: theConsumer, rank: 2.5 },
  { ...BEHIND, roles: ['backlog'], blames: theConsumer, rank: 0.6 },
]
