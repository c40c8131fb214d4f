import type { CaseFile } from '../schemas/case-file.js'
import type { Step } from '../schemas/diagnosis.js'
import type { Usage } from '../schemas/model.js'
import { type Action, type Flow, type Lead, type SopActivities, type SopCase, usesModel } from '../schemas/sop-flow.js'
import { type ExplainFailure, whyModelFailed } from './failures.js'
import { actionSet, describeAction, keyOf, type Note, ruledAction } from './sop-actions.js'
import { nextStepsOf } from './sop-advice.js'

const MAX_FLOW_STEPS = 20
const OUT_OF_STEPS: Note = { text: `All ${MAX_FLOW_STEPS} steps are used.`, mistake: 'stepLimit' }

type Turns = Omit<SopActivities, 'runSopsByRule' | 'openSopFlow'>

export const hasEnded = ({ suspects, steps }: Flow): boolean =>
  suspects.length === 0 || steps.at(-1)?.flow?.tool === 'speak'

function record(before: Flow, after: Flow, action: Action, observations: string[], notes: Note[]): Flow {
  const caught = notes.flatMap(({ mistake }) => mistake ?? [])
  const { tool, suspect, subject } = action
  const step: Step = {
    agent: 'sop',
    action: describeAction(action),
    observation: [...observations, ...notes.map(({ text }) => text)].join(' '),
    flow: { after: before.after, tool, suspect, subject },
    ...(caught.length > 0 && { caught }),
  }
  return { ...after, taken: [...after.taken, keyOf(before, action)], steps: [...after.steps, step] }
}

function speak(flow: Flow, notes: Note[]): Flow {
  const causes = flow.suspects.filter(({ pursued }) => pursued).map(({ name, likely }) => `${name} (${likely})`)
  const answer = `${flow.after === 'cause-found' ? 'The answer is' : 'The best answer so far is'} ${causes.join(', ')}.`
  const fallback = flow.modelGivenUp ? [{ text: `The roles went on by rule: ${flow.modelGivenUp}` }] : []
  const action: Action = { tool: 'speak', suspect: flow.focus, subject: '', reason: '' }
  return record(flow, flow, action, [answer], [...notes, ...fallback])
}

async function decide(turns: Turns, sopCase: SopCase, flow: Flow): Promise<[Flow, Action, Note[]]> {
  const ruled = ruledAction(flow)
  if (!usesModel(flow)) return [flow, ruled, []]
  const proposal = await turns.proposeSopActions(sopCase, flow)
  const { actions, refusals } = actionSet(flow, proposal.actions)
  if (actions.length === 1 || !usesModel(proposal.flow)) return [proposal.flow, ruled, refusals]
  const choice = await turns.chooseSopAction(sopCase, proposal.flow, actions)
  const action = actions[choice.chosen] ?? ruled
  const overruled = choice.chosen > 0 ? [{ text: `Main chose this over ${describeAction(ruled)}.` }] : []
  return [choice.flow, action, [...overruled, ...refusals]]
}

/** One action, with the turns of the roles that choose it and that read its result. */
export async function takeStep(turns: Turns, sopCase: SopCase, start: Flow): Promise<Flow> {
  const isLast = start.steps.length >= MAX_FLOW_STEPS - 1
  if (isLast) return speak(start, start.after === 'cause-found' ? [] : [OUT_OF_STEPS])
  const [before, action, notes] = await decide(turns, sopCase, start)
  if (action.tool === 'speak') return speak(before, notes)
  const taken = await turns.takeSopAction(sopCase, { ...before, focus: action.suspect }, action)
  if (action.tool !== 'match_observation') return record(before, taken.flow, action, [taken.observation], notes)
  const named = await turns.nameFailureType(sopCase, taken.flow)
  const judged = await turns.judgeSopFlow(sopCase, named.flow)
  return record(before, judged.flow, action, [taken.observation, named.observation, judged.observation], notes)
}

export interface SopFlowOptions {
  useModel: boolean
  tokenBudget: number
  /** The causes to follow up, best first. Unset: those that the rules would name. */
  leads?: Lead[]
  /** Says why an activity was given up on, and the flow goes on by rule; or nothing, and the error ends it. */
  explainFailure?: ExplainFailure
}

export interface SopFlowResult {
  /** With what the checks found added to its evidence. */
  caseFile: CaseFile
  steps: Step[]
  nextSteps: string[]
  usage: Usage
}

/** A turn whose model failed is taken again by rule, and so are all after it. */
function withFallback(turns: Turns, { explainFailure }: SopFlowOptions): Turns {
  async function attempt<Result>(flow: Flow, turn: (flow: Flow) => Promise<Result>): Promise<Result> {
    try {
      return await turn(flow)
    } catch (error) {
      if (!usesModel(flow)) throw error
      return turn({ ...flow, modelGivenUp: whyModelFailed(error, explainFailure) })
    }
  }
  return {
    proposeSopActions: (sopCase, flow) => attempt(flow, (now) => turns.proposeSopActions(sopCase, now)),
    chooseSopAction: (sopCase, flow, actions) => attempt(flow, (now) => turns.chooseSopAction(sopCase, now, actions)),
    takeSopAction: (sopCase, flow, action) => attempt(flow, (now) => turns.takeSopAction(sopCase, now, action)),
    nameFailureType: (sopCase, flow) => attempt(flow, (now) => turns.nameFailureType(sopCase, now)),
    judgeSopFlow: (sopCase, flow) => attempt(flow, (now) => turns.judgeSopFlow(sopCase, now)),
  }
}

async function runWithModel(activities: SopActivities, sopCase: SopCase, options: SopFlowOptions): Promise<Flow> {
  const turns = withFallback(activities, options)
  let flow = await activities.openSopFlow(sopCase, { tokenBudget: options.tokenBudget, leads: options.leads })
  while (!hasEnded(flow) && usesModel(flow)) flow = await takeStep(turns, sopCase, flow)
  return hasEnded(flow) ? flow : activities.runSopsByRule(sopCase, flow)
}

/** Flow-of-Action. With a model, each role's turn is an activity; with none, one activity takes all the steps. */
export async function runSopFlow(
  activities: SopActivities,
  caseFile: CaseFile,
  options: SopFlowOptions,
): Promise<SopFlowResult> {
  const { scope, candidates, calls } = caseFile
  // Chart points are dropped, since the case enters the workflow's history with every turn.
  const sopCase = { scope, candidates, calls, evidence: caseFile.evidence.map((item) => ({ ...item, points: [] })) }
  const flow = options.useModel
    ? await runWithModel(activities, sopCase, options)
    : await activities.runSopsByRule(sopCase, { tokenBudget: 0, leads: options.leads })
  return {
    caseFile: { ...caseFile, evidence: [...caseFile.evidence, ...flow.evidence] },
    steps: flow.steps,
    nextSteps: nextStepsOf(flow),
    usage: flow.usage,
  }
}
