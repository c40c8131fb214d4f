import { counted, warn } from '../io/terminal.js'
import { clockTime } from '../io/time-text.js'
import { withRecording } from '../offline/recording.js'
import type { Config } from '../schemas/config/config.js'
import { SummarizerCheckpoint } from '../schemas/topics.js'
import { otlpSender, sendInOrder } from '../streams/ingest/sender.js'
import { KafkaConnection } from '../streams/kafka/connection.js'
import { otlpTopicSpecs, type PipelineNames, pipelineNames } from '../streams/pipeline/pipeline.js'
import { readCheckpoint } from '../streams/pipeline/stage.js'
import { MAX_SKEW_MS } from '../streams/router/source-clock.js'
import { findKafka } from './addresses.js'

/** How far the service has closed its windows, as of its last commit; 0 if it has never run. */
async function closedThroughMs(kafka: KafkaConnection, { groups, topics }: PipelineNames): Promise<number> {
  if (!(await kafka.topics()).includes(topics.records)) return 0
  const positions = await kafka.positions(groups.summarizer, topics.records)
  return Math.max(...positions.map((position) => readCheckpoint(SummarizerCheckpoint, position)?.closedThroughMs ?? 0))
}

/** Sends files to the OTLP topics in time order, and says what the service will have to leave out. */
export async function send(paths: string[], config: Config): Promise<void> {
  const names = pipelineNames(config.kafka)
  const kafka = await KafkaConnection.open(findKafka(config))
  try {
    await withRecording(paths, config, async (recording, progress) => {
      await kafka.ensureTopics(otlpTopicSpecs(names, config.kafka.partitions))
      const closedMs = await closedThroughMs(kafka, names)
      const count = { sent: 0, late: 0, future: 0 }
      await sendInOrder(await otlpSender(kafka, names), recording.batches(), (_, records) => {
        const latestMs = Date.now() + MAX_SKEW_MS
        count.sent += records.length
        count.late += records.filter(({ timeUs }) => timeUs / 1000 < closedMs).length
        count.future += records.filter(({ timeUs }) => timeUs / 1000 > latestMs).length
        progress.show(`Sending: ${Math.floor((100 * count.sent) / recording.records)}%`)
      })
      progress.clear()
      const range = `from ${clockTime(recording.fromMs)} to ${clockTime(recording.toMs)}`
      console.log(`Sent ${counted(count.sent, 'record')} ${range} to Kafka at ${kafka.settings.brokers.join(', ')}.`)
      if (recording.cluster) warn('the Kubernetes objects were not sent; "faultline diagnose" explains a snapshot')
      if (count.late > 0) {
        warn(
          `${counted(count.late, 'record')} will be left out as late: the windows up to ${clockTime(closedMs)} have closed`,
          'To analyse older telemetry, use "faultline replay".',
        )
      }
      if (count.future > 0) {
        warn(`${counted(count.future, 'record')} dated in the future will go to ${names.topics.deadLetters}`)
      }
    })
  } finally {
    await kafka.close()
  }
}
