import { createActivities } from '../../activities/activities.js'
import { deliberate } from '../../activities/deliberate.js'
import { saveDiagnosis } from '../../activities/feedback/correction.js'
import { withExperience } from '../../activities/knowledge/lessons.js'
import { createRecall } from '../../activities/knowledge/recall.js'
import type { CaseFile } from '../../schemas/case-file.js'
import type { Diagnosis, Evidence, Family } from '../../schemas/diagnosis.js'
import type { Feedback } from '../../schemas/feedback.js'
import { isoTime, nextDiagnosis } from '../../workflows/diagnosis.js'
import { reflect } from '../../workflows/reflect.js'
import { config, fact, minute, testStore } from '../workflows/scenario.js'

/** A name, its score, and its signs by role. */
export type Suspect = [string, number, Record<string, Partial<Evidence>>]

export function caseOf(...suspects: Suspect[]): CaseFile {
  const signsOf = ([name, , signs]: Suspect) => Object.entries(signs).map(([role, fields]) => fact(name, role, fields))
  return {
    scope: { environment: 'default', fromMs: minute(28), toMs: minute(36) },
    evidence: suspects.flatMap(signsOf),
    candidates: suspects.map((suspect) => {
      const [component, score] = suspect
      return { component, service: component, score, evidence: signsOf(suspect).map(({ id }) => id) }
    }),
    ...{ impact: [], calls: [], changes: [], missing: [], degraded: [], severity: 'minor', steps: [] },
  }
}

/** Diagnoses case files and takes feedback, through the real activities. Incidents are named i1, i2 and so on. */
export async function installation({ location = ':memory:', settings = config } = {}) {
  const store = await testStore(location)
  const activities = createActivities({ store, config: settings, publish: async () => {} })
  const recall = createRecall(store, settings)
  let [incidents, clockMs] = [0, 0]

  async function diagnose(caseFile: CaseFile): Promise<Diagnosis> {
    const subject = { incidentId: `i${++incidents}`, environment: 'default', asOf: isoTime(caseFile.scope.toMs) }
    const verdict = await deliberate(
      { store, config: settings },
      withExperience(caseFile, await store.knowledge.experience()),
    )
    const diagnosis = nextDiagnosis(null, subject, verdict, await recall('', verdict))
    await saveDiagnosis(store, diagnosis)
    return diagnosis
  }

  /** Diagnoses the case, then tells it the cause. */
  async function teach(caseFile: CaseFile, name: string, family: Family = 'unknown', more: Partial<Feedback> = {}) {
    const diagnosis = await diagnose(caseFile)
    const given = { incidentId: diagnosis.incidentId, sequence: 1, givenAtMs: ++clockMs, cause: { name, family } }
    await store.knowledge.putFeedback({ schemaVersion: 1, judgement: 'corrected', ...given, ...more })
    await reflect(activities, diagnosis.incidentId)
    return diagnosis
  }
  return { store, diagnose, teach }
}
