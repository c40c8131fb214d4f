import { scopeOf } from '../analysis/history.js'
import type { Activities } from '../schemas/activities.js'
import type { Config } from '../schemas/config/config.js'
import type { Diagnosis } from '../schemas/diagnosis.js'
import type { Store } from '../store/store.js'
import { findRoots } from './agents/detective.js'
import { findTypes } from './agents/diagnoser.js'
import { findOnset } from './agents/onset.js'
import { review } from './agents/reviewer.js'
import { gather } from './gather.js'
import { distil } from './knowledge/distil.js'
import { RECALLED_ENTRIES, recall } from './knowledge/recall.js'

export interface ActivityDependencies {
  store: Store
  config: Config
  /** May be given a diagnosis twice; its `sequence` tells. */
  publish(diagnosis: Diagnosis): Promise<void>
}

export function createActivities({ store, config, publish }: ActivityDependencies): Activities {
  return {
    loadInvestigation: async (incidentId) => ({
      incident: (await store.incidents.get(incidentId)) ?? null,
      latest: (await store.diagnoses.get(incidentId)) ?? null,
      unpublished: await store.diagnoses.unpublished(incidentId),
    }),
    gatherEvidence: (incident, asOfMs) => gather(store, config, scopeOf(incident, asOfMs)),
    findOnset: async (caseFile) => findOnset(caseFile),
    findTypes: async (caseFile) => findTypes(caseFile),
    findRoots: async (caseFile) => findRoots(caseFile),
    review: async (caseFile, findings) => review(caseFile, findings),
    recallPrecedents: async (incidentId, verdict) =>
      recall(incidentId, verdict, await store.knowledge.experience(RECALLED_ENTRIES)),
    saveDiagnosis: (diagnosis) => store.diagnoses.put(diagnosis),
    async publishDiagnosis(incidentId, sequence) {
      const diagnosis = await store.diagnoses.get(incidentId, sequence)
      if (!diagnosis) throw new Error(`diagnosis ${sequence} of ${incidentId} is not in this worker's store`)
      await publish(diagnosis)
      await store.diagnoses.markPublished(incidentId, sequence)
    },
    async distilExperience(incidentId) {
      const feedback = await store.knowledge.feedback(incidentId)
      if (!feedback || feedback.reflected) return null
      const judged = await store.diagnoses.get(incidentId, feedback.sequence)
      return { incidentId, givenAtMs: feedback.givenAtMs, experience: judged ? distil(judged, feedback) : null }
    },
    saveReflection: (reflection) => store.knowledge.learn(reflection, reflection.experience),
  }
}
