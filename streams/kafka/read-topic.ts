import { placeOf } from '../pipeline/messages.js'
import { type Incoming, partitionName } from '../pipeline/stage.js'
import type { KafkaConnection } from './connection.js'
import { consume } from './consume.js'

const SILENT = { info() {}, warn() {}, error() {} }

/** All that a small topic holds now. kafkajs reads only as a member of a group; this one commits nothing. */
export async function readTopic(kafka: KafkaConnection, topic: string, group: string): Promise<Incoming[]> {
  const extents = (await kafka.extents(topic)).filter(({ low, high }) => high > low)
  const unread = new Map(extents.map((extent) => [partitionName(extent), extent.high]))
  if (unread.size === 0) return []
  // By place, because a consumer that restarts reads them again.
  const read = new Map<string, Incoming>()
  const reader = consume({
    kafka,
    group,
    topics: [topic],
    log: SILENT,
    maxFailures: 3,
    createStage: async () => ({
      positions: () => [],
      async onBatch(batch) {
        for (const message of batch.messages) read.set(placeOf(message), message)
        const nextOffset = (batch.messages.at(-1)?.offset ?? -1) + 1
        if (nextOffset >= (unread.get(partitionName(batch)) ?? 0)) unread.delete(partitionName(batch))
        if (unread.size === 0) void reader.stop()
      },
    }),
  })
  await reader.done
  return [...read.values()]
}
