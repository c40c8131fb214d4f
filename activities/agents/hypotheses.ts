// How a model's verified claims stand beside the rules' verdict.
import { best, unique } from '../../analysis/collections.js'
import { plainRuleFor } from '../../analysis/findings/findings.js'
import type { CaseFile } from '../../schemas/case-file.js'
import { blamed, type Cause, type Evidence, type Hypothesis, SURE, type Verdict } from '../../schemas/diagnosis.js'
import type { Claim, Opinion } from '../../schemas/team.js'
import { causalChain } from './chain.js'
import { cited, clockOf, EVIDENCE_ID, hasMoved, idsOf } from './citations.js'
import { signsOf } from './verify.js'

const MAX_CAUSES = 5
/** An untried model's hypothesis leads as the best guess, and the diagnosis stays inconclusive. */
const UNTRIED_CONFIDENCE = 0.5
const TRUSTED_CONFIDENCE = 0.7

const keyOf = (fact: Evidence): string =>
  JSON.stringify([blamed(fact), fact.key ?? fact.signal, fact.role, fact.direction, hasMoved(fact)])

/** Ids are handed out afresh at each checkpoint. Gives the opinion with today's ids, and the evidence with what it adds. */
function adopt(opinion: Opinion, current: readonly Evidence[]): { opinion: Opinion; evidence: Evidence[] } {
  const evidence = [...current]
  const ids = new Map<string, string>()
  const isCited = new Set(opinion.claims.flatMap((claim) => claim.evidence.map(({ id }) => id)))
  for (const fact of opinion.facts) {
    const alike = current.filter((item) => keyOf(item) === keyOf(fact))
    const same = alike.find((item) => item.text === fact.text) ?? alike[0]
    if (!same && !fact.query && !isCited.has(fact.id)) continue
    const query = fact.query ?? `the scan as of ${clockOf(opinion.asOf)} UTC`
    if (!same) evidence.push({ ...fact, id: `e${evidence.length + 1}`, query })
    ids.set(fact.id, same?.id ?? `e${evidence.length}`)
  }
  const renumbered = (text: string): string => text.replace(EVIDENCE_ID, (id) => ids.get(id) ?? 'an earlier fact')
  const claims = opinion.claims.map((claim) => ({
    ...claim,
    reasoning: renumbered(claim.reasoning),
    evidence: claim.evidence.map((citation) => ({ ...citation, id: ids.get(citation.id) ?? '' })),
  }))
  const steps = opinion.steps.map((step) => ({ ...step, observation: renumbered(step.observation) }))
  return { opinion: { ...opinion, claims, steps }, evidence }
}

type Failure = Pick<Cause, 'family' | 'type' | 'reason'>

/** The Failure Diagnoser's family, in the rules' words where they have the same. Without one, what the signs show. */
function failureOf(family: Claim['family'], signs: Evidence[], { candidates }: CaseFile, ruled?: Cause): Failure {
  const found = candidates.flatMap(({ failures = [] }) => failures)
  const shown = signs.flatMap((sign): Failure[] => [
    ...found.filter(({ evidence }) => evidence.includes(sign.id)),
    plainRuleFor(sign.role, sign.direction),
  ])
  const known = [...(ruled ? [ruled] : []), ...shown].filter((one) => one.family !== 'unknown')
  const named = family === 'unknown' ? undefined : family
  const failure = known.find((one) => one.family === (named ?? one.family))
  if (failure) return { family: failure.family, type: failure.type, ...(failure.reason && { reason: failure.reason }) }
  return named ? { family: named, type: `${named} fault` } : { family: 'unknown', type: 'unusual behaviour' }
}

