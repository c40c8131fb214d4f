import { setTimeout as sleep } from 'node:timers/promises'
import { dismissedOf, MAX_DISMISSED } from '../activities/feedback/dismissed.js'
import { mentionedNames, UnknownName } from '../activities/feedback/names.js'
import { type FeedbackInput, recordFeedback } from '../activities/feedback/record.js'
import { loadConfig } from '../io/config.js'
import { plain, warn } from '../io/terminal.js'
import { clockTime } from '../io/time-text.js'
import type { Diagnosis } from '../schemas/diagnosis.js'
import { InputError } from '../schemas/errors.js'
import { findLocalRun, findTemporal } from '../service/addresses.js'
import { startReflection } from '../service/reflection.js'
import { openExistingStore, storeLocation } from '../store/open.js'
import type { Store } from '../store/store.js'
import { findDiagnosis } from './incident-id.js'
import { describeJudgement } from './render/incidents.js'

const REFLECTION_WAIT_MS = 10_000
const POLL_MS = 100

export interface FeedbackFlags extends FeedbackInput {
  force?: boolean
  store?: string
  config?: string
}

/** What comes of marking a diagnosis wrong. `suspect` is unset if that leaves out nobody new. */
function describeRetry({ incidentId, detectedAt }: Diagnosis, suspect: string | undefined, isLive: boolean): string {
  if (suspect === undefined)
    return `It is not investigated again: that takes a suspect to leave out, and happens at most ${MAX_DISMISSED} times.`
  if (isLive)
    return `It is being investigated again without ${suspect}; "faultline incidents ${incidentId}" will show the result.`
  if (detectedAt)
    return 'It is not investigated again now: only a running "faultline run" does that, for its own incidents.'
  return `Run the same "faultline diagnose" again, with this store, for an answer without ${suspect}.`
}

async function awaitReflection(store: Store, incidentId: string): Promise<boolean> {
  for (let waitedMs = 0; waitedMs < REFLECTION_WAIT_MS; waitedMs += POLL_MS) {
    if ((await store.knowledge.feedback(incidentId))?.reflected) return true
    await sleep(POLL_MS)
  }
  return false
}

/** Stores the feedback first, so that it is not lost whatever becomes of the reflection. */
export async function giveFeedback(id: string, flags: FeedbackFlags): Promise<void> {
  const config = loadConfig(flags.config)
  const path = storeLocation(config, flags.store)
  const store = await openExistingStore(path)
  try {
    const diagnosis = await findDiagnosis(store, id)
    const { incidentId } = diagnosis
    const earlier = await store.knowledge.feedback(incidentId)
    const feedback = await recordFeedback(store, config, diagnosis, flags, flags.force ? 'none' : 'slip').catch(
      (error) => {
        throw error instanceof UnknownName ? new InputError(`${error.message} To keep the name, add --force.`) : error
      },
    )
    if (flags.cause && feedback.cause && !mentionedNames(diagnosis).includes(feedback.cause.name)) {
      warn(`the diagnosis does not mention "${feedback.cause.name}"; if that is a typing slip, give the feedback again`)
    }
    const isChanged = earlier && describeJudgement(earlier) !== describeJudgement(feedback)
    const replacing = isChanged ? `, in place of "${describeJudgement(earlier)}"` : ''
    const began = feedback.startedAtMs === undefined ? '' : ` It began at ${clockTime(feedback.startedAtMs)}.`
    console.log(plain(`Incident ${incidentId} is ${describeJudgement(feedback)}${replacing}.${began}`))

    // The workers read only the service's own store.
    const hasWorkers = path === storeLocation(config) && (findLocalRun() || config.temporal.address)
    const temporal = hasWorkers ? findTemporal(config) : undefined
    const takenBy = await startReflection({ store, config, temporal, warn }, incidentId)
    if (flags.wrong) {
      const suspect = (await dismissedOf(store, diagnosis)).find((name) => !diagnosis.dismissed?.includes(name))
      const isLive = takenBy === 'workflow' && (await store.incidents.get(incidentId)) !== undefined
      console.log(plain(describeRetry(diagnosis, suspect, isLive)))
    }
    if (!(await awaitReflection(store, incidentId))) console.log('Temporal will reflect on it once a worker is free.')
    else console.log(feedback.cause ? 'Similar incidents will cite it.' : 'No later incident will cite it.')
  } finally {
    await store.close()
  }
}
