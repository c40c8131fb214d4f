import { setTimeout as sleep } from 'node:timers/promises'
import type { Admin, Consumer, ConsumerConfig, Kafka, Producer, SASLOptions } from 'kafkajs'
import type { Config } from '../../schemas/config/config.js'
import { EnvironmentError, messageOf } from '../../schemas/errors.js'
import { MAX_MESSAGE_BYTES } from '../pipeline/messages.js'
import { type Pipeline, type TopicSpec, topicSpecs } from '../pipeline/pipeline.js'
import { type Outgoing, type Position, partitionName } from '../pipeline/stage.js'
import './batches.js'
import { readTls } from '../../io/tls.js'
import { kafkajs } from './kafkajs.js'
import './lazy-encoder.js'
import './quiet-timer.js'
import { socketFactory } from './socket.js'

/** Few, because callers start over from their last commit, or tell their own client to try again. */
const RETRY = { retries: 3, initialRetryTime: 100, maxRetryTime: 1000 }
const CLIENT = { clientId: 'faultline', logLevel: kafkajs.logLevel.NOTHING, connectionTimeout: 5000, retry: RETRY }
const MESSAGE_OVERHEAD_BYTES = 2000
const SETTLE_TIMEOUT_MS = 30_000

export type KafkaSettings = Config['kafka'] & { brokers: string[] }

/** kafkajs sends all that a request holds for one partition as one batch, which must fit the broker's limit. */
function inRequests(messages: Outgoing[]): Outgoing[][] {
  const requests: Outgoing[][] = []
  const filling = new Map<string, { request: number; bytes: number }>()
  for (const message of messages) {
    const size = message.value.length + MESSAGE_OVERHEAD_BYTES
    const last = filling.get(partitionName(message)) ?? { request: 0, bytes: 0 }
    const fits = last.bytes === 0 || last.bytes + size <= MAX_MESSAGE_BYTES
    const next = fits ? { ...last, bytes: last.bytes + size } : { request: last.request + 1, bytes: size }
    filling.set(partitionName(message), next)
    requests[next.request] ??= []
    requests[next.request]?.push(message)
  }
  return requests
}

/** A new topic, and the groups of a broker that has just started, are unknown for a moment. kafkajs does not wait. */
async function retryUntilReady(attempt: () => Promise<unknown>): Promise<void> {
  for (const deadline = Date.now() + SETTLE_TIMEOUT_MS; ; await sleep(50)) {
    try {
      await attempt()
      return
    } catch (error) {
      if (Date.now() > deadline) throw error
    }
  }
}

/** A producer and an admin client. Each failure is an EnvironmentError that names the brokers. */
export class KafkaConnection {
  private readonly kafka: Kafka
  private readonly admin: Admin
  private readonly producer: Producer

  private constructor(readonly settings: KafkaSettings) {
    const { brokers, tls, sasl } = settings
    this.kafka = new kafkajs.Kafka({
      ...CLIENT,
      brokers,
      socketFactory,
      ssl: tls && readTls(tls, 'kafka.tls'),
      sasl: sasl as SASLOptions | undefined,
    })
    this.admin = this.kafka.admin()
    const createPartitioner = kafkajs.Partitioners.DefaultPartitioner
    this.producer = this.kafka.producer({ allowAutoTopicCreation: false, createPartitioner })
  }