/** One for each entity that the Root Detective or the Failure Diagnoser names. The Anomaly Sentinel only dates them. */
function hypothesesOf(verdict: Verdict, caseFile: CaseFile, opinion: Opinion): Hypothesis[] {
  const [first] = verdict.causes
  const rules = { cause: first ? blamed(first) : '', sure: verdict.status === 'diagnosed' }
  const claims = (['detective', 'diagnoser', 'onset'] as const)
    .flatMap((expert) => opinion.claims.filter((claim) => claim.expert === expert))
    .map((claim) => ({ ...claim, signs: signsOf(claim, verdict) }))
    .flatMap((claim) => (claim.signs[0] ? { ...claim, holder: claim.signs[0] } : []))
  const authors = claims.filter(
    (claim) =>
      claim.expert !== 'onset' && claim === claims.find(({ holder }) => blamed(holder) === blamed(claim.holder)),
  )
  return authors.map(({ expert, holder, reasoning }, place) => {
    const alike = claims.filter((claim) => blamed(claim.holder) === blamed(holder))
    const signs = unique(alike.flatMap((claim) => claim.signs))
    const ruled = verdict.causes.find((cause) => blamed(cause) === blamed(holder))
    const failure = failureOf(alike.find(({ family }) => family)?.family, signs, caseFile, ruled)
    const dated = signs.find(({ since }) => alike.some(({ startedAt }) => startedAt === clockOf(since)))
    const agrees = ruled?.family === failure.family && (ruled === first || ruled.confidence >= SURE)
    // The Failure Diagnoser's choice of entity leads only if no model plays the Root Detective.
    const isChief = place === 0 && (expert === 'detective' || !opinion.models?.detective)
    const leads = isChief && signs.some(hasMoved) && (!rules.sure || opinion.trust !== undefined)
    const { component, service, namespace } = ruled ?? holder
    return {
      ...{ component, ...(service && { service }), ...(namespace && { namespace }), ...failure },
      evidence: idsOf(signs),
      standing: agrees ? 'agrees' : leads ? 'leads' : 'differs',
      model: opinion.models?.[expert] ?? opinion.usage.model,
      explanation: reasoning,
      startedAt: (dated ?? best(signs, ({ since }) => -Date.parse(since)) ?? holder).since,
      asOf: opinion.asOf,
      rules,
    }
  })
}

function ledBy(hypothesis: Hypothesis, verdict: Verdict, caseFile: CaseFile, trust?: string): Verdict {
  const { standing: _, model, explanation: __, startedAt, asOf: ___, rules, ...named } = hypothesis
  const name = blamed(named)
  const confidence = trust === undefined ? UNTRIED_CONFIDENCE : TRUSTED_CONFIDENCE
  const cause = { ...named, confidence }
  const others = verdict.causes
    .filter((other) => blamed(other) !== name)
    .map((other) => ({ ...other, confidence: Math.min(other.confidence, Math.round(100 * (1 - confidence)) / 100) }))
  const [first] = verdict.causes
  const guess = first ? `${blamed(first)} (${first.type})` : 'no cause'
  const said = `The model's hypothesis is ${name} (${cause.type}): ${cited(verdict, cause.evidence)[0]?.text}.`
  const against = rules.sure
    ? `The rules blame ${guess}; the model leads because ${trust}.`
    : `The rules ${first ? 'could only guess at' : 'found'} ${guess}.`
  return {
    ...verdict,
    ...{ status: confidence >= SURE ? 'diagnosed' : 'inconclusive', startedAt, summary: `${said} ${against}` },
    reasoner: model,
    causes: [cause, ...others].slice(0, MAX_CAUSES),
    chain: causalChain(cause, { ...caseFile, evidence: verdict.evidence }),
    ruledOut: verdict.ruledOut.filter(({ component }) => component !== name),
  }
}

function shortfalls({ troubles, rejected, claims }: Opinion): string[] {
  const reasons = unique(troubles).join('; ')
  if (claims.length > 0) return reasons ? [`Not every expert's model could be used: ${reasons}`] : []
  if (reasons) return [`The rule-based diagnosis stands, because the model was of no use: ${reasons}`]
  if (rejected.length === 0) return []
  return ["The rule-based diagnosis stands, because the evidence bears out none of the model's claims"]
}

/** The rules' verdict with the model's hypotheses. One leads if the rules are not sure, or the model is trusted. */
export function withOpinion(
  byRule: Verdict,
  caseFile: CaseFile,
  given: Opinion,
  dismissed: readonly string[],
): Verdict {
  const { opinion, evidence } = adopt(given, byRule.evidence)
  const isAllowed = (claim: Claim): boolean =>
    !signsOf(claim, { evidence }).some((sign) => dismissed.includes(blamed(sign)))
  const hypotheses = hypothesesOf({ ...byRule, evidence }, caseFile, {
    ...opinion,
    claims: opinion.claims.filter(isAllowed),
  })
  const when = Date.parse(opinion.asOf) === caseFile.scope.toMs ? '' : `, as of ${clockOf(opinion.asOf)} UTC`
  const [chief] = hypotheses
  const verdict = {
    ...byRule,
    ...(chief && { hypotheses }),
    ...(chief?.standing === 'agrees' && { reasoner: chief.model }),
    evidence,
    degraded: [...byRule.degraded, ...(opinion.degraded ?? []), ...shortfalls(opinion)],
    steps: [...byRule.steps, ...opinion.steps.map((step) => ({ ...step, action: step.action + when }))],
  }
  return chief?.standing === 'leads' ? ledBy(chief, verdict, caseFile, opinion.trust) : verdict
}
