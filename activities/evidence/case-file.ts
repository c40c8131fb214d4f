import { type Assessment, assess, narrowed } from '../../analysis/assess.js'
import { areSeparate } from '../../analysis/causes/connection.js'
import type { Harm } from '../../analysis/causes/harm.js'
import { narrowingTo } from '../../analysis/causes/scope.js'
import { blameOf, type Suspect, troubledPods } from '../../analysis/causes/suspect.js'
import { best, groupBy, unique } from '../../analysis/collections.js'
import type { Call } from '../../analysis/entities/call-graph.js'
import type { Topology } from '../../analysis/entities/topology.js'
import type { Finding } from '../../analysis/findings/rule.js'
import type { Role } from '../../analysis/signals/roles.js'
import type { Candidate, CaseFile, Scope } from '../../schemas/case-file.js'
import type { Telemetry } from '../series.js'
import { coverageSteps, degradations, missingData } from './coverage.js'
import { EvidenceBuilder, type Holder } from './evidence-builder.js'
import { describe } from './wording.js'

// These keep a case file small whatever the size of the system.
const MAX_LEADING_CANDIDATES = 5
const MAX_SYMPTOM_CANDIDATES = 5
const MAX_FINDINGS_EACH = 5
const MAX_IMPACT = 2
const MAX_CALLS = 150
const MAX_CHANGES = 5
/** A finding under this share of its suspect's worst is left out as noise. */
const MIN_RELATIVE_TROUBLE = 0.15
/** Roles that say the same thing as another. */
const SAME_FACT: Partial<Record<Role, Role>> = {
  duration: 'self-time',
  latency: 'self-time',
  'no-answer': 'errors',
  'call-rate': 'traffic',
  reporting: 'up',
}

/** The pod, when the trouble is in just one; else the service or node. */
export function holderOf(suspect: Pick<Suspect, 'id' | 'findings'>, topology: Topology): Holder {
  const { id, findings } = suspect
  const { name = id, namespace } = topology.directory.get(id) ?? {}
  if (topology.isPlace(id)) return { component: name }
  const pods = findings.some(({ deviation }) => deviation.latest.fault)
    ? []
    : troubledPods(suspect, topology).filter((pod) => pod.name)
  return { component: (pods.length === 1 && pods[0]?.name) || id, service: id, ...(namespace && { namespace }) }
}

/** How well a finding names the failure: a cause outranks its effects, and what others account for names nothing. */
const namingWeight = ({ rank, deviation, trouble, explained }: Finding, worst: number): number =>
  rank * deviation.strength * (1 - explained) * Math.min(1, (3 * trouble) / worst)

/** The findings to show, each fact once, and how well each names the failure. */
function tellingFindings({ findings }: Suspect): { finding: Finding; weight: number }[] {
  const worst = Math.max(...findings.map((finding) => finding.trouble))
  const weighed = findings
    .filter(({ trouble }) => trouble >= MIN_RELATIVE_TROUBLE * worst)
    .map((finding) => ({ finding, weight: namingWeight(finding, worst) }))
  const facts = groupBy(
    weighed,
    ({ finding: { deviation } }) => SAME_FACT[deviation.signal.role as Role] ?? deviation.signal.role,
  )
  const chosen = [...facts.values()].map((same) => {
    const [first] = same as [(typeof weighed)[number]]
    const naming = best(same, ({ weight }) => weight) ?? first
    return naming.finding.failure.type === first.finding.failure.type ? { ...first, weight: naming.weight } : naming
  })
  const naming = best(chosen, ({ weight }) => weight)
  return chosen.filter((each, place) => place < MAX_FINDINGS_EACH || each === naming)
}

/** The best suspects, then the loudest symptoms: those are what an engineer would suspect, and wants ruled out. */
function chooseSuspects(suspects: readonly Suspect[]): Suspect[] {
  const loudness = ({ findings }: Suspect): number => Math.max(...findings.map((finding) => finding.trouble))
  const symptoms = suspects
    .slice(MAX_LEADING_CANDIDATES)
    .filter((suspect) => suspect.explainedBy)
    .sort((a, b) => loudness(b) - loudness(a))
  return [
    ...suspects.slice(0, MAX_LEADING_CANDIDATES),
    ...symptoms.slice(0, MAX_SYMPTOM_CANDIDATES).sort((a, b) => b.score - a.score),
  ]
}

