import { unique } from '../../analysis/collections.js'
import type { CaseFile, Findings, RootFinding } from '../../schemas/case-file.js'
import { blamed, type Evidence, type Step, type Verdict } from '../../schemas/diagnosis.js'
import type { Brief, Claim, Opinion } from '../../schemas/team.js'
import { idsOf } from './citations.js'
import { gistOf } from './prompts.js'
import { clockOf, EVIDENCE_ID } from './quotations.js'
import { review } from './reviewer.js'
import { firstFact, type Proof, typeShownBy, verify } from './verify.js'

const MAX_CAUSES = 5
/** The rules disagree, so however sure they were of their own answer, the model's gets no more than this. */
const MAX_OVERTURNING_CONFIDENCE = 0.7

function promote({ roots, ruledOut, steps }: RootFinding, { candidate, facts, overturns }: Proof): RootFinding {
  const { component, service } = candidate
  const confidence = Math.min(roots[0]?.confidence ?? 0, MAX_OVERTURNING_CONFIDENCE)
  const others = roots
    .filter((root) => root.component !== component)
    .map((root) => ({ ...root, confidence: Math.min(root.confidence, confidence, 1 - confidence) }))
  const evidence = unique([...idsOf(facts), ...candidate.evidence])
  const reason = `the rules put it first, but in ${blamed(candidate)} ${overturns}`
  return {
    roots: [{ component, ...(service && { service }), confidence, evidence }, ...others].slice(0, MAX_CAUSES),
    ruledOut: [
      ...roots.slice(0, 1).map((root) => ({ component: blamed(root), reason, evidence: idsOf(facts) })),
      ...ruledOut.filter((out) => out.component !== blamed(candidate)),
    ],
    steps,
  }
}

/** The findings with one of them replaced. The Reviewer reads the first entry for a component. */
function amend(findings: Findings, claim: Claim, proof: Proof, caseFile: CaseFile): Findings {
  const { onset, type, root } = findings
  if (claim.expert === 'detective') return { ...findings, root: promote(root, proof) }
  if (claim.expert === 'diagnoser') {
    const shown = typeShownBy(proof, caseFile)
    return shown ? { ...findings, type: { ...type, types: [shown, ...type.types] } } : findings
  }
  const fact = firstFact(claim, proof)
  const dated = fact ? [{ component: proof.candidate.component, startedAt: fact.since, evidence: [fact.id] }] : []
  return { ...findings, onset: { ...onset, onsets: [...dated, ...onset.onsets] } }
}

const keyOf = (fact: Evidence): string => JSON.stringify([blamed(fact), fact.signal, fact.role, fact.direction])

/** Ids are handed out afresh at each checkpoint. Gives the id that an opinion's fact has now, if it is still there. */
function renumbering({ facts }: Opinion, { evidence }: CaseFile): (id: string) => string | undefined {
  return (id) => {
    const same = evidence.filter((item) => facts.some((fact) => fact.id === id && keyOf(fact) === keyOf(item)))
    return (same.find((item) => item.id === id) ?? same[0])?.id
  }
}

/** Adds what only the SOPs that the model chose had found. */
function withFactsOf({ facts }: Opinion, caseFile: CaseFile): CaseFile {
  const { evidence } = caseFile
  const known = new Set(evidence.map(keyOf))
  const found = facts.filter((fact) => !known.has(keyOf(fact)))
  const numbered = found.map((fact, index) => ({ ...fact, id: `e${evidence.length + index + 1}` }))
  return { ...caseFile, evidence: [...evidence, ...numbered] }
}

function shortfalls({ troubles, rejected, claims }: Opinion, upheld: number): string[] {
  const reasons = unique(troubles).join('; ')
  if (upheld > 0) return reasons ? [`Not every expert's model could be used: ${reasons}`] : []
  if (reasons) return [`The rule-based diagnosis stands, because the model was of no use: ${reasons}`]
  if (rejected.length + claims.length === 0) return []
  return ["The rule-based diagnosis stands, because the evidence bears out none of the model's claims"]
}

/** The verdict of the rules, as changed by those of the model's claims that this case file bears out. */
export function weighOpinion(given: Brief, opinion: Opinion): Verdict {
  const isCurrent = Date.parse(opinion.asOf) === given.caseFile.scope.toMs
  const caseFile = isCurrent ? withFactsOf(opinion, given.caseFile) : given.caseFile
  const brief = { ...given, caseFile }
  const idNow = renumbering(opinion, caseFile)
  let { findings } = brief
  let upheld = 0
  const rulings = opinion.claims.map((made) => {
    const evidence = made.evidence.map((one) => ({ ...one, id: idNow(one.id) ?? '' })).filter(({ id }) => id)
    // Its numbers were checked when it was made, and readings move on.
    const claim = { ...made, evidence, reasoning: '' }
    const ruling = verify(claim, brief)
    if (ruling.error !== undefined) return `${claim.expert}: no longer holds, since ${ruling.error}`
    upheld++
    if (ruling.overturns) findings = amend(findings, claim, ruling, caseFile)
    return `${claim.expert}: ${gistOf(claim)} ${ruling.overturns ? `overturns the rules, since ${ruling.overturns}` : 'holds'}`
  })
  const verdict = review(caseFile, findings)
  const when = isCurrent ? '' : `, as of ${clockOf(opinion.asOf)} UTC`
  const wasFact = (id: string): boolean => opinion.facts.some((fact) => fact.id === id)
  const said = opinion.steps.map(
    (step): Step => ({
      ...step,
      action: step.action + when,
      observation: step.observation.replace(EVIDENCE_ID, (id) => (wasFact(id) ? (idNow(id) ?? 'an earlier fact') : id)),
    }),
  )
  const check = {
    agent: 'reviewer',
    action: "check the model's claims",
    observation: rulings.join('; ') || 'none held',
  }
  return {
    ...verdict,
    reasoner: upheld > 0 ? opinion.usage.model : verdict.reasoner,
    degraded: [...verdict.degraded, ...shortfalls(opinion, upheld)],
    steps: [...verdict.steps, ...said, ...(said.length ? [check] : [])],
  }
}
