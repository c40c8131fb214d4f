// The entry of the workflow bundle: each export is a workflow type.
import {
  ActivityFailure,
  type ActivityOptions,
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
import type { Activities } from '../schemas/activities.js'
import { advance } from './investigate.js'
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

const { gatherEvidence, findOnset, findTypes, findRoots, review, recallPrecedents } = proxyActivities<Activities>(
  retried(5),
)
// These fail only while the store or the broker is away, which is worth about an hour's wait.
const { loadInvestigation, saveDiagnosis, publishDiagnosis, distilExperience, saveReflection } =
  proxyActivities<Activities>(retried(65))
const activities: Activities = {
  ...{ gatherEvidence, findOnset, findTypes, findRoots, review, recallPrecedents },
  ...{ loadInvestigation, saveDiagnosis, publishDiagnosis, distilExperience, saveReflection },
}

function explainFailure(error: unknown): string | undefined {
  if (!(error instanceof ActivityFailure) || isCancellation(error)) return undefined
  return `${error.activityType}: ${error.cause?.message ?? error.message}`.slice(0, MAX_REASON_CHARACTERS)
}

export function reflection(incidentId: string): Promise<void> {
  return reflect(activities, incidentId)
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
  const news = { any: false, feedback: false, inputEnded }
  setHandler(defineSignal(INCIDENT_CHANGED), () => void Object.assign(news, { any: true }))
  setHandler(defineSignal(FEEDBACK_GIVEN), () => void Object.assign(news, { any: true, feedback: true }))
  setHandler(defineSignal(INPUT_ENDED), () => void Object.assign(news, { any: true, inputEnded: true }))

  for (;;) {
    while (news.feedback) {
      news.feedback = false
      await reflectInChild(incidentId)
    }
    const { continueAsNewSuggested, historyLength } = workflowInfo()
    if (continueAsNewSuggested || historyLength > MAX_HISTORY_EVENTS) {
      await continueAsNew<typeof investigation>({ incidentId, inputEnded: news.inputEnded })
    }
    news.any = false
    const state = await advance(activities, incidentId, explainFailure)
    if (state === 'advanced') continue
    if (state === 'open' && !news.inputEnded) await condition(() => news.any, IDLE_LIMIT)
    if (!news.any) return
  }
}
