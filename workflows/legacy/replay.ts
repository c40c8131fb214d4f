// Replays the histories that release 0e13abe began. Temporal compares only the names and the order of activities, so this
// folder keeps that release's decisions and none of its work. It can all go once no such run is left open.
// Do not add or remove an `await` or a `then`: their number decides the order when a revision and a model pass overlap.
import type { Progress } from '../../schemas/activities.js'
import { blamed, type Cause, type Diagnosis } from '../../schemas/diagnosis.js'
import type { Incident } from '../../schemas/incident.js'
import { NO_USAGE, tokensOf } from '../../schemas/model.js'
import type { Opinion } from '../../schemas/team.js'
import { type Engine, runSopFlow } from './sop-flow.js'

interface Team {
  experts: string[]
  sopRoles: boolean
  crossReview: boolean
  tokensPerIncident: number
}
interface State {
  incident: Incident | null
  latest: Diagnosis | null
  unpublished: number[]
  dismissed: string[]
  opinion: Opinion | null
  team: Team | null
}
type Said = { claim?: object; error?: string }
type Findings = [unknown, { types: Cause[] }, { roots: Cause[] }]

const same = (a: string[], b: string[] = []): boolean => a.join('\n') === b.join('\n')
const firstOf = ([first]: Cause[]): string => (first ? blamed(first) : '')

function isModelDue({ team, latest, opinion }: State): boolean {
  if (!team || !latest?.causes.length) return false
  if (!opinion || !same(opinion.dismissed, latest.dismissed)) return true
  if (opinion.passes >= 3 + opinion.dismissed.length) return false
  if (opinion.unanswered && latest.asOf > opinion.asOf) return true
  return latest.reasoner === 'rules' && firstOf(latest.causes) !== opinion.ruleCause
}

async function findByRule({ call }: Engine): Promise<Findings> {
  return (await Promise.all(['findOnset', 'findTypes', 'findRoots'].map((activity) => call(activity)))) as Findings
}

async function adviseAgain(engine: Engine): Promise<void> {
  await runSopFlow(engine)
}

async function deliberate(engine: Engine, { opinion, dismissed }: State): Promise<void> {
  await runSopFlow(engine)
  const [, { types }, { roots }] = await findByRule(engine)
  const applies = opinion?.ruleCause === firstOf(roots) && same(dismissed, opinion.dismissed)
  const { causes } = await engine.call<Diagnosis>(applies ? 'weighOpinion' : 'review')
  const family = types.find(({ component }) => component === causes[0]?.component)?.family
  if (applies && (firstOf(causes) !== opinion.ruleCause || causes[0]?.family !== family)) await adviseAgain(engine)
}

async function revise(engine: Engine, state: State): Promise<boolean> {
  try {
    await engine.call('gatherEvidence')
    await deliberate(engine, state)
    await engine.call('recallPrecedents')
  } catch (error) {
    engine.tolerate(error)
  }
  return true
}

async function hasNews(engine: Engine, state: State, { checkpointsMs, resolvedAtMs }: Incident): Promise<boolean> {
  const { latest, dismissed, opinion } = state
  if (checkpointsMs.some((atMs) => !latest || atMs > Date.parse(latest.asOf))) return revise(engine, state)
  if (!latest) return false
  if (!same(dismissed, latest.dismissed) || (opinion?.passes ?? 0) > (latest.modelPasses ?? 0))
    return await revise(engine, state)
  return latest.resolvedAt !== (resolvedAtMs === null ? undefined : new Date(resolvedAtMs).toISOString())
}

export async function advance(engine: Engine): Promise<Progress> {
  const state = await engine.call<State>('loadInvestigation')
  if (!state.incident) return 'over'
  for (const _ of state.unpublished) await engine.call('publishDiagnosis')
  if (!(await hasNews(engine, state, state.incident)))
    return isModelDue(state) ? 'model-due' : state.incident.resolvedAtMs === null ? 'open' : 'over'
  await engine.call('saveDiagnosis')
  await engine.call('publishDiagnosis')
  return 'advanced'
}

async function debate({ call, tolerate }: Engine, { experts, crossReview }: Team, tokens: number): Promise<void> {
  const standing = new Map<string, Said>()
  const unreachable = new Set<string>()
  async function stage(takesPart: (expert: string) => unknown, isReview = false): Promise<void> {
    const asked = experts.filter((expert) => !unreachable.has(expert) && takesPart(expert))
    const outcomes = await Promise.allSettled(asked.map(() => call<Said>('takeTurn')))
    for (const [index, outcome] of outcomes.entries()) {
      const expert = asked[index] ?? ''
      if (outcome.status === 'rejected') {
        tolerate(outcome.reason)
        unreachable.add(expert)
      } else if (!isReview && (outcome.value.claim || (!standing.get(expert)?.claim && outcome.value.error)))
        standing.set(expert, outcome.value)
    }
  }
  const claimants = (): string[] => experts.filter((expert) => standing.get(expert)?.claim)
  await stage(() => true)
  if (crossReview && experts.length > 1 && tokens >= 12_000 && claimants().length > 0) {
    await stage((expert) => claimants().some((other) => other !== expert), true)
    await stage(() => true)
  }
  await stage((expert) => standing.get(expert)?.error)
}

async function formOpinion(engine: Engine, team: Team, tokens: number): Promise<void> {
  const spent = await runSopFlow(engine, team.sopRoles && tokens > (team.experts.length > 0 ? 7000 : 0))
  await findByRule(engine)
  await debate(engine, team, tokens - spent)
}

export async function consult(engine: Engine): Promise<void> {
  const state = await engine.call<State>('loadInvestigation')
  const { incident, team, opinion } = state
  if (!incident || !team || !isModelDue(state)) return
  const left = team.tokensPerIncident - tokensOf(opinion?.usage ?? NO_USAGE)
  await engine
    .call('gatherEvidence')
    .then(() => formOpinion(engine, team, Math.max(left / 2, Math.min(left, 7000))))
    .catch(engine.tolerate)
  await engine.call('saveOpinion')
}
