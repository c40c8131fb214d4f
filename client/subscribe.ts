import { z } from 'zod'
import type { EnrichedAlert } from '../schemas/alert.js'
import { clusterConfig } from '../schemas/config/cluster.js'
import type { Diagnosis } from '../schemas/diagnosis.js'
import { EnvironmentError, InputError } from '../schemas/errors.js'
import { KafkaConnection } from '../streams/kafka/connection.js'
import { consume } from '../streams/kafka/consume.js'
import { pipelineNames } from '../streams/pipeline/pipeline.js'
import {
  alertNames,
  diagnosisFormat,
  enrichedAlertFormat,
  type PublicFormat,
} from '../streams/pipeline/public-topics.js'
import { type Assignment, type Incoming, type Position, partitionName, type Stage } from '../streams/pipeline/stage.js'

export interface SubscribeOptions {
  /** As the `kafka` section of Faultline's configuration. */
  kafka: NonNullable<z.input<typeof clusterConfig.kafka>> & { brokers: string[] }
  /** A consumer group of your own. A new one starts at the oldest message. */
  group: string
  /** Handlers are awaited in turn. One that throws is given the same message again, after a pause. */
  onDiagnosis?(diagnosis: Diagnosis): unknown
  onAlert?(alert: EnrichedAlert): unknown
  /** Hears of each failure that is being retried, and each damaged message that is skipped. Default: console.error. */
  onError?(error: Error): void
}

export interface Subscription {
  /** Finishes the messages in hand, commits and disconnects. */
  close(): Promise<void>
}

type Handler = (message: Incoming) => unknown

function handlingStage(handlers: Map<string, Handler>, assignment: Assignment): Stage {
  const reached = new Map<string, Position>()
  const positions = (): Position[] => [...reached.values()]
  return {
    positions,
    async onBatch({ topic, partition, messages }) {
      try {
        for (const message of messages) {
          await handlers.get(topic)?.(message)
          reached.set(partitionName(message), { topic, partition, offset: message.offset + 1, metadata: null })
          await assignment.heartbeat()
        }
      } finally {
        await assignment.commit(positions())
      }
    },
  }
}

export async function subscribe(options: SubscribeOptions): Promise<Subscription> {
  const { group, onDiagnosis, onAlert, onError = console.error } = options
  const { data: settings, error } = clusterConfig.kafka.safeParse(options.kafka)
  if (error) throw new InputError(`kafka: ${z.prettifyError(error)}`)
  if (!settings.brokers || !group || !(onDiagnosis ?? onAlert)) {
    throw new InputError('subscribe needs kafka.brokers, a group, and onDiagnosis or onAlert')
  }
  const handlers = new Map<string, Handler>()
  function follow<Value>(topic: string, format: PublicFormat<Value>, handle: (value: Value) => unknown): void {
    handlers.set(topic, (message) => {
      let value: Value
      try {
        value = format.read(message)
      } catch (error) {
        if (error instanceof InputError) return onError(error)
        throw error
      }
      return handle(value)
    })
  }
  if (onDiagnosis) follow(pipelineNames(settings).topics.diagnoses, diagnosisFormat, onDiagnosis)
  if (onAlert) follow(alertNames(settings.prefix).enrichedAlerts, enrichedAlertFormat, onAlert)

  const topics = [...handlers.keys()]
  const kafka = await KafkaConnection.open({ ...settings, brokers: settings.brokers })
  try {
    const existing = await kafka.topics()
    const missing = topics.find((topic) => !existing.includes(topic))
    if (missing)
      throw new EnvironmentError(`there is no topic ${missing}: start "faultline run", or check kafka.prefix`)
  } catch (error) {
    await kafka.close()
    throw error
  }
  const report = (fields: { reason?: string }, message: string): void =>
    onError(new Error(`${message}: ${fields.reason}`))
  const log = { info() {}, warn: report, error: report }
  const consumer = consume({ kafka, group, topics, log, createStage: async (given) => handlingStage(handlers, given) })
  return { close: () => consumer.stop().then(() => kafka.close()) }
}
