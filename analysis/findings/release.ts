import { best, sumOf } from '../collections.js'
import { type Deviation, isDisturbed } from '../deviations/deviation.js'
import { CHANGE_REACH_MS, isChange } from '../deviations/events.js'
import type { Pod, Topology } from '../entities/topology.js'
import { hasRole } from '../signals/roles.js'
import { ramp } from '../statistics.js'
import { WEIGHTS } from '../weights.js'
import type { Finding, Rule } from './rule.js'

export const RELEASE: Rule[] = [
  {
    family: 'configuration',
    type: 'bad configuration change',
    reason: 'bad-configuration',
    advice: 'Undo the last configuration change to {name}.',
    roles: ['change'],
    rank: 2,
  },
  {
    family: 'code',
    type: 'bad deploy',
    reason: 'bad-deploy',
    advice: 'Roll {name} back to its previous version.',
    roles: ['deploy'],
    rank: 1.8,
  },
]

const SLACK_MS = 60_000

/** The pods that a change brought, and those that ran on beside them. */
function podsAround({ signal, sinceMs, intervalMs }: Deviation, topology: Topology): { fresh: Pod[]; old: Pod[] } {
  const pods = topology.podsOf(signal.entity)
  const isFresh = ({ revision, firstMs }: Pod): boolean =>
    signal.revision ? revision === signal.revision : firstMs + 2 * intervalMs >= sinceMs
  return { fresh: pods.filter(isFresh), old: pods.filter((pod) => !isFresh(pod)) }
}

/** The share of these pods' readings that are disturbed, or NaN if they have none. */
function disturbedShare(deviation: Deviation, pods: readonly Pod[]): number {
  const names = new Set(pods.map(({ name }) => name))
  const values = deviation.stretch
    .flatMap((reading) => reading.pods ?? [])
    .filter(({ instance }) => names.has(instance))
  return sumOf(values, ({ value }) => Number(isDisturbed(deviation, value))) / values.length
}

/** From 1, if only the change's new pods show a finding, to -1, if the old ones show it as much. 0 if that is not known. */
export function contrast(change: Deviation, { deviation }: Finding, topology: Topology): number {
  const { fresh, old } = podsAround(change, topology)
  const [inFresh, inOld] = [disturbedShare(deviation, fresh), disturbedShare(deviation, old)]
  if (Number.isNaN(inOld) || !(inFresh > 0 || inOld > 0)) return 0
  return Number.isNaN(inFresh) ? -1 : 1 - 2 * Math.min(1, inOld / inFresh)
}

/** Whether a deploy brought no pod that reports, in a service whose pods do. */
export function neverStarted(change: Deviation, topology: Topology): boolean {
  const { fresh, old } = podsAround(change, topology)
  const isLongEnough = old.some(({ lastMs }) => lastMs - change.sinceMs > 2 * SLACK_MS + change.intervalMs)
  return change.signal.role === 'deploy' && fresh.length === 0 && old.some(({ name }) => name) && isLongEnough
}

/** From 0 to 1: whether trouble began soon enough after a change to be its doing. */
export function follows(change: Deviation, { sinceMs, intervalMs }: Deviation): number {
  const lagMs = sinceMs - change.sinceMs
  if (lagMs < -Math.max(SLACK_MS, 2 * intervalMs)) return 0
  return 1 - ramp(lagMs, CHANGE_REACH_MS / 3, CHANGE_REACH_MS)
}

/** Every pod logs new lines as it starts and stops, and its traffic ramps up. A cluster's fault is its own cause. */
const isTelling = ({ deviation: { signal } }: Finding): boolean =>
  !isChange(signal) &&
  !hasRole(signal, 'log-line', 'traffic', 'call-rate', 'reporting', 'other', 'network-io', 'cluster-fault')

/**
 * A change counts as far as the trouble is in what it changed: in its new pods and not the old ones, else in the
 * service itself, else in callers that nothing else accounts for.
 */
export function weighChange(change: Finding, findingsOf: (id: string) => readonly Finding[], topology: Topology): void {
  const { deviation, entity } = change
  const unexplained = (finding: Finding): number =>
    finding.trouble * (1 - finding.explained) * follows(deviation, finding.deviation)
  const own = findingsOf(entity).filter(isTelling)
  for (const finding of own) {
    // No dependency accounts for trouble that spares the old pods, which call the same ones.
    if (contrast(deviation, finding, topology) > 0.5 && follows(deviation, finding.deviation) > 0) finding.explained = 0
  }
  const inOwn = own.map(
    (finding) => unexplained(finding) * (1 + contrast(deviation, finding, topology) * WEIGHTS.explained),
  )
  const callers = [...topology.calls.callersOf(entity)].flatMap(findingsOf).filter(isTelling)
  const inCallers = unexplained(best(callers, unexplained) ?? { ...change, trouble: 0 })
  // A refusal is held against the caller, but it is the callee that refuses.
  const refusals = callers.filter(({ deviation: { signal } }) => signal.entity === entity && signal.role === 'rejected')
  inOwn.push(...refusals.map(unexplained))
  const hasFailedToStart = neverStarted(deviation, topology)
  change.trouble *= Math.min(
    1.5,
    1.5 * Math.max(...inOwn, inCallers / (hasFailedToStart ? 1 : 2), hasFailedToStart ? WEIGHTS.troubled : 0),
  )
  if (hasFailedToStart)
    change.deviation = { ...deviation, sample: `${deviation.sample}, and no new pod has reported since` }
}
