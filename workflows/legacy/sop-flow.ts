// Which activities release 0e13abe ran for its SOP flow with a model. See replay.ts.
import { tokensOf, type Usage } from '../../schemas/model.js'

export interface Engine {
  call<Result>(activity: string): Promise<Result>
  /** Throws the error again, unless it is the failure of an activity. */
  tolerate(error: unknown): void
}

interface Action {
  tool: string
  suspect: string
  subject: string
}

interface Flow {
  rules: Record<string, { suggest: string }>
  suspects: { name: string; likely: string; pursued: boolean; settled: boolean }[]
  focus: string
  after: string
  work: { suspect: string; sop: { name: string }; status: string; failures: number }[]
  taken: string[]
  tokenBudget: number
  usage: Usage
  modelGivenUp?: string
}

const MAX_STEPS = 19
const FAMILIES = ['unknown', 'cpu', 'memory', 'disk', 'network', 'availability', 'code', 'traffic', 'configuration']
const RECOVERY = ['run_sop', 'match_observation', 'generate_sop_code', 'match_sop']
const TAKES: Record<string, string[]> = {
  generate_sop_code: ['failed', 'matched'],
  run_sop: ['compiled'],
  match_observation: ['run'],
}

const usesModel = (flow: Flow): boolean => !flow.modelGivenUp && tokensOf(flow.usage) < flow.tokenBudget
const nameOf = ({ tool, subject, suspect }: Action): string =>
  tool === 'speak' ? tool : `${tool} ${subject} for ${suspect}`
const workOn = (flow: Flow, { suspect, subject }: Action): Flow['work'][number] | undefined =>
  flow.work.find((work) => work.suspect === suspect && work.sop.name === subject)

function keyOf(flow: Flow, action: Action): string {
  const run = flow.work.filter(({ suspect, status }) => suspect === action.suspect && /^(run|observed)$/.test(status))
  return `${nameOf(action)} ${action.tool === 'match_sop' ? run.length : (workOn(flow, action)?.failures ?? 0)}`
}

function isAllowed(flow: Flow, action: Action): boolean {
  if (action.tool === 'speak') return flow.after === 'cause-found'
  if (!flow.suspects.some(({ name }) => name === action.suspect) || flow.taken.includes(keyOf(flow, action)))
    return false
  return TAKES[action.tool]?.includes(workOn(flow, action)?.status ?? '') ?? FAMILIES.includes(action.subject)
}

function ruledAction(flow: Flow): Action {
  const act = (tool: string, suspect: string): Action => {
    const ready = TAKES[tool]?.flatMap((state) => flow.work.filter((w) => w.suspect === suspect && w.status === state))
    const subject = ready ? ready[0]?.sop.name : flow.suspects.find(({ name }) => name === suspect)?.likely
    return { tool, suspect, subject: subject ?? '' }
  }
  const open = flow.suspects.filter(({ pursued, settled }) => pursued && !settled)
  const recovery = open.flatMap(({ name }) => RECOVERY.map((tool) => act(tool, name)))
  const actions = [act(flow.rules[flow.after]?.suggest ?? '', flow.focus), ...recovery]
  return actions.find((action) => isAllowed(flow, action)) ?? act('speak', '')
}

async function turn<Result>(
  { call, tolerate }: Engine,
  flow: Flow,
  activity: string,
): Promise<Result & { flow: Flow }> {
  try {
    return await call(activity)
  } catch (error) {
    if (!usesModel(flow)) throw error
    tolerate(error)
    return call(activity)
  }
}

async function decide(engine: Engine, start: Flow): Promise<[Flow, Action]> {
  const ruled = ruledAction(start)
  const { flow, actions } = await turn<{ actions: Action[] }>(engine, start, 'proposeSopActions')
  const allowed = [ruled, ...actions.filter((action) => isAllowed(start, action))]
  const set = allowed.filter((one, place) => allowed.findIndex((other) => nameOf(other) === nameOf(one)) === place)
  if (set.length === 1 || !usesModel(flow)) return [flow, ruled]
  const choice = await turn<{ chosen: number }>(engine, flow, 'chooseSopAction')
  return [choice.flow, set[choice.chosen] ?? ruled]
}

async function takeStep(engine: Engine, start: Flow): Promise<Flow> {
  if (start.taken.length >= MAX_STEPS) return { ...start, suspects: [] }
  const [before, action] = await decide(engine, start)
  if (action.tool === 'speak') return { ...before, suspects: [] }
  let { flow } = await turn(engine, before, 'takeSopAction')
  if (action.tool === 'match_observation')
    for (const role of ['nameFailureType', 'judgeSopFlow']) flow = (await turn(engine, flow, role)).flow
  return { ...flow, taken: [...before.taken, keyOf(before, action)] }
}

async function runWithModel(engine: Engine): Promise<Flow> {
  let flow = await engine.call<Flow>('openSopFlow')
  while (flow.suspects.length > 0 && usesModel(flow)) flow = await takeStep(engine, flow)
  return flow.suspects.length === 0 ? flow : engine.call('runSopsByRule')
}

/** Gives the tokens that it spent. */
export async function runSopFlow(engine: Engine, withModel = false): Promise<number> {
  return tokensOf((await (withModel ? runWithModel(engine) : engine.call<Flow>('runSopsByRule'))).usage)
}
