import { unique } from '../../analysis/collections.js'
import type { Diagnosis } from '../../schemas/diagnosis.js'
import { InputError } from '../../schemas/errors.js'
import { STARTED_BY_ALERTS } from '../../store/alert-incidents.js'
import { type NotifierOptions, notifierAfterSilences, notify } from '../notify/notifier.js'
import { deadLetterTo } from '../pipeline/messages.js'
import type { Pipeline } from '../pipeline/pipeline.js'
import { diagnosisFormat } from '../pipeline/public-topics.js'
import { type Assignment, type Incoming, type Log, partitionName, type Stage } from '../pipeline/stage.js'
import type { Enricher } from './enricher.js'
import { readAlerts, receive } from './receive.js'

const KEPT_MS = 30 * 86_400_000
const PRUNE_EVERY_MS = 600_000

export interface EnricherStageOptions extends NotifierOptions {
  pipeline: Pipeline
  enricher: Enricher
  log: Log
}

/**
 * Reads the alert topics into the store, and follows the diagnoses. Any member of the group may do the first. The one
 * that holds the diagnoses topic's first partition also leads: it alone runs the enricher.
 */
export function enricherStage(options: EnricherStageOptions, assignment: Assignment): Stage {
  const { pipeline, store, enricher, log } = options
  const { diagnoses, deadLetters } = pipeline.topics
  const positions = new Map(assignment.positions.map((position) => [partitionName(position), position]))
  const leads = positions.has(partitionName({ topic: diagnoses, partition: 0 }))
  const deadLetter = deadLetterTo(deadLetters, log)
  const notifyAfterSilences = notifierAfterSilences(options)
  let prunedAtMs = 0

  async function takeAlerts({ value, arrivedAtMs }: Incoming): Promise<void> {
    const { alerts, rejected } = readAlerts(value)
    for (const alert of alerts) {
      await receive(store.alerts, alert, arrivedAtMs)
      await assignment.heartbeat()
    }
    if (rejected.length > 0) throw new InputError(`${rejected.length} unreadable: ${rejected[0]}`)
  }

  /** Alerts are joined first, once for the whole batch, because notifications list them. */
  async function takeDiagnoses(messages: Incoming[]): Promise<void> {
    const taken: [Diagnosis, number][] = []
    await eachReadable(messages, async (message) => {
      const published = diagnosisFormat.read(message)
      // Version 1 of the topic lacks the newer fields.
      const diagnosis = (await store.diagnoses.get(published.incidentId, published.sequence)) ?? published
      taken.push([diagnosis, message.arrivedAtMs])
    })
    for (const id of unique(taken.map(([{ incidentId }]) => incidentId))) await enricher.reconsider(id)
    if (leads) await enricher.catchUp(assignment.heartbeat)
    for (const [diagnosis, publishedAtMs] of taken) {
      await notify(options, diagnosis, publishedAtMs)
      await assignment.heartbeat()
    }
  }

  async function eachReadable(messages: Incoming[], take: (message: Incoming) => Promise<void>): Promise<void> {
    for (const message of messages) {
      try {
        await take(message)
      } catch (error) {
        if (!(error instanceof InputError)) throw error
        await assignment.write([deadLetter(message, error.message)])
      }
    }
  }

  return {
    positions: () => [...positions.values()],
    async onBatch({ topic, partition, messages }) {
      await (topic === diagnoses ? takeDiagnoses(messages) : eachReadable(messages, takeAlerts))
      for (const { offset } of messages.slice(-1)) {
        positions.set(partitionName({ topic, partition }), { topic, partition, offset: offset + 1, metadata: null })
      }
      if (leads) await enricher.catchUp(assignment.heartbeat)
    },
    async onTick() {
      if (!leads) return
      await enricher.catchUp(assignment.heartbeat)
      void enricher.ask()
      await notifyAfterSilences()
      if (Date.now() - prunedAtMs < PRUNE_EVERY_MS) return
      prunedAtMs = Date.now()
      await store.alerts.prune(prunedAtMs - KEPT_MS)
      await store.deliveries.prune(prunedAtMs - KEPT_MS)
      await store.prune(STARTED_BY_ALERTS, prunedAtMs)
    },
  }
}
