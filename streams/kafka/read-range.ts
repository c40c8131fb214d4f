import { type Incoming, partitionName, type TopicPartition } from '../pipeline/stage.js'
import type { KafkaConnection } from './connection.js'
import { consume } from './consume.js'

const SILENT = { info() {}, warn() {}, error() {} }

export interface RangeOptions {
  kafka: KafkaConnection
  /** One that nothing else uses. */
  group: string
  topics: string[]
  /** Messages stamped before this are skipped. */
  fromMs: number
  /** Hears of each message once, in each partition's order, and says whether that partition has more of interest. */
  onMessage(message: Incoming): boolean
}

/** Reads up to what the topics hold now. kafkajs reads only as a member of a group; this one commits nothing. */
export async function readRange({ kafka, group, topics, fromMs, onMessage }: RangeOptions): Promise<void> {
  const unread = new Map<string, { next: number; end: number }>()
  for (const topic of topics) {
    const starts = await kafka.offsetsAt(topic, fromMs)
    for (const extent of await kafka.extents(topic)) {
      const next = Math.max(extent.low, starts.get(extent.partition) ?? 0)
      if (next < extent.high) unread.set(partitionName(extent), { next, end: extent.high })
    }
  }
  if (unread.size === 0) return
  const reader = consume({
    kafka,
    group,
    topics,
    log: SILENT,
    maxFailures: 3,
    async createStage({ positions, skipTo, holdBack, caughtUp }) {
      function finish(partitions: TopicPartition[]): void {
        for (const partition of partitions) unread.delete(partitionName(partition))
        holdBack(positions.filter((position) => !unread.has(partitionName(position))))
        if (unread.size === 0) void reader.stop()
      }
      skipTo(positions.map((position) => ({ ...position, offset: unread.get(partitionName(position))?.next ?? 0 })))
      finish([])
      return {
        positions: () => [],
        async onBatch(batch) {
          const range = unread.get(partitionName(batch))
          if (!range) return
          for (const message of batch.messages) {
            if (message.offset < range.next) continue
            const wantsMore = message.offset < range.end && onMessage(message)
            range.next = message.offset + 1
            if (!wantsMore || range.next >= range.end) return finish([batch])
          }
        },
        // A partition may end in transaction markers, which no stage sees.
        onTick: async () => finish(await caughtUp()),
      }
    },
  })
  await reader.done
}

/** All that a small topic holds now. */
export async function readTopic(kafka: KafkaConnection, topic: string, group: string): Promise<Incoming[]> {
  const messages: Incoming[] = []
  await readRange({ kafka, group, topics: [topic], fromMs: 0, onMessage: (message) => messages.push(message) > 0 })
  return messages
}
