import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf } from '../../schemas/errors.js'
import type { Assignment, Log, Stage } from '../pipeline/stage.js'
import type { KafkaConnection } from './connection.js'
import { Membership } from './membership.js'

const SHORT_POLL_MS = 500
const MAX_LONG_POLL_MS = 3000
const MAX_HEARTBEAT_MS = 3000
const FETCH = { maxBytesPerPartition: 2 ** 22, maxBytes: 2 ** 26 }
const TICKS_PER_IDLE_TIMEOUT = 5
const MAX_TICK_MS = 2000
const MAX_RESTART_PAUSE_MS = 15_000
const GROUP_MOVED_ON = ['REBALANCE_IN_PROGRESS', 'ILLEGAL_GENERATION', 'UNKNOWN_MEMBER_ID']

export interface ConsumeOptions {
  kafka: KafkaConnection
  group: string
  topics: string[]
  createStage(assignment: Assignment): Promise<Stage>
  log: Log
  /** Failures in a row after which `done` rejects. Unset: it never gives up. */
  maxFailures?: number
  /** An idle consumer then costs less, and hears of messages as soon. But a stop, a rebalance and `holdBack` take longer. */
  longPoll?: boolean
}

export interface Consuming {
  isReady(): boolean
  done: Promise<void>
  /** Finishes the batch in hand, commits and leaves the group. */
  stop(): Promise<void>
}

function groupMovedOn(error: unknown): boolean {
  const { type = '', cause } = error as { type?: string; cause?: unknown }
  return GROUP_MOVED_ON.includes(type) || (cause instanceof Error && groupMovedOn(cause))
}

/** Runs one consumer until it is stopped or anything fails. */
async function runConsumer(options: ConsumeOptions, stopping: AbortSignal, onReady: () => void): Promise<void> {
  const { kafka, group, topics, createStage } = options
  const { sessionTimeout, idleTimeout } = kafka.settings
  // kafkajs sends heartbeats only between fetches, so the two waits add up.
  const heartbeatInterval = Math.min(MAX_HEARTBEAT_MS, sessionTimeout / 6)
  const maxWaitTimeInMs = Math.ceil(options.longPoll ? Math.min(MAX_LONG_POLL_MS, sessionTimeout / 5) : SHORT_POLL_MS)
  const consumer = kafka.consumer({ groupId: group, sessionTimeout, heartbeatInterval, maxWaitTimeInMs, ...FETCH })
  const failure = new AbortController()
  let membership: Membership | undefined
  let queue = Promise.resolve()

  // No error reaches kafkajs, which would hand the same batch to a stage that has already taken part of it.
  function enqueue(task: (current: Membership) => Promise<void> | void): Promise<void> {
    const current = membership
    queue = queue.then(async () => {
      if (!current || current.ended || failure.signal.aborted) return
      try {
        await task(current)
      } catch (error) {
        current.ended = true
        if (!groupMovedOn(error)) failure.abort(error)
      }
    })
    return queue
  }

  consumer.on(consumer.events.CRASH, ({ payload }) => failure.abort(payload.error))
  consumer.on(consumer.events.END_BATCH_PROCESS, ({ payload }) => enqueue((current) => current.passed(payload)))
  consumer.on(consumer.events.GROUP_JOIN, ({ payload }) => {
    if (membership) membership.ended = true
    membership = new Membership(kafka, consumer, payload.memberAssignment)
    return enqueue((current) => current.start(group, createStage).then(onReady))
  })

  const over = AbortSignal.any([stopping, failure.signal])
  const tickMs = Math.min(MAX_TICK_MS, idleTimeout / TICKS_PER_IDLE_TIMEOUT)
  try {
    await consumer.connect()
    await consumer.subscribe({ topics, fromBeginning: true })
    await consumer.run({ autoCommit: false, eachBatch: (payload) => enqueue((current) => current.read(payload)) })
    while (!over.aborted) {
      await sleep(tickMs, undefined, { signal: over }).catch(() => {})
      await enqueue((current) => current.tick())
    }
  } finally {
    if (membership) membership.ended = true
    await consumer.disconnect().catch(() => {})
  }
  failure.signal.throwIfAborted()
}

/** Keeps a stage running in a consumer group. After any failure it starts a new one from the last commit. */
export function consume(options: ConsumeOptions): Consuming {
  const { group, log, maxFailures = Number.POSITIVE_INFINITY } = options
  const stopping = new AbortController()
  let ready = false

  async function keepRunning(): Promise<void> {
    for (let failures = 1; !stopping.signal.aborted; failures++) {
      const startedAtMs = Date.now()
      try {
        await runConsumer(options, stopping.signal, () => {
          ready = true
        })
      } catch (error) {
        ready = false
        if (Date.now() - startedAtMs > 60_000) failures = 1
        if (failures >= maxFailures) throw error
        log.error({ group, reason: messageOf(error) }, 'a consumer failed and will resume from its last commit')
        const pauseMs = Math.min(MAX_RESTART_PAUSE_MS, 250 * 2 ** failures)
        await sleep(pauseMs, undefined, { signal: stopping.signal }).catch(() => {})
      }
    }
  }

  const done = keepRunning()
  return {
    isReady: () => ready,
    done,
    async stop() {
      stopping.abort()
      await Promise.allSettled([done])
    },
  }
}
