// What one turn adds to a case: the results of its tools, its remarks, or its claim once the Reviewer has checked it.
import type { Mistake, Step } from '../../schemas/diagnosis.js'
import { addUsage } from '../../schemas/model.js'
import type { Case, Expert, ToolCall, TurnResult } from '../../schemas/team.js'
import type { Toolbox } from '../tools/toolbox.js'
import { describeCall, lookUp, summaryOf } from './lookups.js'
import { gistOf } from './prompts.js'
import { verify } from './verify.js'

/** How many refused answers in a row end an expert's work. */
const MAX_REFUSALS = 2
export const UNREADABLE = 'its reply'

const caught = (mistake?: Mistake): Pick<Step, 'caught'> => (mistake ? { caught: [mistake] } : {})

/** Gives whether the expert may try again. */
function refuse(stored: Case, expert: Expert, claim: string, reason: string): boolean {
  stored.refusals.push({ agent: expert, claim, reason })
  return stored.refusals.filter(({ agent }) => agent === expert).length < MAX_REFUSALS
}

/** Changes the case. Gives whether the expert has more to do. */
export async function recordTurn(stored: Case, result: TurnResult, toolbox: Toolbox): Promise<boolean> {
  const { expert, task, usage, calls, claim, remarks = [], problem, failure } = result
  const { opinion, brief } = stored
  const inItsWords = { modelAsOf: opinion.asOf }
  const addStep = (action: string, step: Omit<Step, 'agent' | 'action'>): void =>
    void opinion.steps.push({ agent: expert, action: `${action}, with ${usage.model}`, ...step })
  opinion.usage = addUsage(opinion.usage, usage)
  stored.longestOutput = Math.max(stored.longestOutput, usage.outputTokens)
  if (usage.model) opinion.unanswered = false
  if (failure !== undefined) {
    opinion.troubles.push(failure)
    return false
  }
  if (task === 'review') {
    stored.remarks.push(...remarks)
    for (const { to, agrees, comment } of remarks)
      addStep(`review the ${to} expert`, {
        observation: `${agrees ? 'Agrees' : 'Disagrees'}: ${comment}`,
        ...inItsWords,
      })
    if (problem) addStep('review the others', { observation: `No review: ${problem}.` })
    return false
  }
  if (calls) {
    for (const call of calls) {
      const lookup = await lookUp(toolbox, stored.scope, brief, call)
      addStep(describeCall(call), { observation: summaryOf(lookup), ...caught(lookup.mistake) })
    }
    return true
  }
  if (problem) {
    addStep('answer', { observation: `No claim: ${problem}.` })
    if (refuse(stored, expert, UNREADABLE, problem)) return true
    opinion.troubles.push(problem)
    return false
  }
  if (!claim) {
    if (!opinion.claims.some((made) => made.expert === expert))
      opinion.troubles.push('too few of model.tokensPerIncident were left for a prompt')
    return false
  }
  const refusal = claim.component === '' ? undefined : verify(claim, brief)
  if (refusal) {
    // The words of a refused claim are never shown.
    addStep('answer', { observation: `Refused by the Reviewer: ${refusal.error}.`, ...caught(refusal.mistake) })
    return refuse(stored, expert, gistOf(claim), refusal.error)
  }
  addStep('answer', { observation: `${gistOf(claim)}: ${claim.reasoning}`, ...inItsWords })
  stored.refusals = stored.refusals.filter(({ agent }) => agent !== expert)
  opinion.claims = [...opinion.claims.filter((made) => made.expert !== expert), ...(claim.component ? [claim] : [])]
  return false
}

/** Two experts that make the same call in one round repeat nothing, so it is run once and neither is refused. */
export function withoutSharedCalls(results: readonly TurnResult[]): TurnResult[] {
  const made = new Set<string>()
  const isNew = (call: ToolCall): boolean => !made.has(describeCall(call)) && !!made.add(describeCall(call))
  return results.map((result) => ({ ...result, calls: result.calls?.filter(isNew) }))
}
