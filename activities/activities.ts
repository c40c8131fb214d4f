import type { Activities } from '../schemas/activities.js'
import type { Config } from '../schemas/config/config.js'
import { type Diagnosis, withoutCorrection } from '../schemas/diagnosis.js'
import type { Store } from '../store/store.js'
import { findRoots } from './agents/detective.js'
import { findTypes } from './agents/diagnoser.js'
import { takeTurn } from './agents/expert.js'
import { findOnset } from './agents/onset.js'
import { weighOpinion } from './agents/opinion.js'
import { review } from './agents/reviewer.js'
import { saveDiagnosis } from './feedback/correction.js'
import { dismissedOf } from './feedback/dismissed.js'
import { reflectOn, saveReflection } from './feedback/reflection.js'
import { gather, scopeOf } from './gather.js'
import { onsetsByExperience, typesByExperience } from './knowledge/lessons.js'
import { RECALLED_ENTRIES, recall } from './knowledge/recall.js'
import { type Ask, createAsk } from './model/ask.js'
import { createEmbed } from './model/embeddings.js'
import { givingUpOnHangs, withHourlyCap, withMemoryWatch, withRetries } from './model/limits.js'
import { teamOf } from './model/team.js'
import { createSopActivities } from './sops/activities.js'

export interface ActivityDependencies {
  store: Store
  config: Config
  /** May be given a diagnosis twice; its `sequence` tells. */
  publish(diagnosis: Diagnosis): Promise<void>
}

/** One attempt at a call to a model, within the limits on tokens and memory. */
export function createCappedAsk({ store, config }: ActivityDependencies, cancellation?: () => AbortSignal): Ask {
  return withMemoryWatch(withHourlyCap(createAsk(config, cancellation), store.tokens, config.model.tokensPerHour))
}

/** An engine that retries activities itself gives an `ask` that does not. */
export function createActivities(
  dependencies: ActivityDependencies,
  ask: Ask = givingUpOnHangs(withRetries(createCappedAsk(dependencies)), dependencies.config),
): Activities {
  const { store, config, publish } = dependencies
  const embed = createEmbed(config)
  return {
    ...createSopActivities({ store, config, ask }),
    async loadInvestigation(incidentId) {
      const stored = await store.diagnoses.get(incidentId)
      // Workflows revise Faultline's own answer. A person's correction is applied when that is saved.
      const latest = stored ? withoutCorrection(stored) : null
      return {
        incident: (await store.incidents.get(incidentId)) ?? null,
        latest,
        dismissed: await dismissedOf(store, latest),
        opinion: (await store.opinions.get(incidentId)) ?? null,
        team: teamOf(config),
        unpublished: await store.diagnoses.unpublished(incidentId),
      }
    },
    gatherEvidence: (incident, asOfMs) => gather(store, config, scopeOf(incident, asOfMs)),
    findOnset: async (caseFile) => onsetsByExperience(caseFile, findOnset(caseFile)),
    findTypes: async (caseFile) => typesByExperience(caseFile, findTypes(caseFile)),
    findRoots: async (caseFile) => findRoots(caseFile),
    review: async (caseFile, findings) => review(caseFile, findings),
    takeTurn: (brief, turn) => takeTurn(ask, config, brief, turn),
    saveOpinion: (incidentId, opinion) => store.opinions.put(incidentId, opinion),
    weighOpinion: async (brief, opinion) => weighOpinion(brief, opinion),
    recallPrecedents: async (incidentId, verdict) =>
      recall(incidentId, verdict, await store.knowledge.experience(RECALLED_ENTRIES), embed),
    saveDiagnosis: (diagnosis) => saveDiagnosis(store, diagnosis),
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
