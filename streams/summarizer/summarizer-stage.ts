import { deadLetterTo } from '../pipeline/messages.js'
import type { Pipeline } from '../pipeline/pipeline.js'
import { sentinelPartitions } from '../pipeline/sentinel-shares.js'
import {
  type Assignment,
  inSlices,
  type Log,
  partitionsOf,
  type Stage,
  type TopicPartition,
} from '../pipeline/stage.js'
import { PartitionSummarizer } from './partition-summarizer.js'

/** Reads the records topic, and writes each partition's share of every window that closes. */
export async function summarizerStage(pipeline: Pipeline, assignment: Assignment, log: Log): Promise<Stage> {
  const sources: TopicPartition[] = []
  for (const topic of Object.values(pipeline.otlp)) {
    sources.push(...partitionsOf(topic, await assignment.partitionCount(topic)))
  }
  const deadLetter = deadLetterTo(pipeline.topics.deadLetters, log)
  const targets = await sentinelPartitions(pipeline, assignment)
  const summarizers = new Map(
    assignment.positions.map((start) => [
      start.partition,
      new PartitionSummarizer(start, sources, pipeline, deadLetter, targets.length),
    ]),
  )
  return {
    positions: () => [...summarizers.values()].map((summarizer) => summarizer.position),
    async onBatch({ partition, messages }) {
      const summarizer = summarizers.get(partition)
      if (!summarizer) return
      for (const slice of inSlices(messages)) {
        await assignment.write(slice.flatMap((message) => summarizer.read(message)))
        await assignment.heartbeat()
      }
    },
    async onTick() {
      for (const [partition, summarizer] of summarizers) {
        if (summarizer.lateRecords === 0) continue
        const closedThrough = new Date(summarizer.closedThroughMs).toISOString()
        const fields = { partition, records: summarizer.lateRecords, closedThrough }
        log.warn(fields, 'left out records whose windows had already closed')
        summarizer.lateRecords = 0
      }
    },
  }
}