  static async open(settings: KafkaSettings): Promise<KafkaConnection> {
    const connection = new KafkaConnection(settings)
    try {
      await connection.explain('connect', () => connection.admin.connect().then(() => connection.producer.connect()))
    } catch (error) {
      await connection.close()
      throw error
    }
    return connection
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.admin.disconnect(), this.producer.disconnect()])
  }

  consumer(config: ConsumerConfig): Consumer {
    const retry = { ...RETRY, retries: 8, restartOnFailure: async () => false }
    return this.kafka.consumer({ ...config, allowAutoTopicCreation: false, retry })
  }

  /** Resolves once every replica in sync has them. Each partition gets its messages in order. */
  async write(messages: Outgoing[]): Promise<void> {
    for (const request of inRequests(messages)) {
      const topicMessages = [...new Set(request.map(({ topic }) => topic))].map((topic) => ({
        topic,
        messages: request.filter((message) => message.topic === topic),
      }))
      await this.explain('write', () => this.producer.sendBatch({ topicMessages, acks: -1 }))
    }
  }

  async ping(): Promise<void> {
    await this.explain('get an answer', () => this.admin.describeCluster())
  }

  topics(): Promise<string[]> {
    return this.explain('list topics', () => this.admin.listTopics())
  }

  /** Creates those that do not exist, and waits until all can be used. */
  async ensureTopics(specs: TopicSpec[]): Promise<void> {
    const existing = new Set(await this.topics())
    for (const { topic, partitions, retentionMs } of specs.filter((spec) => !existing.has(spec.topic))) {
      const configEntries = ['retention.ms', 'segment.ms'].flatMap((name) =>
        // Only whole segments expire, so a quiet topic needs them to roll.
        retentionMs ? [{ name, value: String(retentionMs) }] : [],
      )
      const topics = [{ topic, numPartitions: partitions, configEntries }]
      await this.explain(`create ${topic}`, () => this.admin.createTopics({ topics, waitForLeaders: false }))
    }
    for (const { topic } of specs) await retryUntilReady(() => this.extents(topic))
  }

  /** Makes the pipeline's topics and groups ready for its consumers. */
  async prepare(pipeline: Pipeline): Promise<void> {
    await this.ensureTopics(topicSpecs(pipeline))
    for (const group of Object.values(pipeline.groups)) {
      await retryUntilReady(() => this.positions(group, pipeline.topics.records))
    }
  }

  /** Each partition's first offset, and the offset that its next message will get. */
  async extents(topic: string): Promise<{ topic: string; partition: number; low: number; high: number }[]> {
    const offsets = await this.explain(`read ${topic}`, () => this.admin.fetchTopicOffsets(topic))
    return offsets.map(({ partition, low, high }) => ({ topic, partition, low: Number(low), high: Number(high) }))
  }

  /** For each partition, the offset of the first message stamped at or after this time, else that of the next one. */
  async offsetsAt(topic: string, timeMs: number): Promise<Map<number, number>> {
    // Kafka gives other meanings to times below 1.
    const find = () => this.admin.fetchTopicOffsetsByTimestamp(topic, Math.max(1, Math.floor(timeMs)))
    return new Map(
      (await this.explain(`read ${topic}`, find)).map(({ partition, offset }) => [partition, Number(offset)]),
    )
  }

  async partitionCount(topic: string): Promise<number> {
    return (await this.extents(topic)).length
  }

  /** Where the group resumes each partition. */
  async positions(groupId: string, topic: string): Promise<Position[]> {
    const [commits] = await this.explain(`read ${groupId}`, () => this.admin.fetchOffsets({ groupId, topics: [topic] }))
    return (await this.extents(topic)).map(({ partition, low }) => {
      const commit = commits?.partitions.find((each) => each.partition === partition)
      return {
        topic,
        partition,
        offset: Math.max(low, Number(commit?.offset ?? 0)),
        metadata: commit?.metadata ?? null,
      }
    })
  }

  async memberCount(groupId: string): Promise<number> {
    const { groups } = await this.explain(`read ${groupId}`, () => this.admin.describeGroups([groupId]))
    return groups[0]?.members.length ?? 0
  }

  /** Deletes those that exist. */
  async remove(names: { topics: string[]; groups: string[] }): Promise<void> {
    await this.explain('clean up', async () => {
      const groups = (await this.admin.listGroups()).groups.map(({ groupId }) => groupId)
      await this.admin.deleteGroups(groups.filter((group) => names.groups.includes(group)))
      const topics = (await this.topics()).filter((topic) => names.topics.includes(topic))
      if (topics.length > 0) await this.admin.deleteTopics({ topics })
    })
  }

  private async explain<Result>(action: string, attempt: () => Promise<Result>): Promise<Result> {
    try {
      return await attempt()
    } catch (cause) {
      const reason = messageOf((cause as Partial<AggregateError>).errors?.[0] ?? cause)
      throw new EnvironmentError(`Kafka at ${this.settings.brokers.join(', ')}: cannot ${action}: ${reason}`, { cause })
    }
  }
}
