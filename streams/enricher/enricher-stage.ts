import type { Diagnosis } from '../../schemas/diagnosis.js'
import { InputError } from '../../schemas/errors.js'
import { STARTED_BY_ALERTS } from '../../store/alert-incidents.js'
import type { Store } from '../../store/store.js'
import { deadLetterTo } from '../pipeline/messages.js'
import type { Pipeline } from '../pipeline/pipeline.js'
import { diagnosisFormat } from '../pipeline/public-topics.js'
import { type Assignment, type Incoming, type Log, partitionName, type Stage } from '../pipeline/stage.js'
import type { Enricher } from './enricher.js'
import { readAlerts, receive } from './receive.js'

const KEPT_MS = 30 * 86_400_000
const PRUNE_EVERY_MS = 600_000

export interface EnricherStageOptions {
  pipeline: Pipeline
  store: Store
  enricher: Enricher
  log: Log
  /** Hears of each diagnosis once its alerts have been joined with it. */
  onDiagnosis(diagnosis: Diagnosis): Promise<void>
}

/**
 * Reads the alert topics into the store, and follows the diagnoses. Any member of the group may do the first. The one
 * that holds the diagnoses topic's first partition also leads: it alone runs the enricher.
 */
export function enricherStage(options: EnricherStageOptions, assignment: Assignment): Stage {
  const { pipeline, store, enricher, log, onDiagnosis } = options
  const { diagnoses, deadLetters } = pipeline.topics
  const positions = new Map(assignment.positions.map((position) => [partitionName(position), position]))
  const leads = positions.has(partitionName({ topic: diagnoses, partition: 0 }))
  const deadLetter = deadLetterTo(deadLetters, log)
  let prunedAtMs = 0

  async function takeAlerts({ value, arrivedAtMs }: Incoming): Promise<void> {
    const { alerts, rejected } = readAlerts(value)
    for (const alert of alerts) {
      await receive(store.alerts, alert, arrivedAtMs)
      await assignment.heartbeat()
    }
    if (rejected.length > 0) throw new InputError(`${rejected.length} unreadable: ${rejected[0]}`)
  }

  async function takeDiagnosis(message: Incoming): Promise<void> {
    const published = diagnosisFormat.read(message)
    // Version 1 of the topic lacks the newer fields.
    const diagnosis = (await store.diagnoses.get(published.incidentId, published.sequence)) ?? published
    await enricher.reconsider(diagnosis.incidentId)
    if (leads) await enricher.catchUp(assignment.heartbeat)
    await onDiagnosis(diagnosis)
  }

  return {
    positions: () => [...positions.values()],
    async onBatch({ topic, partition, messages }) {
      for (const message of messages) {
        try {
          await (topic === diagnoses ? takeDiagnosis(message) : takeAlerts(message))
        } catch (error) {
          if (!(error instanceof InputError)) throw error
          await assignment.write([deadLetter(message, error.message)])
        }
        positions.set(partitionName(message), { topic, partition, offset: message.offset + 1, metadata: null })
      }
      if (leads) await enricher.catchUp(assignment.heartbeat)
    },
    async onTick() {
      if (!leads) return
      await enricher.catchUp(assignment.heartbeat)
      void enricher.ask()
      if (Date.now() - prunedAtMs < PRUNE_EVERY_MS) return
      prunedAtMs = Date.now()
      await store.alerts.prune(prunedAtMs - KEPT_MS)
      await store.deliveries.prune(prunedAtMs - KEPT_MS)
      await store.prune(STARTED_BY_ALERTS, prunedAtMs)
    },
  }
}