/** The whole graph if it is small; else the part above the first suspect, then what touches the others. */
function relevantCalls(topology: Topology, chosen: readonly Suspect[]): Call[] {
  const calls = [
    ...topology.calls.calls,
    ...topology.queues.calls.filter(({ caller, callee }) => !topology.calls.callersOf(callee).has(caller)),
  ]
  if (calls.length <= MAX_CALLS) return calls
  const above = [...topology.upstreamOf(chosen[0]?.id ?? '')].slice(0, MAX_CALLS)
  const nearness = new Map(unique([...above, ...chosen.map(({ id }) => id)]).map((id, index) => [id, index]))
  const distance = ({ caller, callee }: Call): number =>
    nearness.get(callee) ?? MAX_CALLS + (nearness.get(caller) ?? MAX_CALLS)
  return calls.sort((a, b) => distance(a) - distance(b)).slice(0, MAX_CALLS)
}

function recentChanges({ scan }: Assessment): string[] {
  return scan.deviations
    .filter(
      ({ signal }) =>
        signal.modality === 'event' && ['deploy', 'change', 'rollback', 'restarts', 'oom'].includes(signal.role),
    )
    .sort((a, b) => a.sinceMs - b.sinceMs)
    .slice(-MAX_CHANGES)
    .map(
      (change) =>
        `${change.signal.entity}: ${describe(change)}, at ${new Date(change.sinceMs).toISOString().slice(11, 19)} UTC`,
    )
}

function describeHarm({ entity, deviation }: Harm): string {
  const affected = deviation.latest.fault?.affected[0]
  return affected
    ? `${affected.name}: ${affected.text}`
    : `${entity}: ${describe({ ...deviation, sample: deviation.latest.fault?.type })}`
}

function candidateOf(
  suspect: Suspect,
  others: readonly Suspect[],
  topology: Topology,
  builder: EvidenceBuilder,
  chart: boolean,
): Candidate {
  const holder = holderOf(suspect, topology)
  const nameOf = (id: string): string => (topology.isPlace(id) ? (topology.directory.get(id)?.name ?? id) : id)
  const cited = tellingFindings(suspect).map(({ finding: { deviation, failure }, weight }) => {
    const { advice, ...kind } = failure
    const steps =
      deviation.latest.fault?.nextSteps ?? (advice ? [advice.replaceAll('{name}', () => nameOf(suspect.id))] : [])
    return { ...kind, weight, advice: steps, evidence: builder.cite(deviation, holder, { chart }) }
  })
  const stated = best(suspect.findings, blameOf)?.deviation.latest.fault?.confidence
  return {
    ...holder,
    score: suspect.score,
    evidence: cited.flatMap(({ evidence }) => evidence),
    failures: cited,
    separateFrom: others.filter((other) => areSeparate(suspect, other, topology)).map(({ id }) => nameOf(id)),
    ...(stated !== undefined && { stated }),
    ...(suspect.explainedBy && { explainedBy: nameOf(suspect.explainedBy) }),
    ...(suspect.isUnconnected && { isUnconnected: true }),
  }
}

/** Examines every signal of every component, and keeps what the agents need of it. */
export function buildCaseFile(
  scope: Scope,
  telemetry: Telemetry,
  whole = assess({ ...telemetry, fromMs: scope.fromMs }, telemetry.directory),
): CaseFile {
  const { history, directory } = telemetry
  const assessment = narrowed(whole, history, narrowingTo(scope))
  const { topology, suspects } = assessment
  const builder = new EvidenceBuilder(history)
  const chosen = chooseSuspects(suspects)
  const candidates = chosen.map((suspect, place) =>
    candidateOf(suspect, chosen, topology, builder, place < MAX_LEADING_CANDIDATES),
  )
  // The worst of each kind of harm, so that one fact is not shown for each operation.
  const kinds = groupBy(assessment.harm, ({ entity, deviation }) => `${entity} ${deviation.signal.unit}`)
  const harm = [...kinds.values()].flatMap((same) => same.slice(0, 1)).slice(0, MAX_IMPACT)
  const impact = harm.flatMap(({ entity, deviation }) => {
    const holder = holderOf(chosen.find(({ id }) => id === entity) ?? { id: entity, findings: [] }, topology)
    return builder.citeHarm(deviation, holder)
  })
  const [worst] = harm
  const teams = unique(
    [chosen[0]?.id, ...harm.map(({ entity }) => entity)].map((id) => directory.get(id ?? '')?.team ?? ''),
  ).filter(Boolean)
  return {
    scope,
    evidence: builder.evidence,
    candidates,
    impact,
    severity: worst?.severity ?? 'minor',
    ...(worst && { harm: describeHarm(worst) }),
    ...(teams.length > 0 && { teams }),
    calls: relevantCalls(topology, chosen),
    changes: recentChanges(assessment),
    missing: missingData(telemetry, scope, assessment),
    degraded: degradations(telemetry, scope),
    steps: coverageSteps(assessment),
  }
}
