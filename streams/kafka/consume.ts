import { setTimeout as sleep } from 'node:timers/promises'
import type { EachBatchPayload } from 'kafkajs'
import { messageOf } from '../../schemas/errors.js'
import type { Log } from '../pipeline/stage.js'
import { describeLoss, type Loss, Membership, type MembershipOptions, TopicChanged } from './membership.js'
import { assignerStating, checkWindow, type MemberWindow, WindowMismatch } from './window-agreement.js'

const SHORT_POLL_MS = 500
const MAX_HEARTBEAT_MS = 3000
/** Kept small, because fetch buffers are most of a busy summarizer's memory. */
const FETCH = { maxBytesPerPartition: 2 ** 20, maxBytes: 2 ** 26 }
const TICKS_PER_IDLE_TIMEOUT = 5
const MAX_TICK_MS = 2000
/** Often enough that a new partition is read within the default lateness. */
const TICKS_PER_TOPIC_CHECK = 10
const MAX_RESTART_PAUSE_MS = 15_000
const GROUP_MOVED_ON = ['REBALANCE_IN_PROGRESS', 'ILLEGAL_GENERATION', 'UNKNOWN_MEMBER_ID']

export interface ConsumeOptions extends Omit<MembershipOptions, 'onLoss' | 'withCommits'> {
  log: Log
  /** Hears of messages that were removed before they were read. They are logged in any case. */
  onLoss?(loss: Loss): Promise<void>
  /** If the group is already running with another window, `done` rejects before anything is read. */
  windowMs?: number
  /** Failures in a row after which `done` rejects. Unset: it never gives up. */
  maxFailures?: number
  /**
   * How long a fetch may wait for messages. With more, an idle consumer costs less and hears of messages as soon, but a
   * stop, a rebalance and `holdBack` take longer.
   */
  pollMs?: number
}

interface RunOptions extends MembershipOptions, Pick<ConsumeOptions, 'pollMs'> {
  window?: MemberWindow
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
async function runConsumer(
  options: RunOptions,
  stopping: AbortSignal,
  onProgress: (step: 'joined' | 'worked') => void,
): Promise<void> {
  const { kafka, group, topics, window } = options
  const { sessionTimeout, idleTimeout } = kafka.settings
  // kafkajs sends heartbeats only between fetches, so the two waits add up.
  const heartbeatInterval = Math.min(MAX_HEARTBEAT_MS, sessionTimeout / 6)
  const maxWaitTimeInMs = Math.ceil(Math.min(options.pollMs ?? SHORT_POLL_MS, sessionTimeout / 5))
  const consumer = kafka.consumer({
    groupId: group,
    sessionTimeout,
    heartbeatInterval,
    maxWaitTimeInMs,
    ...FETCH,
    ...(window && { partitionAssigners: [assignerStating(window)] }),
  })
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

  async function start(current: Membership): Promise<void> {
    if (window) {
      const { isRebalancing, members } = await kafka.describeGroup(group)
      current.ended ||= isRebalancing
      if (current.ended) return
      checkWindow(window, group, members)
    }
    await current.start()
    onProgress('joined')
  }

  async function eachBatch(payload: EachBatchPayload): Promise<void> {
    if (membership) membership.heartbeat = payload.heartbeat
    // kafkajs sends none while a batch waits or is being handled.
    const timer = setInterval(() => payload.heartbeat().catch(() => {}), heartbeatInterval)
    await enqueue((current) => current.read(payload).then(() => onProgress('worked')))
    clearInterval(timer)
  }

  consumer.on(consumer.events.CRASH, ({ payload }) => failure.abort(payload.error))
  consumer.on(consumer.events.END_BATCH_PROCESS, ({ payload }) => enqueue((current) => current.passed(payload)))
  consumer.on(consumer.events.GROUP_JOIN, ({ payload }) => {
    if (membership) membership.ended = true
    membership = new Membership(options, consumer, payload.memberAssignment)
    return enqueue(start)
  })

  const over = AbortSignal.any([stopping, failure.signal])
  const tickMs = Math.min(MAX_TICK_MS, idleTimeout / TICKS_PER_IDLE_TIMEOUT)
  try {
    await consumer.connect()
    await consumer.subscribe({ topics, fromBeginning: true })
    await consumer.run({ autoCommit: false, eachBatch })
    for (let ticks = 1; !over.aborted; ticks++) {
      await sleep(tickMs, undefined, { signal: over }).catch(() => {})
      await enqueue(async (current) => {
        await current.tick()
        if (ticks % TICKS_PER_TOPIC_CHECK === 0) await current.checkTopics()
        onProgress('worked')
      })
    }
  } finally {
    if (membership) membership.ended = true
    await consumer.disconnect().catch(() => {})
    await queue
  }
  failure.signal.throwIfAborted()
}

/** Keeps a stage running in a consumer group. After any failure it starts a new one from the last commit. */
export function consume(options: ConsumeOptions): Consuming {
  const { group, log, windowMs, maxFailures = Number.POSITIVE_INFINITY } = options
  const runOptions: RunOptions = {
    ...options,
    window: windowMs === undefined ? undefined : { windowMs, startedAtMs: Date.now() },
    withCommits: new Set(),
    async onLoss(loss) {
      log.error({ group, reason: describeLoss(loss) }, 'messages were lost')
      await options.onLoss?.(loss)
    },
  }
  const stopping = new AbortController()
  let ready = false

  async function keepRunning(): Promise<void> {
    for (let failures = 1; !stopping.signal.aborted; failures++) {
      const startedAtMs = Date.now()
      try {
        // After a failure, joining does not show that the cause has gone.
        await runConsumer(runOptions, stopping.signal, (step) => {
          ready ||= step === 'worked' || failures === 1
        })
      } catch (error) {
        if (error instanceof WindowMismatch) throw error
        ready = false
        if (Date.now() - startedAtMs > 60_000) failures = 1
        if (failures >= maxFailures) throw error
        const fields = { group, reason: messageOf(error) }
        if (error instanceof TopicChanged) log.info(fields, 'a topic has changed, so a consumer rejoins its group')
        else log.error(fields, 'a consumer failed and will resume from its last commit')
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
