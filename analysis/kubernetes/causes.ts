import type { ClusterFault } from '../../schemas/cluster-report.js'
import { SURE } from '../../schemas/diagnosis.js'
import { best, entry, groupBy, unique } from '../collections.js'
import { calleesOf, callersOf } from './addresses.js'
import type { Cluster } from './cluster.js'
import { isClusterDns } from './dns.js'
import { type Finding, ofWorkload, type Subject, subjectKey } from './finding.js'
import { serverOf } from './log-causes.js'
import { currentComplaints, UNREACHABLE } from './logs.js'
import { REASONS } from './reasons.js'
import { isBatch, type Workload } from './workloads.js'

const WIDESPREAD = 3
const MAX_FACTS = 6
const MAX_AFFECTED = 50

/** The findings with one cause. The first says the most. */
type Group = [Finding, ...Finding[]]

const victimsOf = (findings: Finding[]): Workload[] => unique(findings.flatMap(({ victims }) => victims))
const strongestFirst = (a: Finding, b: Finding): number => b.confidence - a.confidence || a.sinceMs - b.sinceMs

/** Gives one subject to the findings that several workloads have for the same cause. */
function unify(findings: Finding[]): Finding[] {
  const commonCause = ({ ifWidespread, reason, sharedCause }: Finding): string | undefined =>
    ifWidespread ? `${subjectKey(ifWidespread)} ${reason}` : sharedCause
  return [...groupBy(findings, commonCause)].flatMap(([cause, sharing]) => {
    const [first] = sharing.toSorted(strongestFirst)
    if (!first || cause === undefined) return sharing
    if (!first.ifWidespread) return sharing.map((finding) => ({ ...finding, subject: first.subject }))
    const { ifWidespread: subject } = first
    return victimsOf(sharing).length < WIDESPREAD ? sharing : sharing.map((finding) => ({ ...finding, subject }))
  })
}

/** What a workload needs in order to work: what its log says that it cannot reach, and then what its settings name. */
function dependenciesOf(workload: Workload, cluster: Cluster): Workload[] {
  const complaints = currentComplaints(workload, cluster).filter(({ kind }) => UNREACHABLE.includes(kind))
  const dns = complaints.some(({ kind }) => kind === 'dns') ? cluster.workloads.filter(isClusterDns) : []
  const servers = complaints.flatMap((complaint) => serverOf(complaint, cluster) ?? [])
  return unique([...dns, ...servers, ...calleesOf(workload, cluster)]).filter((each) => each !== workload)
}

/** Moves each group that is only a symptom into the group that explains it. */
function absorbSymptoms(groups: Group[], cluster: Cluster): Group[] {
  const parents = new Map<Group, Group>()
  const rootOf = (group: Group): Group => {
    const parent = parents.get(group)
    return parent ? rootOf(parent) : group
  }
  const explaining = new Map<Workload, Group[]>()
  for (const group of groups.filter(([lead]) => lead.confidence >= SURE)) {
    for (const victim of victimsOf(group)) entry(explaining, victim, () => []).push(group)
  }
  const isOut = (workload: Workload, [lead]: Group): boolean =>
    workload.ready === 0 ||
    (subjectKey(lead.subject) === subjectKey(ofWorkload(workload)) &&
      (lead.isOutage ?? REASONS[lead.reason][0] === 'availability'))
  for (const group of groups.toReversed()) {
    const [lead] = group
    if (!lead.mayBeSymptom && lead.confidence >= SURE) continue
    const own =
      lead.subject.kind === 'workload'
        ? cluster.workloadNamed(lead.subject.component, lead.subject.namespace)
        : undefined
    // A guess about a callee also gives way to a fault of the caller's own.
    const sufferers = own && lead.reason !== 'not-answering' ? [own] : unique([...(own ? [own] : []), ...lead.victims])
    const candidates = sufferers.flatMap((workload) => [
      ...(explaining.get(workload) ?? []).filter(
        (other) => other[0].subject.kind !== 'workload' || !other[0].mayBeSymptom,
      ),
      ...(lead.mayBeSymptom || !own ? dependenciesOf(workload, cluster) : []).flatMap((needed) =>
        (explaining.get(needed) ?? []).filter((other) => isOut(needed, other)),
      ),
    ])
    const parent = candidates.find((other) => rootOf(other) !== group)
    if (parent) parents.set(group, parent)
  }
  const roots = groups.filter((group) => !parents.has(group))
  const members = groupBy(parents.keys(), rootOf)
  return roots.map((root): Group => [...root, ...(members.get(root) ?? []).flat()])
}

