// Flow-of-Action (arXiv 2502.08224) by rule. An expert with a model runs SOPs through its tools instead.
import type { CaseFile } from '../../schemas/case-file.js'
import type { Step } from '../../schemas/diagnosis.js'
import type { Action, Flow, Lead } from '../../schemas/sop-flow.js'
import { Context, type SopDependencies } from './context.js'
import { openFlow } from './flow-state.js'
import { takeAction } from './flow-tools.js'
import { describeAction, keyOf, nextAction } from './next-action.js'
import { nextStepsOf } from './next-steps.js'
import { judge, nameFailureType } from './reading-roles.js'

const MAX_FLOW_STEPS = 20

export interface SopFlowResult {
  /** With what the checks found added to its evidence. */
  caseFile: CaseFile
  steps: Step[]
  nextSteps: string[]
}

function stepOf({ after }: Flow, action: Action, observations: string[]): Step {
  return {
    agent: 'sop',
    action: describeAction(action),
    observation: observations.join(' '),
    flow: { after, ...action },
  }
}

function speak(flow: Flow): Step {
  const causes = flow.suspects.filter(({ pursued }) => pursued).map(({ name, likely }) => `${name} (${likely})`)
  const isFound = flow.after === 'cause-found'
  const answer = `${isFound ? 'The answer is' : 'The best answer so far is'} ${causes.join(', ')}.`
  const action: Action = { tool: 'speak', suspect: flow.focus, subject: '' }
  if (isFound || flow.steps.length < MAX_FLOW_STEPS - 1) return stepOf(flow, action, [answer])
  return { ...stepOf(flow, action, [answer, `All ${MAX_FLOW_STEPS} steps are used.`]), caught: ['stepLimit'] }
}

/** One action, and after match_observation the two roles that read its result. */
async function takeStep(context: Context, before: Flow, action: Action): Promise<Flow> {
  let { flow, observation, failedChecks } = await takeAction(context, { ...before, focus: action.suspect }, action)
  const observations = [observation]
  if (action.tool === 'match_observation') {
    const named = nameFailureType(flow)
    const judged = await judge(context, named.flow)
    observations.push(named.observation, judged.observation)
    flow = judged.flow
  }
  const step = stepOf(before, action, observations)
  const steps = [...flow.steps, failedChecks ? { ...step, failedChecks } : step]
  return { ...flow, taken: [...flow.taken, keyOf(before, action)], steps }
}

/** `leads` are the causes to follow up, best first. Unset: those that the rules would name. */
export async function runSopFlow(
  dependencies: SopDependencies,
  caseFile: CaseFile,
  leads?: Lead[],
): Promise<SopFlowResult> {
  const context = new Context(dependencies, caseFile)
  let flow = await openFlow(context, leads)
  while (flow.suspects.length > 0 && flow.steps.length < MAX_FLOW_STEPS - 1) {
    const action = nextAction(flow)
    if (action.tool === 'speak') break
    flow = await takeStep(context, flow, action)
  }
  return {
    caseFile: {
      ...caseFile,
      evidence: [...caseFile.evidence, ...flow.evidence],
      degraded: [...new Set([...caseFile.degraded, ...context.degraded])],
    },
    steps: flow.suspects.length > 0 ? [...flow.steps, speak(flow)] : [],
    nextSteps: nextStepsOf(flow),
  }
}
