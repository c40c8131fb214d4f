import type { Consumer, EachBatchPayload, IMemberAssignment, KafkaMessage } from 'kafkajs'
import { type Assignment, type Incoming, type Position, partitionName, type Stage } from '../pipeline/stage.js'
import type { KafkaConnection } from './connection.js'

/** Messages that were removed from Kafka before a group had read them. */
export interface Loss {
  topic: string
  /** Absent if the topic was deleted, since the number is then unknown. */
  expiredMessages?: number
}

export const describeLoss = ({ topic, expiredMessages }: Loss): string =>
  expiredMessages === undefined
    ? `The topic ${topic} was deleted, with any messages that had not been read.`
    : `Kafka's retention removed unread messages of ${topic}: ${expiredMessages}.`

/** A topic has changed, and the consumer must join its group again to see it as it is. */
export class TopicChanged extends Error {}

export interface MembershipOptions {
  kafka: KafkaConnection
  group: string
  topics: string[]
  createStage(assignment: Assignment): Promise<Stage>
  onLoss(loss: Loss): Promise<void>
  /** The partitions on which the group is known to have committed. It is kept from one membership to the next. */
  withCommits: Set<string>
}

function incoming(topic: string, partition: number, message: KafkaMessage): Incoming {
  const timestampMs = Number(message.timestamp)
  return {
    topic,
    partition,
    offset: Number(message.offset),
    arrivedAtMs: timestampMs > 0 ? Math.min(timestampMs, Date.now()) : Date.now(),
    value: message.value ?? Buffer.alloc(0),
    headers: Object.fromEntries(Object.entries(message.headers ?? {}).map(([name, value]) => [name, String(value)])),
  }
}

/** A stage and its partitions, from one join of the group to the next. */
export class Membership {
  /** The group has moved on, so this stage must read and commit no more. */
  ended = false
  /** Rejects once the group is rebalancing. kafkajs hands it out only with a batch. */
  heartbeat = async (): Promise<void> => {}
  private stage?: Stage
  private readonly nextOffsets = new Map<string, number>()
  private readonly skippedTo = new Map<string, number>()
  /** The partitions whose batch in hand was dropped. It will be fetched again, so they are not caught up. */
  private readonly dropped = new Set<string>()
  /** Of the topics that the group reads, and those that the stage has asked about. */
  private readonly partitionCounts = new Map<string, number>()
  private committed = ''

  constructor(
    private readonly options: MembershipOptions,
    private readonly consumer: Consumer,
    private readonly partitions: IMemberAssignment,
  ) {}

  async start(): Promise<void> {
    const { consumer } = this
    const { kafka, topics, createStage } = this.options
    const positions: Position[] = []
    for (const topic of topics) {
      this.partitionCounts.set(topic, await kafka.partitionCount(topic))
      positions.push(...(await this.resume(topic)))
    }
    consumer.resume(consumer.paused())
    this.stage = await createStage({
      positions,
      partitionCount: async (topic) => {
        const count = this.partitionCounts.get(topic) ?? (await kafka.partitionCount(topic))
        this.partitionCounts.set(topic, count)
        return count
      },
      offsetsAt: (topic, timeMs) => kafka.offsetsAt(topic, timeMs),
      skipTo: (ahead) => this.skipTo(ahead),
      write: (messages) => kafka.write(messages),
      commit: (reached) => this.commit(reached),
      heartbeat: () => this.heartbeat(),
      holdBack(held) {
        consumer.resume(consumer.paused())
        consumer.pause(held.map(({ topic, partition }) => ({ topic, partitions: [partition] })))
      },
      caughtUp: async () => {
        const extents = []
        for (const topic of Object.keys(this.partitions)) extents.push(...(await kafka.extents(topic)))
        return extents.filter((extent) => (this.nextOffsets.get(partitionName(extent)) ?? -1) >= extent.high)
      },
    })
  }

