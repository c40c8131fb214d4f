import { sumOf } from '../../analysis/collections.js'
import { SentinelCheckpoint, SummarizerCheckpoint } from '../../schemas/topics.js'
import type { PipelineNames } from '../pipeline/pipeline.js'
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

/** From Kafka's offsets alone, so any process can tell, even of a role that has died. */
export async function readProgress(kafka: KafkaConnection, { otlp, topics, groups }: PipelineNames): Promise<Progress> {
  const lags: Progress['lags'] = []
  const writtenTo = async (topic: string): Promise<number> => sumOf(await kafka.extents(topic), ({ high }) => high)
  async function measure(consumer: Consumer, topic: string, readThrough = (at: Position): number => at.offset) {
    const positions = await kafka.positions(groups[consumer], topic)
    lags.push({ consumer, topic, messages: Math.max(0, (await writtenTo(topic)) - sumOf(positions, readThrough)) })
    return positions
  }
  for (const topic of Object.values(otlp)) await measure('router', topic)
  // A summarizer commits the start of its open windows, and notes beside it how far it has read.
  const shares = await measure('summarizer', topics.records, (at) =>
    Math.max(at.offset, readCheckpoint(SummarizerCheckpoint, at)?.readThrough ?? 0),
  )
  const [merged] = await measure('sentinel', topics.summaries)
  return {
    lags,
    closedThroughMs: {
      summarizer: Math.min(...shares.map((at) => readCheckpoint(SummarizerCheckpoint, at)?.closedThroughMs ?? 0)),
      sentinel: (merged && readCheckpoint(SentinelCheckpoint, merged)?.closedThroughMs) ?? 0,
    },
    deadLetters: await writtenTo(topics.deadLetters),
  }
}
