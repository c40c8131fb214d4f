import { resolve } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { createActivities } from '../activities/activities.js'
import type { Config } from '../schemas/config/config.js'
import { blamed, type Diagnosis, type Family } from '../schemas/diagnosis.js'
import { EnvironmentError, InputError } from '../schemas/errors.js'
import type { Feedback } from '../schemas/feedback.js'
import type { Store } from '../store/store.js'
import { redactor } from '../streams/summaries/redact.js'
import { reflect } from '../workflows/reflect.js'
import { findLocalRun, findTemporal } from './cluster/addresses.js'
import { loadConfig } from './config.js'
import { findDiagnosis } from './incident-id.js'
import { describeJudgement } from './render/incidents.js'
import { plain, warn } from './render/terminal.js'
import { liveStorePath, openExistingStore } from './store.js'

const REFLECTION_WAIT_MS = 10_000
const POLL_MS = 100

export interface FeedbackFlags {
  confirm?: boolean
  cause?: string
  family?: Family
  wrong?: boolean
  note?: string
  store?: string
  config?: string
}

/** A pod stands for its service, since the next incident will be on another pod. */
function causeNamed({ causes, evidence, calls }: Diagnosis, name: string): string {
  const mentioned = [...causes, ...evidence].find((item) => item.component === name || item.service === name)
  if (mentioned) return blamed(mentioned)
  if (!calls.some(({ caller, callee }) => caller === name || callee === name)) {
    warn(`the diagnosis does not mention "${name}"; if that is a typing slip, give the feedback again`)
  }
  return name
}

function judge(diagnosis: Diagnosis, flags: FeedbackFlags): Pick<Feedback, 'judgement' | 'cause'> {
  if (flags.wrong) return { judgement: 'wrong' }
  const family = flags.family ?? 'unknown'
  const named = flags.cause?.trim()
  if (named) return { judgement: 'corrected', cause: { name: causeNamed(diagnosis, named), family } }
  const [first] = diagnosis.causes
  if (!first) throw new InputError(`${diagnosis.incidentId} names no cause; give the real one with --cause NAME`)
  if (flags.confirm) return { judgement: 'confirmed', cause: { name: blamed(first), family: first.family } }
  return { judgement: 'corrected', cause: { name: blamed(first), family } }
}

/** A note is quoted in later diagnoses, so it is redacted as a log line is. */
function redactNote(text: string, config: Config): string {
  const resource = { environment: 'note', service: '', instance: '', node: '', version: '' }
  const record = redactor(config)({ signal: 'event', timeUs: 1, resource, kind: 'change', text })
  return 'text' in record ? record.text : ''
}

/** False when there is no Temporal to ask. */
async function signalWorkflow(config: Config, incidentId: string): Promise<boolean> {
  if (!findLocalRun() && !config.temporal.address) return false
  const { connectTemporal } = await import('./temporal/client.js')
  try {
    const temporal = await connectTemporal(findTemporal(config))
    await temporal.giveFeedback(incidentId).finally(temporal.close)
    return true
  } catch (error) {
    if (!(error instanceof EnvironmentError)) throw error
    warn(`${error.message}; reflecting here instead`)
    return false
  }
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
  const path = resolve(flags.store ?? liveStorePath(config))
  const store = await openExistingStore(path)
  try {
    const diagnosis = await findDiagnosis(store, id)
    const { incidentId, sequence } = diagnosis
    const earlier = await store.knowledge.feedback(incidentId)
    const feedback: Feedback = {
      schemaVersion: 1,
      incidentId,
      sequence,
      // Later than what it replaces, even if another machine's clock is ahead.
      givenAtMs: Math.max(Date.now(), (earlier?.givenAtMs ?? 0) + 1),
      ...judge(diagnosis, flags),
      note: flags.note ? redactNote(flags.note, config) : undefined,
    }
    await store.knowledge.putFeedback(feedback)
    const replacing = earlier ? `, in place of "${describeJudgement(earlier)}"` : ''
    console.log(plain(`Incident ${incidentId} is ${describeJudgement(feedback)}${replacing}.`))

    // The workers read only the service's own store.
    const signalled = path === liveStorePath(config) && (await signalWorkflow(config, incidentId))
    if (!signalled) await reflect(createActivities({ store, config, publish: async () => {} }), incidentId)
    if (!(await awaitReflection(store, incidentId))) console.log('Temporal will reflect on it once a worker is free.')
    else console.log(feedback.cause ? 'Similar incidents will cite it.' : 'No later incident will cite it.')
  } finally {
    await store.close()
  }
}
