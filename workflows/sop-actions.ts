import { Family, type Mistake } from '../schemas/diagnosis.js'
import type { Action, Flow, FlowTool, Work } from '../schemas/sop-flow.js'

/** The states of an SOP in which each tool can take it further. */
const TAKES: Partial<Record<FlowTool, Work['status'][]>> = {
  generate_sop_code: ['failed', 'matched'],
  run_sop: ['compiled'],
  match_observation: ['run'],
}
/** If a model's choice has made the rule's own action impossible, the flow goes on with the first of these. */
const RECOVERY: FlowTool[] = ['run_sop', 'match_observation', 'generate_sop_code', 'match_sop']

const workOf = (flow: Flow, suspect: string): Work[] => flow.work.filter((work) => work.suspect === suspect)

export const describeAction = ({ tool, subject, suspect }: Action): string =>
  tool === 'speak' ? tool : `${tool} ${subject} for ${suspect}`

/** Two actions are the same unless something that they read has changed between them. */
export function keyOf(flow: Flow, action: Action): string {
  const work = workOf(flow, action.suspect)
  const progress =
    action.tool === 'match_sop'
      ? work.filter(({ status }) => status === 'run' || status === 'observed').length
      : (work.find(({ sop }) => sop.name === action.subject)?.failures ?? 0)
  return `${describeAction(action)} ${progress}`
}

const isRepeat = (flow: Flow, action: Action): boolean => flow.taken.includes(keyOf(flow, action))

/** Something to add to a step's observation. */
export interface Note {
  text: string
  mistake?: Mistake
}

/** Why an action may not be taken now, if it may not. */
function refusalOf(flow: Flow, action: Action): string | undefined {
  const { tool, suspect, subject } = action
  if (tool === 'speak') return flow.after === 'cause-found' ? undefined : 'the Judge has not found the cause'
  if (!flow.suspects.some(({ name }) => name === suspect)) return 'it names no suspect'
  if (isRepeat(flow, action)) return 'it repeats an earlier action'
  const states = TAKES[tool]
  if (!states) return Family.safeParse(subject).success ? undefined : 'it names no failure family'
  const work = workOf(flow, suspect).find(({ sop }) => sop.name === subject)
  return work && states.includes(work.status) ? undefined : 'no such SOP is ready for it'
}

function actionWith(flow: Flow, tool: FlowTool, suspect: string, reason: string): Action {
  const ready = TAKES[tool]?.flatMap((state) => workOf(flow, suspect).filter(({ status }) => status === state))
  const subject = ready ? ready[0]?.sop.name : flow.suspects.find(({ name }) => name === suspect)?.likely
  return { tool, suspect, subject: subject ?? '', reason }
}

/** What the rule set suggests now. */
export function ruledAction(flow: Flow): Action {
  const { suggest, why } = flow.rules[flow.after]
  const open = flow.suspects.filter(({ pursued, settled }) => pursued && !settled).map(({ name }) => name)
  const actions = [
    actionWith(flow, suggest, flow.focus, why),
    ...open.flatMap((suspect) => RECOVERY.map((tool) => actionWith(flow, tool, suspect, 'it is still to be done'))),
  ]
  return actions.find((action) => !refusalOf(flow, action)) ?? actionWith(flow, 'speak', flow.focus, 'nothing is left')
}

/** The rule's action comes first and is always in the set. */
export function actionSet(flow: Flow, proposed: Action[]): { actions: Action[]; refusals: Note[] } {
  const actions = [ruledAction(flow)]
  const refusals = new Map<string, Note>()
  for (const action of proposed) {
    const reason = refusalOf(flow, action)
    const text = `Refused ${describeAction(action)}: ${reason}.`
    if (reason) refusals.set(text, { text, ...(isRepeat(flow, action) && { mistake: 'repetition' }) })
    else if (!actions.some((other) => describeAction(other) === describeAction(action))) actions.push(action)
  }
  return { actions, refusals: [...refusals.values()] }
}
