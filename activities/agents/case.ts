// A case is one pass of the experts over an incident. It lives in the store, and workflows pass only its id.
import { unique } from '../../analysis/collections.js'
import type { Activities } from '../../schemas/activities.js'
import type { Scope } from '../../schemas/case-file.js'
import { type Diagnosis, ruleCauseOf } from '../../schemas/diagnosis.js'
import { NO_USAGE } from '../../schemas/model.js'
import type { Case, OpenedCase, Opinion } from '../../schemas/team.js'
import type { Store } from '../../store/store.js'
import { trustIn } from '../feedback/track-record.js'
import type { Ask } from '../model/ask.js'
import { modelFor } from '../model/settings.js'
import { expertsOf, turnTokensOf } from '../model/team.js'
import type { ToolDependencies } from '../tools/tool.js'
import { createToolbox } from '../tools/toolbox.js'
import { takeExpertTurn } from './expert.js'
import { briefOf } from './prompt-context.js'
import { recordTurn, UNREADABLE, withoutSharedCalls } from './record-turn.js'

export interface Pass {
  /** The diagnosis that the model is to improve on. */
  latest: Diagnosis
  scope: Scope
  earlier: Opinion | null
  tokens: number
}

export async function openCase(
  { store, config }: ToolDependencies,
  { latest, scope, earlier, tokens }: Pass,
): Promise<OpenedCase> {
  const experts = expertsOf(config)
  const models = Object.fromEntries(experts.map((expert) => [expert, modelFor(config, expert)]))
  const opinion: Case['opinion'] = {
    ...{ schemaVersion: 1, passes: (earlier?.passes ?? 0) + 1, usage: earlier?.usage ?? NO_USAGE },
    ...{ asOf: latest.asOf, ruleCause: ruleCauseOf(latest), dismissed: latest.dismissed ?? [] },
    ...{ claims: [], steps: [], rejected: [], troubles: [], unanswered: true, models },
    trust: await trustIn(store, config, Object.values(models)[0] ?? ''),
  }
  const caseId = `${latest.incidentId}-${opinion.passes}`
  await store.cases.put(caseId, {
    ...{ incidentId: latest.incidentId, scope, brief: briefOf(latest), opinion },
    ...{ rounds: 0, longestOutput: 0, refusals: [], remarks: [], working: [] },
  })
  const { crossReview, maxTurns } = config.model
  return { caseId, experts, crossReview, maxTurns, tokens, turnTokens: turnTokensOf(config.model) }
}

async function read(store: Store, caseId: string): Promise<Case> {
  const stored = await store.cases.get(caseId)
  if (!stored) throw new Error(`the case ${caseId} is not in this worker's store`)
  return stored
}

export type Turns = Pick<Activities, 'takeExpertTurn' | 'recordTurns'>

export function createTurns(dependencies: ToolDependencies, ask: Ask): Turns {
  const { store, config } = dependencies
  const toolbox = createToolbox(dependencies)
  return {
    takeExpertTurn: async (caseId, turn) => takeExpertTurn(ask, config, await read(store, caseId), turn),
    async recordTurns(caseId, round, results) {
      const stored = await read(store, caseId)
      if (stored.rounds === round) {
        stored.working = []
        for (const result of withoutSharedCalls(results))
          if (await recordTurn(stored, result, toolbox)) stored.working.push(result.expert)
        await store.cases.put(caseId, { ...stored, rounds: round + 1 })
      }
      return { working: stored.working, upheld: stored.opinion.claims.map(({ expert }) => expert) }
    },
  }
}

/** What a case came to. `trouble` is what stopped it early. */
export async function readOpinion(store: Store, caseId: string, trouble?: string): Promise<Opinion> {
  const { opinion, brief, refusals } = await read(store, caseId)
  const last = new Map(refusals.filter(({ claim }) => claim !== UNREADABLE).map((refusal) => [refusal.agent, refusal]))
  const troubles = trouble === undefined ? opinion.troubles : [...opinion.troubles, trouble]
  const isCited = new Set(opinion.claims.flatMap(({ evidence }) => evidence.map(({ id }) => id)))
  const facts = brief.evidence.map((fact) => (isCited.has(fact.id) ? fact : { ...fact, points: [] }))
  const degraded = unique(brief.lookups.flatMap((lookup) => lookup.degraded ?? []))
  return { ...opinion, facts, rejected: [...last.values()], troubles, degraded }
}

/** Stores a case's opinion. If the model failed, the claims of the pass before stay, with their evidence. */
export async function closeCase(store: Store, caseId: string, trouble?: string): Promise<void> {
  const stored = await store.cases.get(caseId)
  if (!stored) return
  const [earlier, opinion] = [await store.opinions.get(stored.incidentId), await readOpinion(store, caseId, trouble)]
  const { passes, usage, ruleCause, dismissed, troubles, claims } = opinion
  const keeps = earlier && earlier.claims.length > 0 && claims.length === 0 && troubles.length > 0
  await store.opinions.put(
    stored.incidentId,
    keeps ? { ...earlier, passes, usage, ruleCause, dismissed, troubles } : opinion,
  )
  await store.cases.remove(caseId)
}
