import type { Consumer, EachBatchPayload, IMemberAssignment, KafkaMessage } from 'kafkajs'
import { type Assignment, type Incoming, type Position, partitionName, type Stage } from '../pipeline/stage.js'
import type { KafkaConnection } from './connection.js'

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
  private stage?: Stage
  private readonly nextOffsets = new Map<string, number>()
  private readonly skippedTo = new Map<string, number>()
  private committed = ''
  private heartbeat = async (): Promise<void> => {}

  constructor(
    private readonly kafka: KafkaConnection,
    private readonly consumer: Consumer,
    private readonly partitions: IMemberAssignment,
  ) {}

  async start(group: string, createStage: (assignment: Assignment) => Promise<Stage>): Promise<void> {
    const { kafka, consumer } = this
    const positions: Position[] = []
    for (const [topic, partitions] of Object.entries(this.partitions)) {
      positions.push(...(await kafka.positions(group, topic)).filter(({ partition }) => partitions.includes(partition)))
    }
    for (const position of positions) this.nextOffsets.set(partitionName(position), position.offset)
    consumer.resume(consumer.paused())
    this.stage = await createStage({
      positions,
      partitionCount: (topic) => kafka.partitionCount(topic),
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

  async read({ batch, heartbeat }: EachBatchPayload): Promise<void> {
    const { topic, partition } = batch
    const { fetchedOffset } = batch as unknown as { fetchedOffset: string }
    if (Number(fetchedOffset) < (this.skippedTo.get(partitionName(batch)) ?? 0)) return
    // With several brokers, kafkajs can deliver a fetch from before the rebalance. Taking it would skip messages.
    if (Number(fetchedOffset) > (this.nextOffsets.get(partitionName(batch)) ?? -1)) {
      throw new Error(`${partitionName(batch)} skipped ahead to offset ${fetchedOffset}`)
    }
    this.heartbeat = heartbeat
    const messages = batch.messages.map((message) => incoming(topic, partition, message))
    await this.stage?.onBatch({ topic, partition, messages, behind: Number(batch.offsetLag()) > 0 })
  }

  /** Also called for batches that hold only transaction markers, which no stage sees. */
  passed(batch: { topic: string; partition: number; lastOffset: string }): void {
    const name = partitionName(batch)
    this.nextOffsets.set(name, Math.max(this.skippedTo.get(name) ?? 0, Number(batch.lastOffset) + 1))
  }

  async tick(): Promise<void> {
    await this.stage?.onTick?.()
    await this.commit(this.stage?.positions() ?? [])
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
  }
}
