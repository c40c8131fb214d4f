import type { Config } from '../../schemas/config/config.js'
import type { Step } from '../../schemas/diagnosis.js'
import { NO_USAGE } from '../../schemas/model.js'
import type { Brief, Claim, Contribution, Turn } from '../../schemas/team.js'
import type { Ask } from '../model/ask.js'
import { cited } from './citations.js'
import { claimRequest, gistOf, reviewRequest } from './prompts.js'
import { factsOfNamed, misquotation, type Refusal } from './quotations.js'
import { verify } from './verify.js'

// A server need not hold a reply to its schema's limits, and a reply goes into the history and the diagnosis.
const MAX_PROSE_CHARACTERS = 1000
const MAX_NAME_CHARACTERS = 500
const MAX_ID_CHARACTERS = 30
const MAX_CITATIONS = 8

const ACTIONS = { answer: 'answer', refine: 'refine the answer', correct: 'correct the answer' }
const NO_CONTRIBUTION: Contribution = { remarks: [], rejected: [], steps: [], usage: NO_USAGE }

function bounded(expert: Claim['expert'], said: Omit<Claim, 'expert'>): Claim {
  return {
    expert,
    reasoning: said.reasoning.slice(0, MAX_PROSE_CHARACTERS),
    component: said.component.slice(0, MAX_NAME_CHARACTERS),
    evidence: said.evidence.slice(0, MAX_CITATIONS).map((one) => ({ ...one, id: one.id.slice(0, MAX_ID_CHARACTERS) })),
    family: said.family,
    startedAt: said.startedAt?.slice(0, MAX_ID_CHARACTERS),
  }
}

/** What a step says of the model's words, or of their refusal, which never shows them. */
function outcomeOf(words: string, { caseFile }: Brief, refusal?: Partial<Refusal>): Omit<Step, 'agent' | 'action'> {
  const { error, mistake } = refusal ?? {}
  if (!error) return { observation: words, modelAsOf: new Date(caseFile.scope.toMs).toISOString() }
  return { observation: `Refused by the Reviewer: ${error}.`, ...(mistake && { caught: [mistake] }) }
}

async function makeClaim(ask: Ask, config: Config, brief: Brief, turn: Turn, action: string): Promise<Contribution> {
  const request = claimRequest(brief, turn, config.model)
  if (!request) return NO_CONTRIBUTION
  const { reply, problem, usage } = await ask(request)
  const step = { agent: turn.expert, action: `${action}, with ${usage.model}` }
  if (!reply)
    return { ...NO_CONTRIBUTION, usage, error: problem, steps: [{ ...step, observation: `No claim: ${problem}.` }] }
  const claim = bounded(turn.expert, reply)
  const { error, mistake } = verify(claim, brief)
  const outcome = outcomeOf(`${gistOf(claim)}: ${claim.reasoning}`, brief, { error, mistake })
  const rejected = error ? [{ agent: turn.expert, claim: gistOf(claim), reason: error }] : []
  return { ...NO_CONTRIBUTION, usage, claim, error, rejected, steps: [{ ...step, ...outcome }] }
}

async function reviewClaims(
  ask: Ask,
  config: Config,
  brief: Brief,
  turn: Turn,
  claims: Claim[],
): Promise<Contribution> {
  const request = reviewRequest(brief, turn, claims, config.model)
  if (!request) return NO_CONTRIBUTION
  const { reply, problem, usage } = await ask(request)
  const { caseFile } = brief
  const from = turn.expert
  const result: Contribution = { remarks: [], rejected: [], steps: [], usage }
  for (const { expert: to, evidence } of claims) {
    const review = reply?.[to]
    const comment = review?.comment.slice(0, MAX_PROSE_CHARACTERS) ?? ''
    const facts = [
      ...cited(
        caseFile,
        evidence.map(({ id }) => id),
      ),
      ...factsOfNamed(comment, caseFile),
    ]
    const refusal = problem ? { error: problem } : misquotation(comment, facts, caseFile)
    const agrees = review?.agrees ?? false
    const outcome = outcomeOf(`${agrees ? 'Agrees' : 'Disagrees'}: ${comment}`, brief, refusal)
    result.steps.push({ agent: from, action: `review the ${to} expert, with ${usage.model}`, ...outcome })
    if (!refusal) result.remarks.push({ from, to, agrees, comment })
    else if (review) result.rejected.push({ agent: from, claim: `a remark on the ${to} expert`, reason: refusal.error })
  }
  return result
}

/** One expert's turn: at most one call to its model, and the Reviewer's check of what it says. */
export function takeTurn(ask: Ask, config: Config, brief: Brief, turn: Turn): Promise<Contribution> {
  const { task } = turn
  if (task.kind === 'review') return reviewClaims(ask, config, brief, turn, task.claims)
  return makeClaim(ask, config, brief, turn, ACTIONS[task.kind])
}
