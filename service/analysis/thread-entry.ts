// The analysis thread. thread.ts starts it.
import { type MessagePort, parentPort, workerData } from 'node:worker_threads'
import type { Diagnosis } from '../../schemas/diagnosis.js'
import { openLiveStore } from '../../store/open.js'
import type { Store } from '../../store/store.js'
import type { Pipeline } from '../../streams/pipeline/pipeline.js'
import type { Batch, Log, Position, Stage } from '../../streams/pipeline/stage.js'
import type { SentinelAssignment } from '../../streams/sentinel/sentinel-stage.js'
import { type Analysis, createAnalysis, type WindowListener } from './analysis.js'
import { connectThreads, withBuffers } from './remote-calls.js'

export interface MainFunctions extends Omit<SentinelAssignment, 'positions'>, Log, Pick<WindowListener, 'onWindow'> {
  publish(diagnosis: Diagnosis): Promise<void>
  onFull(reason: string): void
}

const pipeline: Pipeline = workerData
const cancellations = new Map<number, AbortController>()
const stopping = new AbortController()
let store: Store
let analysis: Analysis
/** A process has one sentinel consumer, and that has one stage at a time. */
let stage: Stage

const functions = {
  async open(): Promise<string[]> {
    store = await openLiveStore(pipeline.config, main.onFull)
    analysis = createAnalysis({ pipeline, store, log: main, publish: main.publish, stopping: stopping.signal })
    return analysis.activityNames
  },
  async startStage(positions: Position[]): Promise<Position[]> {
    const { partitionCount, offsetsAt, write, heartbeat, onWindow } = main
    stage = await analysis.sentinelStage({ positions, partitionCount, offsetsAt, write, heartbeat }, { onWindow })
    return stage.positions()
  },
  async onBatch(batch: Batch): Promise<Position[]> {
    await stage.onBatch({ ...batch, messages: withBuffers(batch.messages) })
    return stage.positions()
  },
  runActivity(id: number, name: string, args: unknown[]): Promise<unknown> {
    const cancellation = new AbortController()
    cancellations.set(id, cancellation)
    return analysis.runActivity(name, args, cancellation.signal).finally(() => cancellations.delete(id))
  },
  callTool: ((name, args) => analysis.callTool(name, args)) satisfies Analysis['callTool'],
  cancelActivity: (id: number): void => cancellations.get(id)?.abort(),
  beginStopping: (): void => stopping.abort(),
  close: (): Promise<void> => store.close(),
}
export type ThreadFunctions = typeof functions

const main = connectThreads<MainFunctions>(parentPort as MessagePort, functions)
