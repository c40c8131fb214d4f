import { createActivities } from '../activities/activities.js'
import { deliberate } from '../activities/deliberate.js'
import { saveDiagnosis } from '../activities/feedback/correction.js'
import { gather } from '../activities/gather.js'
import { createRecall } from '../activities/knowledge/recall.js'
import type { Explained } from '../offline/diagnose.js'
import type { Analysis } from '../offline/windows.js'
import type { Diagnosis } from '../schemas/diagnosis.js'
import { blamed } from '../schemas/diagnosis.js'
import type { Feedback } from '../schemas/feedback.js'
import type { Store } from '../store/store.js'
import { nextDiagnosis } from '../workflows/diagnosis.js'
import { reflect } from '../workflows/reflect.js'
import type { Told } from './learning.js'

/** One installation that is given feedback on every case. It reads a recording's telemetry, and keeps its own experience. */
export class LearningArm {
  private cases = 0

  constructor(private readonly kept: Store) {}

  /** Diagnoses the case, and only then takes what it is told as feedback and reflects on it. */
  async diagnoseAndLearn(
    { store: recorded, config }: Analysis,
    { query: { fromMs, toMs }, diagnosis: unaided, unclosed }: Explained,
    told: Told,
  ): Promise<Diagnosis> {
    const store = { ...this.kept, windows: recorded.windows, series: recorded.series, cluster: recorded.cluster }
    const activities = createActivities({ store, config, publish: async () => {} })
    const { environment, asOf } = unaided
    const incidentId = String(++this.cases)
    const own = unclosed.filter((window) => window.environment === environment)
    const verdict = await deliberate({ store, config }, await gather(store, config, { environment, fromMs, toMs }, own))
    const recollection = await createRecall(store, config)(incidentId, verdict)
    const diagnosis = nextDiagnosis(null, { incidentId, environment, asOf }, verdict, recollection)
    await saveDiagnosis(store, diagnosis)

    const { component, family, startMs } = told
    const [first] = diagnosis.causes
    const name = blamed(diagnosis.evidence.find((item) => item.component === component) ?? { component })
    const confirmed = first && blamed(first) === name && (!family || first.family === family)
    const judged: Pick<Feedback, 'judgement' | 'cause'> = confirmed
      ? { judgement: 'confirmed', cause: { name, family: first.family } }
      : { judgement: 'corrected', cause: { name, family: family ?? 'unknown' } }
    const given = { incidentId, sequence: diagnosis.sequence, givenAtMs: toMs + this.cases, startedAtMs: startMs }
    await store.knowledge.putFeedback({ schemaVersion: 1, ...given, ...judged })
    await reflect(activities, incidentId)
    return diagnosis
  }
}
