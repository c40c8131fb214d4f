import { ENVIRONMENT_MEMORY_MS, EnvironmentJoiner } from '../../analysis/summaries/environments.js'
import type { WindowSummary } from '../../schemas/summary.js'
import { END_OF_INPUT_MS, SentinelCheckpoint } from '../../schemas/topics.js'
import type { Store } from '../../store/store.js'
import { deadLetterTo, readAvro } from '../pipeline/messages.js'
import type { Pipeline } from '../pipeline/pipeline.js'
import { type Assignment, type Log, readCheckpoint, type Stage } from '../pipeline/stage.js'
import { endOfWarmUpMs } from '../pipeline/warm-up.js'
import { WindowMerger } from './window-merger.js'

export interface WindowObserver {
  /** After a crash it is given the latest windows again. Faults that end by `warmingUntilMs` are no news. */
  observe(summary: WindowSummary, warmingUntilMs: number): Promise<void>
  /** A replay's input has ended, and every window has been observed. */
  finish(): Promise<void>
}

/** A joiner in the state that it had when the windows through `throughMs` had been stored. */
async function restoredJoiner(throughMs: number, { heartbeat }: Assignment, store?: Store): Promise<EnvironmentJoiner> {
  const joiner = new EnvironmentJoiner()
  if (!store) return joiner
  for (const { environment } of await store.environments()) {
    for await (const window of store.windows.each(environment, throughMs - ENVIRONMENT_MEMORY_MS, 0, throughMs)) {
      joiner.remember(window)
      await heartbeat()
    }
  }
  return joiner
}

/** Reads the summaries topic, and hands whole windows to the observer in order. `store` is where that keeps them. */
export async function sentinelStage(
  pipeline: Pipeline,
  assignment: Assignment,
  log: Log,
  observer: WindowObserver,
  store?: Store,
): Promise<Stage> {
  const { topics, windowMs } = pipeline
  const start = assignment.positions.find(({ partition }) => partition === 0)
  // Another sentinel has the partition, and this one stands by.
  if (!start) return { positions: () => [], onBatch: async () => {} }

  const { closedThroughMs, warmingUntilMs } = readCheckpoint(SentinelCheckpoint, start) ?? {
    closedThroughMs: 0,
    warmingUntilMs: await endOfWarmUpMs(pipeline, assignment),
  }
  const merger = new WindowMerger(await assignment.partitionCount(topics.records), closedThroughMs)
  const joiner = await restoredJoiner(closedThroughMs, assignment, store)
  const deadLetter = deadLetterTo(topics.deadLetters, log)
  let nextOffset = start.offset
  return {
    positions() {
      const metadata = JSON.stringify({ version: 1, closedThroughMs: merger.closedThroughMs, warmingUntilMs })
      return [{ ...start, offset: Math.min(nextOffset, merger.neededOffset), metadata }]
    },
    async onBatch({ partition, messages }) {
      if (partition !== start.partition) return
      for (const message of messages) {
        const read = readAvro(message, 'partial', 'progress')
        if (read.kind === 'unreadable') await assignment.write([deadLetter(message, read.reason)])
        if (read.kind === 'partial') merger.addPartial(read.value, message.offset)
        for (const window of read.kind === 'progress'
          ? joiner.join(merger.addProgress(read.value, message.offset))
          : []) {
          await observer.observe(window, warmingUntilMs)
          await assignment.heartbeat()
        }
        nextOffset = message.offset + 1
      }
      if (merger.closedThroughMs > END_OF_INPUT_MS - windowMs) await observer.finish()
    },
  }
}
