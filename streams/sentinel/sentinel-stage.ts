import { ENVIRONMENT_MEMORY_MS, EnvironmentJoiner } from '../../analysis/summaries/environments.js'
import type { WindowSummary } from '../../schemas/summary.js'
import { END_OF_INPUT_MS, SentinelCheckpoint } from '../../schemas/topics.js'
import type { Store } from '../../store/store.js'
import { deadLetterTo, readAvro } from '../pipeline/messages.js'
import type { Pipeline } from '../pipeline/pipeline.js'
import { partitionOfEnvironment, SENTINEL_PARTITIONS_HEADER } from '../pipeline/sentinel-shares.js'
import { type Assignment, type Log, type Position, readCheckpoint, type Stage } from '../pipeline/stage.js'
import { endOfWarmUpMs } from '../pipeline/warm-up.js'
import { WindowMerger } from './window-merger.js'

export interface WindowObserver {
  /** After a crash it is given the latest windows again. Faults that end by `warmingUntilMs` are not announced. */
  observe(summary: WindowSummary, warmingUntilMs: number): Promise<void>
  /** A replay's input has ended, and every window has been observed. */
  finish(): Promise<void>
}

export type SentinelAssignment = Pick<Assignment, 'positions' | 'partitionCount' | 'offsetsAt' | 'write' | 'heartbeat'>

export interface SentinelStageOptions {
  pipeline: Pipeline
  assignment: SentinelAssignment
  log: Log
  observer: WindowObserver
  /** Where the observer keeps the windows. */
  store: Store
}

/** A joiner in the state that it had when the windows through `throughMs` had been stored. */
async function restoredJoiner(throughMs: number, { assignment, store }: SentinelStageOptions) {
  const joiner = new EnvironmentJoiner()
  for (const { environment } of await store.environments()) {
    for await (const window of store.windows.each(environment, throughMs - ENVIRONMENT_MEMORY_MS, 0, throughMs)) {
      joiner.remember(window)
      await assignment.heartbeat()
    }
  }
  return joiner
}

async function partitionStage(start: Position, options: SentinelStageOptions): Promise<Stage> {
  const { pipeline, assignment, log, observer } = options
  const { topics, windowMs } = pipeline
  const { closedThroughMs, warmingUntilMs } = readCheckpoint(SentinelCheckpoint, start) ?? {
    closedThroughMs: 0,
    warmingUntilMs: await endOfWarmUpMs(pipeline, assignment),
  }
  const merger = new WindowMerger(await assignment.partitionCount(topics.records), closedThroughMs)
  const joiner = await restoredJoiner(closedThroughMs, options)
  const deadLetter = deadLetterTo(topics.deadLetters, log)
  let readThrough = start.offset

  async function observeOwn(windows: WindowSummary[], partitions: number): Promise<void> {
    for (const window of joiner.join(windows)) {
      if (partitionOfEnvironment(window.environment, partitions) !== start.partition) continue
      await observer.observe(window, warmingUntilMs)
      await assignment.heartbeat()
    }
  }

  return {
    positions() {
      const checkpoint = { version: 1, closedThroughMs: merger.closedThroughMs, warmingUntilMs, readThrough }
      return [{ ...start, offset: Math.min(readThrough, merger.neededOffset), metadata: JSON.stringify(checkpoint) }]
    },
    async onBatch({ messages }) {
      for (const message of messages) {
        const read = readAvro(message, 'partial', 'progress')
        if (read.kind === 'unreadable') await assignment.write([deadLetter(message, read.reason)])
        if (read.kind === 'partial') merger.addPartial(read.value, message.offset)
        if (read.kind === 'progress') {
          const partitions = Number(message.headers[SENTINEL_PARTITIONS_HEADER] ?? 1)
          await observeOwn(merger.addProgress(read.value, message.offset), partitions)
        }
        readThrough = message.offset + 1
      }
      if (merger.closedThroughMs > END_OF_INPUT_MS - windowMs) await observer.finish()
    },
  }
}

/** Reads its partitions of the summaries topic, and hands their environments' whole windows to the observer in order. */
export async function sentinelStage(options: SentinelStageOptions): Promise<Stage> {
  const stages = new Map<number, Stage>()
  for (const start of options.assignment.positions) stages.set(start.partition, await partitionStage(start, options))
  return {
    positions: () => [...stages.values()].flatMap((stage) => stage.positions()),
    onBatch: async (batch) => stages.get(batch.partition)?.onBatch(batch),
  }
}
