import type { Candidate, CaseFile } from '../../schemas/case-file.js'
import { blamed, type Evidence } from '../../schemas/diagnosis.js'
import type { Brief, Claim } from '../../schemas/team.js'
import { cited, idsOf, isChange } from './citations.js'
import { findTypes } from './diagnoser.js'
import { advantage, type Contest, contest, isClear } from './override-policy.js'
import { clockOf, factsOfNamed, misquotation, type Refusal, unsupported, wrongTime } from './quotations.js'

const SAYS = {
  up: /\b(ris(e|es|en|ing)|rose|increas\w+|grew|grow\w*|jump\w*|surg\w+|spik\w+|climb\w*)\b/i,
  down: /\b(fell|fall\w*|decreas\w+|drop\w*|declin\w+|sank|plung\w+)\b/i,
}

/** A claim that holds, and what it rests on. */
export interface Proof {
  candidate: Candidate
  facts: Evidence[]
  /** Set if the claim differs from what the rules found: why it is to be preferred. */
  overturns?: string
}

export type Ruling = (Proof & { error?: undefined; mistake?: undefined }) | Refusal

function candidateNamed({ candidates }: CaseFile, name: string): Candidate | undefined {
  return candidates.find((candidate) => blamed(candidate) === name || candidate.component === name)
}

function citationError({ evidence, reasoning }: Claim, name: string, caseFile: CaseFile): Refusal | undefined {
  if (evidence.length === 0) return { error: 'it cites no evidence' }
  for (const { id, direction } of evidence) {
    const [fact] = cited(caseFile, [id])
    if (!fact) return unsupported(`there is no evidence ${id}`)
    if (blamed(fact) !== name) return { error: `${id} is about ${blamed(fact)}, not ${name}`, mistake: 'misattributed' }
    if (fact.direction !== direction) return unsupported(`${id} went ${fact.direction}, not ${direction}`)
  }
  const [said, ...more] = (['up', 'down'] as const).filter((direction) => SAYS[direction].test(reasoning))
  if (!said || more.length > 0 || evidence.some(({ direction }) => direction === said)) return undefined
  return unsupported(`the reasoning says that something went ${said}, and none of the cited evidence did`)
}

/** Nothing if the candidate is the one that the rules put first. */
function challenge(candidate: Candidate, signs: Evidence[], { caseFile, findings }: Brief): Contest | undefined {
  const leader = candidateNamed(caseFile, findings.root.roots[0]?.component ?? '')
  return leader && leader !== candidate ? contest(candidate, signs, leader, caseFile) : undefined
}

/** The type of failure that these facts show when they are read alone. */
export function typeShownBy({ candidate, facts }: Proof, caseFile: CaseFile) {
  return findTypes({ ...caseFile, candidates: [{ ...candidate, evidence: idsOf(facts) }] }).types[0]
}

function ruleOnType({ family }: Claim, proof: Proof, { caseFile, findings }: Brief): Ruling {
  const ruled = findings.type.types.find(({ component }) => component === proof.candidate.component)
  const shown = typeShownBy(proof, caseFile)
  const ids = idsOf(proof.facts).join(', ')
  if (ruled && ruled.family === family) {
    const showsIt = (fact: Evidence): boolean =>
      ruled.evidence.includes(fact.id) || typeShownBy({ ...proof, facts: [fact] }, caseFile)?.family === family
    if (proof.facts.some(showsIt)) return proof
  }
  if (!shown || shown.family !== family) return unsupported(`${ids} is no sign of the family ${family}`)
  if (ruled?.family === family) return proof
  const overturns = advantage(cited(caseFile, shown.evidence), cited(caseFile, ruled?.evidence ?? []))
  if (overturns) return { ...proof, overturns }
  return { error: `${ids} does not tell ${family} apart from ${ruled?.family}, which ${ruled?.evidence[0]} shows` }
}

export function firstFact({ startedAt }: Claim, { facts }: Proof): Evidence | undefined {
  return facts.find(({ since }) => clockOf(since) === startedAt)
}

function ruleOnOnset(claim: Claim, proof: Proof, { findings }: Brief): Ruling {
  const fact = firstFact(claim, proof)
  if (!fact) {
    const times = proof.facts.map(({ id, since }) => `${id} began at ${clockOf(since)}`)
    return wrongTime(`no cited evidence began at ${claim.startedAt}: ${times.join(', ')}`)
  }
  const ruled = findings.onset.onsets.find(({ component }) => component === proof.candidate.component)
  if (ruled?.startedAt === fact.since) return proof
  if (ruled && ruled.startedAt < fact.since)
    return wrongTime(`${ruled.evidence[0]} began earlier, at ${clockOf(ruled.startedAt)}`)
  if (!isClear(fact) || isChange(fact)) return wrongTime(`${fact.id} is not a clear enough sign to date the onset`)
  return { ...proof, overturns: `${fact.id} began first` }
}

/** The Reviewer's check of one claim. The error is exact, since it goes back to the expert. */
export function verify(claim: Claim, brief: Brief): Ruling {
  const { caseFile, dismissed } = brief
  if (dismissed.includes(claim.component)) return { error: `a person has said that it was not ${claim.component}` }
  const candidate = candidateNamed(caseFile, claim.component)
  if (!candidate) return unsupported(`"${claim.component}" is not one of the suspects`)
  const name = blamed(candidate)
  const facts = cited(caseFile, [...new Set(claim.evidence.map(({ id }) => id))])
  const compared = factsOfNamed(claim.reasoning, caseFile).filter((item) => blamed(item) !== name)
  const refusal =
    citationError(claim, name, caseFile) ?? misquotation(claim.reasoning, [...facts, ...compared], caseFile)
  if (refusal) return refusal
  // The other two cite what dates or classifies the trouble, but may no more take a symptom for the cause.
  const signs = claim.expert === 'detective' ? facts : caseFile.evidence.filter((item) => blamed(item) === name)
  const outcome = challenge(candidate, signs, brief)
  if (outcome && !outcome.won) return { error: outcome.reason, mistake: 'symptom' }
  const proof = { candidate, facts }
  if (claim.expert === 'detective') return outcome ? { ...proof, overturns: outcome.reason } : proof
  return claim.expert === 'diagnoser' ? ruleOnType(claim, proof, brief) : ruleOnOnset(claim, proof, brief)
}
