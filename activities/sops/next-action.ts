import type { Action, Flow, FlowTool, Work } from '../../schemas/sop-flow.js'

/** The state of an SOP in which each tool can take it further. */
const TAKES: Partial<Record<FlowTool, Work['status']>> = {
  generate_sop_code: 'matched',
  run_sop: 'compiled',
  match_observation: 'run',
}
/** If the rule's own action is impossible, the flow goes on with the first of these that is not. */
const RECOVERY: FlowTool[] = ['run_sop', 'match_observation', 'generate_sop_code', 'match_sop']

const workOf = (flow: Flow, suspect: string): Work[] => flow.work.filter((work) => work.suspect === suspect)

export const describeAction = ({ tool, subject, suspect }: Action): string =>
  tool === 'speak' ? tool : `${tool} ${subject} for ${suspect}`

/** Two actions are the same unless an SOP has run between them, after which others may match. */
export function keyOf(flow: Flow, action: Action): string {
  const run = workOf(flow, action.suspect).filter(({ status }) => status === 'run' || status === 'observed')
  return `${describeAction(action)} ${action.tool === 'match_sop' ? run.length : 0}`
}

function isPossible(flow: Flow, action: Action): boolean {
  if (action.tool === 'speak') return flow.after === 'cause-found'
  return action.subject !== '' && !flow.taken.includes(keyOf(flow, action))
}

function actionWith(flow: Flow, tool: FlowTool, suspect: string): Action {
  const subject = TAKES[tool]
    ? workOf(flow, suspect).find(({ status }) => status === TAKES[tool])?.sop.name
    : flow.suspects.find(({ name }) => name === suspect)?.likely
  return { tool, suspect, subject: subject ?? '' }
}

/** What the rule set suggests now. */
export function nextAction(flow: Flow): Action {
  const open = flow.suspects.filter(({ pursued, settled }) => pursued && !settled).map(({ name }) => name)
  const actions = [
    actionWith(flow, flow.rules[flow.after].suggest, flow.focus),
    ...open.flatMap((suspect) => RECOVERY.map((tool) => actionWith(flow, tool, suspect))),
  ]
  return actions.find((action) => isPossible(flow, action)) ?? actionWith(flow, 'speak', flow.focus)
}
