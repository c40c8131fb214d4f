import { sumOf } from '../../analysis/collections.js'
import { SentinelCheckpoint, SummarizerCheckpoint } from '../../schemas/topics.js'
import type { Pipeline, PipelineNames } from '../pipeline/pipeline.js'
import { type Position, readCheckpoint } from '../pipeline/stage.js'
import type { KafkaConnection } from './connection.js'

type Consumer = 'router' | 'summarizer' | 'sentinel'

export interface Progress {
  /** Messages not yet read, as of each group's last commit. */
  lags: { consumer: Consumer; topic: string; messages: number }[]
  /** How far every partition's windows have closed; 0 before the first. */
  closedThroughMs: Record<'summarizer' | 'sentinel', number>
  deadLetters: number
}

function readings({ otlp, topics }: PipelineNames): { consumer: Consumer; topic: string }[] {
  return [
    ...Object.values(otlp).map((topic) => ({ consumer: 'router' as const, topic })),
    { consumer: 'summarizer', topic: topics.records },
    { consumer: 'sentinel', topic: topics.summaries },
  ]
}

function checkpointOf(consumer: Consumer, at: Position): { closedThroughMs: number; readThrough?: number } | undefined {
  if (consumer === 'router') return undefined
  return consumer === 'summarizer' ? readCheckpoint(SummarizerCheckpoint, at) : readCheckpoint(SentinelCheckpoint, at)
}

/** Summarizers and sentinels commit the start of their open windows, and note beside it how far they have read. */
const readThrough = (consumer: Consumer, at: Position): number =>
  Math.max(at.offset, checkpointOf(consumer, at)?.readThrough ?? 0)

/** From Kafka's offsets alone, so any process can tell, even of a role that has died. */
export async function readProgress(
  kafka: KafkaConnection,
  pipeline: PipelineNames & Pick<Pipeline, 'config'>,
): Promise<Progress> {
  const writtenTo = async (topic: string): Promise<number> => sumOf(await kafka.extents(topic), ({ high }) => high)
  const lags: Progress['lags'] = []
  const closedThroughMs = { summarizer: 0, sentinel: 0 }
  for (const { consumer, topic } of readings(pipeline)) {
    const positions = await kafka.positions(pipeline.groups[consumer], topic)
    const read = sumOf(positions, (at) => readThrough(consumer, at))
    lags.push({ consumer, topic, messages: Math.max(0, (await writtenTo(topic)) - read) })
    if (consumer === 'router') continue
    const inUse = positions.filter(
      ({ partition }) => consumer === 'summarizer' || partition < pipeline.config.kafka.sentinelPartitions,
    )
    closedThroughMs[consumer] = Math.min(...inUse.map((at) => checkpointOf(consumer, at)?.closedThroughMs ?? 0))
  }
  return { lags, closedThroughMs, deadLetters: await writtenTo(pipeline.topics.deadLetters) }
}

/** The first consumer of the pipeline that has yet to read a message from before this time. */
export async function findStalledConsumer(
  kafka: KafkaConnection,
  pipeline: PipelineNames,
  beforeMs: number,
): Promise<Consumer | undefined> {
  for (const { consumer, topic } of readings(pipeline)) {
    const recent = await kafka.offsetsAt(topic, beforeMs)
    const positions = await kafka.positions(pipeline.groups[consumer], topic)
    if (positions.some((at) => readThrough(consumer, at) < (recent.get(at.partition) ?? 0))) return consumer
  }
  return undefined
}