function severityOf(group: Group, cluster: Cluster): ClusterFault['severity'] {
  const victims = victimsOf(group).filter((victim) => !isBatch(victim))
  const isServing = (workload: Workload): boolean => cluster.servicesOf(workload).length > 0
  if (
    group[0].confidence >= SURE &&
    victims.some((victim) => victim.ready === 0 && victim.desired > 0 && isServing(victim))
  )
    return 'critical'
  if (group[0].isOutage)
    return group[0].confidence >= SURE && group[0].facts.some(({ field }) => field === 'log') ? 'critical' : 'major'
  const isShort = victims.some(({ ready, desired }) => ready < desired || !desired)
  return isShort ||
    group[0].subject.kind === 'node' ||
    REASONS[group[0].reason][0] === 'memory' ||
    group[0].reason === 'liveness-probe'
    ? 'major'
    : 'minor'
}

function affectedBy(group: Group, subject: Subject, cluster: Cluster): ClusterFault['affected'] {
  const victims = victimsOf(group)
  const down = victims.filter(({ ready }) => ready === 0).flatMap((victim) => cluster.servicesOf(victim))
  const callers = callersOf(down, cluster).filter((caller) => !victims.includes(caller))
  const textOf = (workload: Workload): string => {
    const { ready, desired } = workload
    if (ready < desired) return `${ready} of ${desired} pods ready`
    if (currentComplaints(workload, cluster).some(({ kind }) => kind !== 'error')) return 'logs failed calls'
    return callers.includes(workload) || group[0].isOutage ? 'its calls may fail' : 'some of its pods are affected'
  }
  return [...victims, ...callers]
    .filter((workload) => subjectKey(ofWorkload(workload)) !== subjectKey(subject))
    .slice(0, MAX_AFFECTED)
    .map((workload) => ({ name: workload.name, namespace: workload.namespace, text: textOf(workload) }))
}

function toFault(group: Group, cluster: Cluster): ClusterFault {
  const [lead] = group
  const { subject, reason, confidence } = lead
  const [family, type] = REASONS[reason]
  const same = group.filter(
    (finding) => finding.reason === reason && subjectKey(finding.subject) === subjectKey(subject),
  )
  // One finding for each other victim shows how far it reaches. Those of the lead's other pods would only repeat it.
  const others = [...groupBy(same, ({ victims }) => victims.at(-1))].flatMap(([victim, [first]]) =>
    victim === lead.victims.at(-1) ? [] : (first?.facts ?? []),
  )
  const facts = [...new Map([...lead.facts, ...others].map((each) => [each.text, each])).values()]
  const sinceMs =
    best(
      same.filter((finding) => finding.sinceMs > 0),
      (finding) => -finding.sinceMs,
    )?.sinceMs ?? cluster.nowMs
  return {
    ...subject,
    family,
    reason,
    type,
    facts: facts.slice(0, MAX_FACTS),
    nextSteps: lead.nextSteps,
    affected: affectedBy(group, subject, cluster),
    sinceMs: Math.floor(Math.min(sinceMs, cluster.nowMs)),
    severity: severityOf(group, cluster),
    confidence,
  }
}

const SEVERITIES = ['minor', 'major', 'critical']

/** One fault for each cause, the likeliest first. */
export function faultsFrom(findings: Finding[], cluster: Cluster): ClusterFault[] {
  const ranked = unify(findings.filter(({ confidence }) => confidence > 0)).sort(strongestFirst)
  // A namespace or a control-plane node can have two faults that have nothing to do with each other.
  const causeOf = ({ subject, reason }: Finding): string =>
    `${subjectKey(subject)} ${subject.kind === 'namespace' ? reason : ''}`
  const groups = [...groupBy(ranked, causeOf).values()].map((group) => {
    const definite = group.find(({ mayBeSymptom, confidence }) => !mayBeSymptom && confidence >= SURE)
    return (definite ? unique([definite, ...group]) : group) as Group
  })
  return absorbSymptoms(groups, cluster)
    .filter(([lead], _, all) => lead.reason !== 'application-errors' || all.length === 1)
    .map((group) => toFault(group, cluster))
    .map((fault) => (fault.severity === 'minor' ? { ...fault, confidence: Math.min(fault.confidence, 0.8) } : fault))
    .sort(
      (a, b) =>
        b.confidence - a.confidence ||
        SEVERITIES.indexOf(b.severity) - SEVERITIES.indexOf(a.severity) ||
        b.affected.length - a.affected.length,
    )
}
