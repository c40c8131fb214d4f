import type { Activities } from '../schemas/activities.js'
import type { Diagnosis } from '../schemas/diagnosis.js'
import { NO_USAGE, tokensOf } from '../schemas/model.js'
import { closeCase, createTurns, openCase } from './agents/case.js'
import { reflectOn, saveReflection } from './feedback/reflection.js'
import { scopeOf } from './gather.js'
import { createRecall } from './knowledge/recall.js'
import { type Ask, createAsk } from './model/ask.js'
import { givingUpOnHangs, withHourlyCap, withMemoryWatch, withRetries } from './model/limits.js'
import { PASS_SHARE, turnTokensOf } from './model/team.js'
import { analysing, failing, findDue, isModelDue, loadInvestigation, revise } from './revise.js'
import type { ToolDependencies } from './tools/tool.js'

export interface ActivityDependencies extends ToolDependencies {
  /** May be given a diagnosis twice; its `sequence` tells. */
  publish(diagnosis: Diagnosis): Promise<void>
}

/** One attempt at a call to a model, within the limits on tokens and memory. */
export function createCappedAsk({ store, config }: ToolDependencies, cancellation?: () => AbortSignal): Ask {
  return withMemoryWatch(withHourlyCap(createAsk(config, cancellation), store.tokens, config))
}

/** For work that Temporal does not retry. */
export function createRetriedAsk(dependencies: ToolDependencies): Ask {
  return givingUpOnHangs(withRetries(createCappedAsk(dependencies)), dependencies.config)
}

/** An engine that retries activities itself gives an `ask` that does not. */
export function createActivities(dependencies: ActivityDependencies, ask = createRetriedAsk(dependencies)): Activities {
  const { store, config, publish } = dependencies
  const analyse = analysing(dependencies, createRecall(store, config))
  return {
    findDue: (incidentId) => findDue(dependencies, incidentId),
    revise: (incidentId, sequence) => revise(store, incidentId, sequence, analyse),
    reportFailure: (incidentId, sequence, reason) => revise(store, incidentId, sequence, failing(reason)),
    async openCase(incidentId) {
      const investigation = await loadInvestigation(store, incidentId)
      if (!investigation?.latest || !isModelDue(investigation)) return null
      const { incident, latest, opinion: earlier } = investigation
      const left = config.model.tokensPerIncident - tokensOf(earlier?.usage ?? NO_USAGE)
      const tokens = Math.floor(Math.max(PASS_SHARE * left, Math.min(left, turnTokensOf(config.model))))
      return openCase(dependencies, { latest, scope: scopeOf(incident, Date.parse(latest.asOf)), earlier, tokens })
    },
    ...createTurns(dependencies, ask),
    closeCase: (caseId, trouble) => closeCase(store, caseId, trouble),
    async publishDiagnosis(incidentId, sequence) {
      const diagnosis = await store.diagnoses.get(incidentId, sequence)
      if (!diagnosis) throw new Error(`diagnosis ${sequence} of ${incidentId} is not in this worker's store`)
      await publish(diagnosis)
      await store.diagnoses.markPublished(incidentId, sequence)
    },
    distilExperience: (incidentId) => reflectOn(store, config, ask, incidentId),
    saveReflection: (reflection) => saveReflection(store, reflection),
  }
}
