import { once } from 'node:events'
import { Worker } from 'node:worker_threads'
import { EnvironmentError, messageOf } from '../../schemas/errors.js'
import type { SentinelAssignment } from '../../streams/sentinel/sentinel-stage.js'
import type { Lifetime } from '../lifetime.js'
import { answerWithin } from '../probes.js'
import type { Analysis, AnalysisOptions, WindowListener } from './analysis.js'
import { connectThreads, withBuffers } from './remote-calls.js'
import type { MainFunctions, ThreadFunctions } from './thread-entry.js'

const CLOSE_TIMEOUT_MS = 5000

/** Runs the analysis on a thread of its own, so that it cannot delay heartbeats, ingest or probes. */
export async function startAnalysisThread(
  lifetime: Lifetime,
  { pipeline, log, publish, onFull }: Omit<AnalysisOptions, 'store'> & Pick<MainFunctions, 'onFull'>,
): Promise<Analysis> {
  const worker = new Worker(new URL('./thread-entry.js', import.meta.url), { workerData: pipeline })
  let current: { assignment: SentinelAssignment; listener: WindowListener }
  const thread = connectThreads<ThreadFunctions>(worker, {
    partitionCount: (topic) => current.assignment.partitionCount(topic),
    offsetsAt: (topic, timeMs) => current.assignment.offsetsAt(topic, timeMs),
    write: (messages) => current.assignment.write(withBuffers(messages)),
    heartbeat: () => current.assignment.heartbeat(),
    onWindow: (counts) => current.listener.onWindow(counts),
    info: (fields, message) => log.info(fields, message),
    warn: (fields, message) => log.warn(fields, message),
    error: (fields, message) => log.error(fields, message),
    publish,
    onFull,
  } satisfies MainFunctions)
  lifetime.dependOn(
    once(worker, 'error').then(([error]) => {
      throw new EnvironmentError(`the analysis thread failed: ${messageOf(error)}`)
    }),
  )
  lifetime.ending.addEventListener('abort', () => thread.beginStopping().catch(() => {}))
  lifetime.defer(() => answerWithin(CLOSE_TIMEOUT_MS, thread.close()).finally(() => worker.terminate()))

  let lastActivityId = 0
  return {
    activityNames: await lifetime.during(thread.open()),
    callTool: thread.callTool,
    runActivity(name, args, signal) {
      const id = ++lastActivityId
      const cancel = (): void => void thread.cancelActivity(id).catch(() => {})
      signal.addEventListener('abort', cancel)
      // An activity that waits for the store runs many times under one signal.
      return thread.runActivity(id, name, args).finally(() => signal.removeEventListener('abort', cancel))
    },
    async sentinelStage(assignment, listener) {
      current = { assignment, listener }
      let positions = await thread.startStage(assignment.positions)
      return {
        positions: () => positions,
        async onBatch(batch) {
          positions = await thread.onBatch(batch)
        },
      }
    },
  }
}
