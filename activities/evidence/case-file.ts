import { type Assessment, assess } from '../../analysis/assess.js'
import { groupBy } from '../../analysis/collections.js'
import type { Deviation } from '../../analysis/deviations/deviation.js'
import type { Call } from '../../analysis/ranking/call-graph.js'
import type { Sign, Suspect } from '../../analysis/ranking/suspect.js'
import type { Timeline } from '../../analysis/series/timeline.js'
import type { Candidate, CaseFile, Scope } from '../../schemas/case-file.js'
import { coverageSteps, degradations, missingData } from './coverage.js'
import { Exhibits, type Holder } from './exhibits.js'
import { severityOf, userImpact } from './impact.js'
import { describe } from './wording.js'

// These keep a case file small whatever the size of the system.
const MAX_LEADING_CANDIDATES = 5
const MAX_SYMPTOM_CANDIDATES = 5
const MAX_EVIDENCE_EACH = 6
const MAX_IMPACT = 2
const MAX_CALLS = 150
const MAX_CHANGES = 5
/** A sign under this share of its suspect's worst is left out as noise. */
const MIN_RELATIVE_TROUBLE = 0.15
const MIN_PATH_STRENGTH = 0.5

export interface CaseInput {
  scope: Scope
  /** The history before the scope, and the windows within it. */
  timeline: Timeline
  knownGood: Timeline
}

/** The pod, when the trouble is in just one; else the service or node. */
function holderOf(suspect: Suspect, { layout }: Assessment): Holder {
  if (suspect.isNode) return { component: suspect.name }
  const pods = layout.troubledPods(suspect).filter((pod) => pod !== '')
  return { component: (pods.length === 1 && pods[0]) || suspect.name, service: suspect.name }
}

/** A slow path says little about who is to blame, but much about how the delay spread. */
const showsSpread = ({ signal, strength }: Deviation): boolean =>
  signal.role === 'path-duration' && strength >= MIN_PATH_STRENGTH

/** The best sign of each role comes before the second of any, so that six facts say six things. */
function tellingSigns({ signs }: Suspect): Sign[] {
  const worst = Math.max(...signs.map((sign) => sign.trouble))
  const worthy = signs.filter(
    ({ trouble, deviation }) => trouble >= MIN_RELATIVE_TROUBLE * worst || showsSpread(deviation),
  )
  const byRole = [...groupBy(worthy, (sign) => sign.deviation.signal.role).values()]
  return [0, 1].flatMap((round) => byRole.flatMap((same) => same.slice(round, round + 1))).slice(0, MAX_EVIDENCE_EACH)
}

/** The best suspects, then the loudest symptoms: those are what an engineer would suspect, and wants ruled out. */
function chooseSuspects(suspects: readonly Suspect[]): Suspect[] {
  const loudness = ({ signs }: Suspect): number => Math.max(...signs.map((sign) => sign.trouble))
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
function relevantCalls({ graph }: Assessment, chosen: readonly Suspect[]): Call[] {
  const first = chosen[0]?.name ?? ''
  const above = [first, ...graph.dependentsOf(first)].slice(0, MAX_CALLS)
  const nearness = new Map(
    [...above, ...chosen.map(({ name }) => name).filter((name) => !above.includes(name))].map((name, index) => [
      name,
      index,
    ]),
  )
  const distance = ({ caller, callee }: Call): number =>
    nearness.get(callee) ?? MAX_CALLS + (nearness.get(caller) ?? MAX_CALLS)
  const { calls } = graph
  return calls.length <= MAX_CALLS ? calls : calls.sort((a, b) => distance(a) - distance(b)).slice(0, MAX_CALLS)
}

function recentChanges({ scan }: Assessment): string[] {
  return scan.deviations
    .filter(({ signal }) => signal.modality === 'event' && signal.role !== 'alert')
    .sort((a, b) => a.sinceMs - b.sinceMs)
    .slice(-MAX_CHANGES)
    .map(
      (change) =>
        `${change.signal.owner}: ${describe(change)}, at ${new Date(change.sinceMs).toISOString().slice(11, 19)} UTC`,
    )
}

/** Examines every signal of every component, and keeps what the agents need of it. */
export function buildCaseFile({ scope, timeline, knownGood }: CaseInput): CaseFile {
  const { windows } = timeline
  const assessment = assess(timeline, knownGood, scope.fromMs)
  const exhibits = new Exhibits(timeline)
  const chosen = chooseSuspects(assessment.suspects)
  const candidates = chosen.map((suspect, place): Candidate => {
    const holder = holderOf(suspect, assessment)
    const chart = place < MAX_LEADING_CANDIDATES
    const evidence = tellingSigns(suspect).map(({ deviation }) => exhibits.cite(deviation, holder, { chart }))
    return {
      ...holder,
      score: suspect.score,
      evidence,
      ...(suspect.explainedBy && { explainedBy: suspect.explainedBy }),
    }
  })
  const felt = userImpact(assessment)
  const impact = felt.slice(0, MAX_IMPACT).map((deviation) => {
    const service = deviation.signal.owner
    const component = candidates.find((candidate) => candidate.service === service)?.component ?? service
    return exhibits.cite(deviation, { component, service }, { chart: true })
  })
  const split = {
    before: [...knownGood.windows, ...windows.filter(({ endMs }) => endMs <= scope.fromMs)],
    during: windows.filter(({ endMs }) => endMs > scope.fromMs),
  }
  return {
    scope,
    evidence: exhibits.evidence,
    candidates,
    impact,
    severity: severityOf(felt),
    calls: relevantCalls(assessment, chosen),
    changes: recentChanges(assessment),
    missing: missingData(split, assessment),
    degraded: degradations(split),
    steps: coverageSteps(assessment),
  }
}
