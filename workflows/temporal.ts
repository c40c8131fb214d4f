// The entry of the workflow bundle: each export is a workflow type.
import {
  ActivityFailure,
  type ActivityOptions,
  ApplicationFailure,
  ChildWorkflowFailure,
  condition,
  continueAsNew,
  defineSignal,
  executeChild,
  isCancellation,
  log,
  ParentClosePolicy,
  proxyActivities,
  setHandler,
  uuid4,
  workflowInfo,
} from '@temporalio/workflow'
import type { Activities, Progress } from '../schemas/activities.js'
import { MODEL_ATTEMPTS, MODEL_BACKOFF_MS, modelQueueOf } from '../schemas/model.js'
import { consult } from './consult.js'
import { advance } from './investigate.js'
import { isCurrent, legacyWorkflow, throwUnlessHandedOver } from './legacy/hand-over.js'
import { reflect } from './reflect.js'
import { FEEDBACK_GIVEN, INCIDENT_CHANGED, INPUT_ENDED, type InvestigationInput } from './signals.js'

/** Telemetry can stop while an incident is open. Ending then loses nothing: the next signal starts a new run. */
const IDLE_LIMIT = '1 day'
/** A restarted worker replays the whole history before it can go on, so that is kept short. */
const MAX_HISTORY_EVENTS = 1000
const MAX_REASON_CHARACTERS = 300

function retried(maximumAttempts: number): ActivityOptions {
  return {
    startToCloseTimeout: '5 minutes',
    heartbeatTimeout: '10 seconds',
    retry: { initialInterval: '500 ms', backoffCoefficient: 2, maximumInterval: '1 minute', maximumAttempts },
  }
}

const analysisActivities = proxyActivities<Activities>(retried(5))
// These fail only while the store or the broker is down, so they are retried for about an hour.
const storeActivities = proxyActivities<Activities>(retried(65))

function proxies(): Activities {
  const modelActivities = proxyActivities<Activities>({
    taskQueue: modelQueueOf(workflowInfo().taskQueue),
    // An attempt ends by itself at model.timeout. This also covers a queue that no worker with a model reads.
    scheduleToCloseTimeout: '20 minutes',
    heartbeatTimeout: '30 seconds',
    retry: { initialInterval: MODEL_BACKOFF_MS, backoffCoefficient: 2, maximumAttempts: MODEL_ATTEMPTS },
  })
  const { revise, recordTurns } = analysisActivities
  const { findDue, reportFailure, publishDiagnosis, openCase, closeCase, distilExperience, saveReflection } =
    storeActivities
  return {
    ...{ findDue, revise, reportFailure, publishDiagnosis },
    ...{ openCase, takeExpertTurn: modelActivities.takeExpertTurn, recordTurns, closeCase },
    ...{ distilExperience, saveReflection },
  }
}

function explainFailure(error: unknown): string | undefined {
  if (!(error instanceof ActivityFailure) || isCancellation(error)) return undefined
  if (error.cause instanceof ApplicationFailure && error.cause.type === 'ModelError') return error.cause.message
  return `${error.activityType}: ${error.cause?.message ?? error.message}`.slice(0, MAX_REASON_CHARACTERS)
}

export function reflection(incidentId: string): Promise<void> {
  return reflect(proxies(), incidentId)
}

async function reflectInChild(incidentId: string): Promise<void> {
  try {
    await executeChild(reflection, {
      args: [incidentId],
      workflowId: `${workflowInfo().workflowId}-reflection-${uuid4()}`,
      parentClosePolicy: ParentClosePolicy.ABANDON,
    })
  } catch (error) {
    if (!(error instanceof ChildWorkflowFailure) || isCancellation(error)) throw error
    log.warn('Reflection failed; the investigation goes on', { incidentId })
  }
}

/** One for each incident. Temporal lets no run end while a signal is undelivered, and each signal forces another look. */
export async function investigation({ incidentId, inputEnded = false }: InvestigationInput): Promise<void> {
  const activities = proxies()
  const pending = { any: false, feedback: false, inputEnded }
  setHandler(defineSignal(INCIDENT_CHANGED), () => void Object.assign(pending, { any: true }))
  setHandler(defineSignal(FEEDBACK_GIVEN), () => void Object.assign(pending, { any: true, feedback: true }))
  setHandler(defineSignal(INPUT_ENDED), () => void Object.assign(pending, { any: true, inputEnded: true }))

  // The model runs concurrently with the loop, so that it holds up no rule-based revision. Its end wakes the loop, as a signal does.
  const model: { busy: boolean; pass?: Promise<void> } = { busy: false }
  function startModel(): void {
    model.busy = true
    model.pass = isCurrent() ? consult(activities, incidentId, explainFailure) : legacyWorkflow.consult()
    const finish = (): void => {
      model.busy = false
      pending.any = true
    }
    model.pass.then(finish, finish)
  }

  for (;;) {
    while (pending.feedback) {
      pending.feedback = false
      await reflectInChild(incidentId)
    }
    const { continueAsNewSuggested, historyLength } = workflowInfo()
    if (!model.busy) {
      try {
        await model.pass
      } catch (error) {
        throwUnlessHandedOver(error)
      }
      if (!pending.feedback && (continueAsNewSuggested || historyLength > MAX_HISTORY_EVENTS))
        await continueAsNew<typeof investigation>({ incidentId, inputEnded: pending.inputEnded })
    }
    pending.any = pending.feedback
    let state: Progress = 'advanced'
    try {
      state = await (isCurrent() ? advance(activities, incidentId, explainFailure) : legacyWorkflow.advance())
    } catch (error) {
      throwUnlessHandedOver(error)
    }
    if (state === 'advanced') continue
    if (state === 'model-due' && !model.busy && !pending.any) startModel()
    if (model.busy) await condition(() => pending.any)
    else if (state === 'open' && !pending.inputEnded) await condition(() => pending.any, IDLE_LIMIT)
    if (!pending.any) return
  }
}