  async read({ batch }: EachBatchPayload): Promise<void> {
    const { topic, partition } = batch
    const { fetchedOffset } = batch as unknown as { fetchedOffset: string }
    if (Number(fetchedOffset) < (this.skippedTo.get(partitionName(batch)) ?? 0)) {
      this.dropped.add(partitionName(batch))
      return
    }
    // With several brokers, kafkajs can deliver a fetch from before the rebalance. Taking it would skip messages.
    if (Number(fetchedOffset) > (this.nextOffsets.get(partitionName(batch)) ?? -1)) {
      throw new Error(`${partitionName(batch)} skipped ahead to offset ${fetchedOffset}`)
    }
    const messages = batch.messages.map((message) => incoming(topic, partition, message))
    await this.stage?.onBatch({ topic, partition, messages, behind: Number(batch.offsetLag()) > 0 })
  }

  /** Also called for batches that hold only transaction markers, which no stage sees. */
  passed(batch: { topic: string; partition: number; lastOffset: string }): void {
    const name = partitionName(batch)
    if (this.dropped.delete(name)) return
    this.nextOffsets.set(name, Math.max(this.skippedTo.get(name) ?? 0, Number(batch.lastOffset) + 1))
  }

  async tick(): Promise<void> {
    await this.stage?.onTick?.()
    await this.commit(this.stage?.positions() ?? [])
  }

  /** Throws if a topic has gained partitions, or no longer holds the offsets that come next. */
  async checkTopics(): Promise<void> {
    for (const [topic, count] of this.partitionCounts) {
      const extents = await this.options.kafka.extents(topic)
      if (extents.length !== count)
        throw new TopicChanged(`${topic} had ${count} partitions, and has ${extents.length}`)
      for (const extent of extents) {
        const next = this.nextOffsets.get(partitionName(extent)) ?? extent.low
        if (next < extent.low) throw new TopicChanged(`unread messages of ${topic} have expired`)
        if (next > extent.high) throw new TopicChanged(`${topic} was deleted and made again`)
      }
    }
  }

  /** Moves to where each of the topic's assigned partitions resumes, and reports what was lost since the commit. */
  private async resume(topic: string): Promise<Position[]> {
    const { kafka, group, onLoss, withCommits } = this.options
    const points = await kafka.resumePoints(group, topic)
    // Deleting a topic deletes its commits. One that is made later, from an old position, lies past the end.
    const wasDeleted = points.some(({ committedOffset, ...position }) =>
      committedOffset === undefined ? withCommits.has(partitionName(position)) : committedOffset > position.offset,
    )
    if (wasDeleted) await onLoss({ topic })
    const positions: Position[] = []
    let expiredMessages = 0
    for (const { committedOffset, ...position } of points) {
      if (committedOffset === undefined) withCommits.delete(partitionName(position))
      else withCommits.add(partitionName(position))
      if (!this.partitions[topic]?.includes(position.partition)) continue
      positions.push(position)
      this.nextOffsets.set(partitionName(position), position.offset)
      if (committedOffset === undefined || committedOffset === position.offset) continue
      expiredMessages += Math.max(0, position.offset - committedOffset)
      this.consumer.seek({ ...position, offset: String(position.offset) })
    }
    if (expiredMessages > 0) await onLoss({ topic, expiredMessages })
    return positions
  }

  /** A fetch from the old offset may already be under way, and `read` drops what it brings. */
  private skipTo(positions: Position[]): void {
    for (const { topic, partition, offset } of positions) {
      const name = partitionName({ topic, partition })
      if (offset <= (this.nextOffsets.get(name) ?? offset)) continue
      this.consumer.seek({ topic, partition, offset: String(offset) })
      this.skippedTo.set(name, offset)
      this.nextOffsets.set(name, offset)
    }
  }

  private async commit(positions: Position[]): Promise<void> {
    const text = JSON.stringify(positions)
    if (this.ended || positions.length === 0 || text === this.committed) return
    await this.consumer.commitOffsets(positions.map((position) => ({ ...position, offset: String(position.offset) })))
    this.committed = text
    for (const position of positions) this.options.withCommits.add(partitionName(position))
  }
}
