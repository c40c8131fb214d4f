import { setTimeout as sleep } from 'node:timers/promises'
import type { Admin, Consumer, ConsumerConfig, Kafka, Producer, SASLOptions } from 'kafkajs'
import type { Config } from '../../schemas/config/config.js'
import { EnvironmentError, messageOf, rootCause } from '../../schemas/errors.js'
import { MAX_MESSAGE_BYTES } from '../pipeline/messages.js'
import { type Pipeline, type TopicSpec, topicSpecs } from '../pipeline/pipeline.js'
import { type Outgoing, type Position, partitionName } from '../pipeline/stage.js'
import './batches.js'
import { readTls } from '../../io/tls.js'
import { kafkajs } from './kafkajs.js'
import './lazy-encoder.js'
import './patches.js'
import { socketFactory } from './socket.js'

/** Few, because callers start over from their last commit, or tell their own client to try again. */
const RETRY = { retries: 3, initialRetryTime: 100, maxRetryTime: 1000 }
const CLIENT = { clientId: 'faultline', logLevel: kafkajs.logLevel.NOTHING, connectionTimeout: 5000, retry: RETRY }
const MESSAGE_OVERHEAD_BYTES = 2000
const SETTLE_TIMEOUT_MS = 30_000
/** How soon the producer learns of added partitions. */
const METADATA_MAX_AGE_MS = 2000
/** Only whole segments expire, so a message outlives its topic's retention by up to one segment's time. */
const SEGMENTS_PER_RETENTION = 12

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
async function retryUntilReady(attempt: () => Promise<unknown>, closed: AbortSignal): Promise<void> {
  for (const deadline = Date.now() + SETTLE_TIMEOUT_MS; ; await sleep(50)) {
    try {
      await attempt()
      return
    } catch (error) {
      if (closed.aborted || Date.now() > deadline) throw error
    }
  }
}

const isDisconnection = (error: unknown): boolean => rootCause(error) instanceof kafkajs.KafkaJSConnectionError

const retentionEntries = (retentionMs: number): { name: string; value: string }[] => [
  { name: 'retention.ms', value: String(retentionMs) },
  { name: 'segment.ms', value: String(Math.ceil(retentionMs / SEGMENTS_PER_RETENTION)) },
]

/** A producer and an admin client. Each failure is an EnvironmentError that names the brokers. */
export class KafkaConnection {
  private readonly closing = new AbortController()
  private readonly kafka: Kafka
  private readonly admin: Admin
  private readonly producer: Producer
  /** The topics that this process depends on, each with the number of partitions that it last had. */
  private readonly ensured = new Map<string, TopicSpec>()

