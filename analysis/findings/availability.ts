import type { Signal } from '../../schemas/series.js'
import type { Deviation } from '../deviations/deviation.js'
import { examinedOf } from '../deviations/examined.js'
import { WEIGHTS } from '../weights.js'
import { type Context, MESSAGES, type Rule, theOneNamed } from './rule.js'

const REFUSED =
  /connection refused|ECONNREFUSED|no route to host|EHOSTUNREACH|no healthy upstream|server closed the connection|connection (closed|reset) by|could not connect|failed to connect|unable to connect|is (shutting down|starting up)|terminating connection/i
const TIMED_OUT = /timed? ?out|deadline.?exceeded|ETIMEDOUT/i

const DOWN = {
  family: 'availability',
  type: 'not answering',
  reason: 'not-answering',
  advice:
    'Check that {name} is running and listening, and start it if it is not. Its last log lines may say why it stopped.',
} as const
const OUTAGE = { ...DOWN, type: 'outage' } as const

const UNSEEN: Omit<Rule, 'rank'> = {
  family: 'unknown',
  type: 'missing telemetry',
  reason: 'telemetry-missing',
  advice: 'Check the exporter and the clock of {name}. It may be healthy, but Faultline cannot see all of it.',
  weight: () => WEIGHTS.roles['missing-telemetry'],
}

const isExporter = ({ signal: { name, entity } }: Deviation): boolean =>
  name === 'up' && /exporter|kube-state-metrics/.test(entity)

/** Whether only its scrapes fail: its spans keep coming, and no more of its requests fail. */
function stillServes(
  { signal: { name, entity }, latest, observed }: Deviation,
  { scan, history, moved }: Context,
): boolean {
  const isRecent = ({ key }: Signal): boolean => (history.stored(key).at(-1)?.endMs ?? 0) >= latest.endMs
  const isServing = examinedOf(scan, entity).some((other) => other.role === 'self-time' && isRecent(other))
  return name === 'up' && observed === 0 && isServing && moved(entity, 'errors', 'no-answer').length === 0
}

/** Rollouts and scaling take some replicas away, and never most of them. */
function byShareLost({ observed, baseline }: Deviation): number {
  if (observed <= baseline / 3) return WEIGHTS.roles.up
  return observed <= baseline / 2 ? WEIGHTS.convincing : WEIGHTS.roles.other
}

/** Whether the error is of a call that the callee never saw, as against one that it passed on from further down. */
const isOfTheCall = (deviation: Deviation, context: Context): boolean =>
  deviation.signal.caller
    ? deviation.signal.role === 'no-answer' || !context.topology.isTraced(deviation.signal.entity)
    : theOneNamed(deviation, context) !== undefined

/** A gauge of availability that has lost half or more. Being a mean over time, it reaches nothing only late in an outage. */
const isMostlyUnavailable = ({ signal, observed }: Deviation): boolean =>
  signal.modality === 'metric' && signal.scale === 'share' && /availab/i.test(signal.name) && observed >= 0.5

const notRunning = (type: string, reason: string, advice: string): Rule => ({
  family: 'availability',
  type,
  reason,
  advice,
  rank: 2,
})

const MISSING_IMAGE = notRunning(
  'missing image',
  'image-not-found',
  'Check the image name, tag and pull secret of {name}.',
)

export const AVAILABILITY: Rule[] = [
  { ...DOWN, roles: MESSAGES, says: REFUSED, when: isOfTheCall, blames: theOneNamed, explainedBy: [], rank: 3 },
  {
    family: 'availability',
    type: 'not answering',
    reason: 'frozen',
    advice: '{name} takes connections and never answers. Take a thread dump if you can, then restart it.',
    roles: ['no-answer', 'errors'],
    says: TIMED_OUT,
    when: (deviation, context) =>
      isOfTheCall(deviation, context) && !/\b(statement|lock|pool)/i.test(deviation.sample ?? ''),
    rank: 2,
  },
  { ...DOWN, roles: ['no-answer'], rank: 1.3 },
  { ...OUTAGE, roles: ['up'], direction: 'down', weight: byShareLost, rank: 2.5 },
  { ...OUTAGE, reason: undefined, advice: undefined, roles: ['reporting'], direction: 'down', rank: 0.9 },
  { ...OUTAGE, roles: ['errors'], when: isMostlyUnavailable, rank: 2.5 },
  {
    ...OUTAGE,
    type: 'node not ready',
    reason: 'node-not-ready',
    advice: 'Run kubectl describe node {name}, and check its kubelet. Drain it if it does not come back.',
    weight: byShareLost,
    rank: 3,
  },
  notRunning('crash loop', 'crash-loop', 'Read why {name} exits: kubectl logs --previous on one of its pods.'),
  MISSING_IMAGE,
  { ...MISSING_IMAGE, roles: ['restarts', ...MESSAGES], says: /pull(ing)? image|ImagePull/i },
  notRunning(
    'container cannot be created',
    'container-config',
    'Check the ConfigMaps and Secrets that {name} refers to.',
  ),
  notRunning(
    'pods cannot be scheduled',
    'unschedulable',
    'Read the FailedScheduling event of a pending pod of {name}.',
  ),
  notRunning('evicted pods', 'evicted', 'Check the nodes of {name} for memory or disk pressure.'),
  notRunning('failed job', 'job-failed', 'Read the logs of the last pod of the job {name}.'),
  { family: 'availability', type: 'restarts', reason: 'restarting', roles: ['restarts'], rank: 1.5 },
  { ...UNSEEN, roles: ['missing-telemetry'], rank: 1 },
  { ...UNSEEN, roles: ['up'], direction: 'down', when: isExporter, weight: () => WEIGHTS.roles.reporting, rank: 2.6 },
  { ...UNSEEN, roles: ['up'], direction: 'down', when: stillServes, rank: 2.6 },
]
