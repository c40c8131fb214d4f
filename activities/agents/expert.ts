import type { Config } from '../../schemas/config/config.js'
import type { Case, Citation, Claim, Expert, Turn, TurnResult } from '../../schemas/team.js'
import type { Ask } from '../model/ask.js'
import { mayUseTools } from '../model/team.js'
import { actionSet } from './action-set.js'
import { claimPrompting, reviewPrompting } from './prompts.js'
import { takeTurn } from './turn.js'

// A server need not hold a reply to its schema's limits, and a reply goes into the history and the diagnosis.
const MAX_PROSE_CHARACTERS = 1000
const MAX_NAME_CHARACTERS = 300
const MAX_ID_CHARACTERS = 30
const MAX_CITATIONS = 8

export const boundedProse = (text: string): string => text.trim().slice(0, MAX_PROSE_CHARACTERS)

export const boundedCitations = (citations: Citation[]): Citation[] =>
  citations.slice(0, MAX_CITATIONS).map((one) => ({ ...one, id: one.id.slice(0, MAX_ID_CHARACTERS) }))

function bounded(expert: Expert, said: Omit<Claim, 'expert'>): Claim {
  return {
    expert,
    reasoning: boundedProse(said.reasoning),
    component: said.component.trim().slice(0, MAX_NAME_CHARACTERS),
    evidence: boundedCitations(said.evidence),
    family: said.family,
    startedAt: said.startedAt?.slice(0, MAX_ID_CHARACTERS),
  }
}

type Talk = Pick<Case, 'brief' | 'refusals' | 'remarks' | 'longestOutput'> & { opinion: { claims: Claim[] } }

/** One call to an expert's model. */
export async function takeExpertTurn(
  ask: Ask,
  config: Config,
  { brief, refusals, remarks, longestOutput, opinion: { claims } }: Talk,
  { expert, task, tokens }: Turn,
): Promise<TurnResult> {
  const limits = { tokens, longestOutput }
  if (task === 'review') {
    const { reply = {}, ...rest } = await takeTurn(ask, config, {
      ...reviewPrompting(expert, brief, config.model, claims),
      ...limits,
    })
    const made = claims.flatMap(({ expert: to }) => {
      const review = reply[to]
      return review ? { from: expert, to, agrees: review.agrees, comment: boundedProse(review.comment) } : []
    })
    return { expert, task, ...rest, remarks: made }
  }
  const prompting = { ...claimPrompting(expert, brief, config.model, { claims, remarks, refusals }), ...limits }
  const hasTools = task === 'answer' && mayUseTools(expert)
  const { reply, ...rest } = await takeTurn(
    ask,
    config,
    hasTools ? { ...prompting, actions: actionSet(brief) } : prompting,
  )
  return { expert, task, ...rest, ...(reply && { claim: bounded(expert, reply) }) }
}
