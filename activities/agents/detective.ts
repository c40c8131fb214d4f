import { leadOf, probabilityOf } from '../../analysis/causes/confidence.js'
import { CallGraph } from '../../analysis/entities/call-graph.js'
import { WEIGHTS } from '../../analysis/weights.js'
import type { Candidate, CaseFile, RootFinding } from '../../schemas/case-file.js'
import { blamed, type RuledOut } from '../../schemas/diagnosis.js'

const MAX_CAUSES = 5
const MIN_RELATIVE_SCORE = 0.1

/** The candidate's lead over those that could be the cause in its place. */
export function leadAmong(candidate: Candidate, { candidates }: CaseFile): number {
  const rivals = candidates.filter((other) => other !== candidate && !candidate.separateFrom?.includes(blamed(other)))
  return leadOf(
    candidate.score,
    rivals.map(({ score }) => score),
  )
}

function confidenceIn(candidate: Candidate, caseFile: CaseFile): number {
  if (candidate.stated !== undefined && !candidate.explainedBy) return candidate.stated
  return probabilityOf(leadAmong(candidate, caseFile))
}

function whyNot(candidate: Candidate, leader: Candidate, graph: CallGraph): string {
  const { explainedBy } = candidate
  if (!explainedBy && candidate.isUnconnected) return 'no request that suffers passes through it'
  if (!explainedBy) return `its signs are much weaker than those of ${blamed(leader)}`
  if (graph.dependenciesOf(blamed(candidate)).has(explainedBy))
    return `it depends on ${explainedBy}, whose trouble accounts for its own`
  return `the trouble in ${explainedBy} is enough to account for its own`
}

/** The Root Detective: which candidates are causes, and why the others are not. */
export function findRoots(caseFile: CaseFile): RootFinding {
  const { candidates, calls } = caseFile
  const [leader] = candidates
  const action = 'tell causes from symptoms, by rule'
  if (!leader)
    return {
      roots: [],
      ruledOut: [],
      steps: [{ agent: 'detective', action, observation: 'no component left its baseline' }],
    }
  const graph = new CallGraph(calls)
  const contenders = candidates.filter(({ score }) => score >= MIN_RELATIVE_SCORE * leader.score).slice(0, MAX_CAUSES)
  const roots = contenders.map((candidate) => {
    const { component, service, namespace, evidence } = candidate
    return {
      component,
      ...(service && { service }),
      ...(namespace && { namespace }),
      evidence,
      confidence: confidenceIn(candidate, caseFile),
    }
  })
  const ruledOut = candidates
    .slice(1)
    .filter(
      (candidate) =>
        candidate.score < leader.score * (candidate.explainedBy ? 0.75 : 0.5) && candidate.score < WEIGHTS.convincing,
    )
    .filter((candidate) => candidate.explainedBy || candidate.score >= MIN_RELATIVE_SCORE * leader.score)
    .map(
      (candidate): RuledOut => ({
        component: blamed(candidate),
        reason: whyNot(candidate, leader, graph),
        evidence: candidate.evidence.slice(0, 1),
      }),
    )
  const observation = contenders
    .map((candidate) => `${blamed(candidate)} ${candidate.score.toFixed(2)} [${candidate.evidence[0]}]`)
    .join(', ')
  return { roots, ruledOut, steps: [{ agent: 'detective', action, observation }] }
}