  private constructor(readonly settings: KafkaSettings) {
    const { brokers, tls, sasl } = settings
    this.kafka = new kafkajs.Kafka({
      ...CLIENT,
      brokers,
      socketFactory: socketFactory(this.closing.signal),
      ssl: tls && readTls(tls, 'kafka.tls'),
      // A copy, because kafkajs adds a function to it, and the configuration must stay fit to pass to another thread.
      sasl: sasl && ({ ...sasl } as SASLOptions),
    })
    this.admin = this.kafka.admin()
    const createPartitioner = kafkajs.Partitioners.DefaultPartitioner
    this.producer = this.kafka.producer({
      allowAutoTopicCreation: false,
      createPartitioner,
      metadataMaxAge: METADATA_MAX_AGE_MS,
    })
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

  /** Stop its consumers first. A call that is still under way fails. */
  async close(): Promise<void> {
    await Promise.allSettled([this.admin.disconnect(), this.producer.disconnect()])
    // kafkajs would reconnect for that call, and the socket would keep the process alive until the broker dropped it.
    this.closing.abort(new Error('the connection has been closed'))
  }

  consumer(config: ConsumerConfig): Consumer {
    const retry = { ...RETRY, retries: 8, restartOnFailure: async () => false }
    return this.kafka.consumer({ ...config, allowAutoTopicCreation: false, retry })
  }

  /** Resolves once every replica in sync has them. Each partition gets its messages in order. */
  async write(messages: Outgoing[]): Promise<void> {
    for (const request of inRequests(messages)) {
      const topics = [...new Set(request.map(({ topic }) => topic))]
      const topicMessages = topics.map((topic) => ({
        topic,
        messages: request.filter((message) => message.topic === topic),
      }))
      const send = async (): Promise<void> => {
        const receipts = await this.producer.sendBatch({ topicMessages, acks: -1 })
        // kafkajs silently drops the messages for a partition that it does not know.
        const written = new Set(receipts.map(({ topicName: topic, partition }) => partitionName({ topic, partition })))
        const dropped = request.find((message) => !written.has(partitionName(message)))
        if (dropped) throw new Error(`there is no partition ${partitionName(dropped)}`)
      }
      await this.explain('write', send, topics)
    }
  }

  topics(): Promise<string[]> {
    return this.explain('list topics', () => this.admin.listTopics())
  }

  /** Creates those that do not exist, and waits until all can be used. `restoreTopics` makes them again. */
  async ensureTopics(specs: TopicSpec[]): Promise<void> {
    for (const spec of specs) this.ensured.set(spec.topic, { ...spec })
    await this.restoreTopics()
    for (const { topic } of specs) await retryUntilReady(() => this.extents(topic), this.closing.signal)
  }

  /** Creates the ensured topics that do not exist, and gives their names. */
  async restoreTopics(): Promise<string[]> {
    const existing = new Set(await this.topics())
    const missing = [...this.ensured.values()].filter(({ topic }) => !existing.has(topic))
    for (const { topic, partitions, retentionMs } of missing) {
      const configEntries = retentionMs ? retentionEntries(retentionMs) : []
      const topics = [{ topic, numPartitions: partitions, configEntries }]
      await this.explain(`create ${topic}`, () => this.admin.createTopics({ topics, waitForLeaders: false }))
    }
    return missing.map(({ topic }) => topic)
  }

  /** Gives a topic its retention, if it still has `formerMs` as both its retention and its segments' time. */
  async updateRetention(topic: string, formerMs: number, retentionMs: number): Promise<void> {
    await this.explain(`set the retention of ${topic}`, async () => {
      const resource = { type: kafkajs.ConfigResourceTypes.TOPIC, name: topic }
      const { resources } = await this.admin.describeConfigs({ resources: [resource], includeSynonyms: false })
      const overrides = (resources[0]?.configEntries ?? [])
        .filter(({ configSource }) => configSource === kafkajs.ConfigSource.TOPIC_CONFIG)
        .map(({ configName: name, configValue: value }) => ({ name, value }))
      const entries = retentionEntries(retentionMs)
      if (!entries.every(({ name }) => overrides.some((one) => one.name === name && Number(one.value) === formerMs)))
        return
      // This call replaces all of the topic's overrides.
      const others = overrides.filter((one) => !entries.some(({ name }) => name === one.name))
      await this.admin.alterConfigs({
        validateOnly: false,
        resources: [{ ...resource, configEntries: [...others, ...entries] }],
      })
    })
  }

  /** Makes the pipeline's topics and groups ready for its consumers. */
  async prepare(pipeline: Pipeline): Promise<void> {
    await this.ensureTopics(topicSpecs(pipeline))
    for (const group of Object.values(pipeline.groups)) {
      await retryUntilReady(() => this.positions(group, pipeline.topics.records), this.closing.signal)
    }
  }

  /** Each partition's first offset, and the offset that its next message will get. */
  async extents(topic: string): Promise<{ topic: string; partition: number; low: number; high: number }[]> {
    const offsets = await this.explain(`read ${topic}`, () => this.admin.fetchTopicOffsets(topic), [topic])
    const spec = this.ensured.get(topic)
    if (spec) spec.partitions = offsets.length
    return offsets.map(({ partition, low, high }) => ({ topic, partition, low: Number(low), high: Number(high) }))
  }

  /** For each partition, the offset of the first message stamped at or after this time, else that of the next one. */
  async offsetsAt(topic: string, timeMs: number): Promise<Map<number, number>> {
    // Kafka gives other meanings to times below 1.
    const find = () => this.admin.fetchTopicOffsetsByTimestamp(topic, Math.max(1, Math.floor(timeMs)))
    return new Map(
      (await this.explain(`read ${topic}`, find, [topic])).map(({ partition, offset }) => [partition, Number(offset)]),
    )
  }

  async partitionCount(topic: string): Promise<number> {
    return (await this.extents(topic)).length
  }

  /** Where the group resumes each partition. */
  async positions(groupId: string, topic: string): Promise<Position[]> {
    return (await this.resumePoints(groupId, topic)).map(({ committedOffset: _, ...position }) => position)
  }

  /** As `positions`, with each commit's own offset, which the partition may no longer hold. */
  async resumePoints(groupId: string, topic: string): Promise<(Position & { committedOffset?: number })[]> {
    const fetchCommits = () => this.admin.fetchOffsets({ groupId, topics: [topic] })
    const [commits] = await this.explain(`read ${groupId}`, fetchCommits, [topic])
    return (await this.extents(topic)).map(({ partition, low, high }) => {
      const commit = commits?.partitions.find((each) => each.partition === partition && Number(each.offset) >= 0)
      const committedOffset = commit && Number(commit.offset)
      // A commit past the end was made on an earlier topic of the same name.
      const isValid = committedOffset !== undefined && committedOffset <= high
      const offset = isValid ? Math.max(low, committedOffset) : low
      return { topic, partition, offset, metadata: isValid ? (commit?.metadata ?? null) : null, committedOffset }
    })
  }

  /** Each member's metadata, which is known only while the group is not rebalancing. */
  async describeGroup(groupId: string): Promise<{ isRebalancing: boolean; members: Buffer[] }> {
    const { groups } = await this.explain(`read ${groupId}`, () => this.admin.describeGroups([groupId]))
    const { state = 'Empty', members = [] } = groups[0] ?? {}
    return { isRebalancing: state.endsWith('Rebalance'), members: members.map(({ memberMetadata }) => memberMetadata) }
  }

  async memberCount(groupId: string): Promise<number> {
    return (await this.describeGroup(groupId)).members.length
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

  /** kafkajs does not say which topic is missing, so on a failure the action's `topics` are looked up. */
  private async explain<Result>(
    action: string,
    attempt: () => Promise<Result>,
    topics: string[] = [],
  ): Promise<Result> {
    try {
      return await attempt()
    } catch (cause) {
      const existing = topics.length > 0 && !isDisconnection(cause) ? await this.topics().catch(() => topics) : topics
      const missing = topics.find((topic) => !existing.includes(topic))
      const reason = missing
        ? `there is no topic ${missing}`
        : messageOf((cause as Partial<AggregateError>).errors?.[0] ?? cause)
      throw new EnvironmentError(`Kafka at ${this.settings.brokers.join(', ')}: cannot ${action}: ${reason}`, { cause })
    }
  }
}
