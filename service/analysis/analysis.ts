import { AsyncLocalStorage } from 'node:async_hooks'
import { createActivities, createCappedAsk } from '../../activities/activities.js'
import { type RecordedCluster, withSnapshot } from '../../importers/kubernetes/snapshot.js'
import { liveSources } from '../../importers/sources/live.js'
import { type CallTool, toolCaller } from '../../mcp/calls.js'
import type { Diagnosis } from '../../schemas/diagnosis.js'
import type { WindowSummary } from '../../schemas/summary.js'
import type { Store } from '../../store/store.js'
import { ClusterReporter } from '../../streams/cluster/reporter.js'
import { withClusterUpdates } from '../../streams/cluster/updates.js'
import type { Pipeline } from '../../streams/pipeline/pipeline.js'
import type { Log, Stage } from '../../streams/pipeline/stage.js'
import { Sentinel } from '../../streams/sentinel/sentinel.js'
import { type SentinelAssignment, sentinelStage } from '../../streams/sentinel/sentinel-stage.js'
import { fillLongMemory } from './long-memory.js'

export type WindowCounts = Pick<WindowSummary, 'environment' | 'startMs' | 'endMs' | 'lateRecords' | 'droppedRecords'>

export interface WindowListener {
  /** The sentinel has stored a window, and marked the incidents that need an investigation. */
  onWindow(counts: WindowCounts): void
  /** A replay's input has ended. */
  onFinish?(): void
}

export interface ActivityRunner {
  activityNames: string[]
  /** Makes one attempt. `signal` cancels a call to a model. */
  runActivity(name: string, args: unknown[], signal: AbortSignal): Promise<unknown>
}

/** The service's CPU-heavy work: the sentinel, the activities, and the tools that MCP serves. */
export interface Analysis extends ActivityRunner {
  callTool: CallTool
  sentinelStage(assignment: SentinelAssignment, listener: WindowListener): Promise<Stage>
}

export interface AnalysisOptions {
  pipeline: Pipeline
  store: Store
  log: Log
  publish(diagnosis: Diagnosis): Promise<void>
  /** In a replay, the snapshot that stands in for a watched cluster. */
  snapshot?: RecordedCluster
  /** Set by the live service, which fills the long memory on its first start. It aborts when the service stops. */
  stopping?: AbortSignal
}

export function activityRunner(dependencies: Parameters<typeof createActivities>[0]): ActivityRunner {
  const signals = new AsyncLocalStorage<AbortSignal>()
  const ask = createCappedAsk(dependencies, () => signals.getStore() as AbortSignal)
  const activities = new Map<string, (...args: unknown[]) => unknown>(
    Object.entries(createActivities(dependencies, ask)),
  )
  return {
    activityNames: [...activities.keys()],
    runActivity: async (name, args, signal) => signals.run(signal, () => activities.get(name)?.(...args)),
  }
}

/** Runs in the calling thread. */
export function createAnalysis({ pipeline, store, log, publish, snapshot, stopping }: AnalysisOptions): Analysis {
  const { config } = pipeline
  const sources = pipeline.mode === 'live' ? liveSources(config) : []
  return {
    ...activityRunner({ store, config, sources, publish }),
    callTool: toolCaller({ store, config, sources }),
    async sentinelStage(assignment, listener) {
      const sentinel = new Sentinel({ store, config, heartbeat: assignment.heartbeat })
      const reporter = new ClusterReporter(store, config)
      async function observe(summary: WindowSummary, warmingUntilMs: number): Promise<void> {
        const window = snapshot ? withSnapshot(summary, snapshot) : await reporter.complete(summary)
        if (stopping) await fillLongMemory({ store, config, log, stopping }, window)
        await sentinel.observe(window, warmingUntilMs)
        const { environment, startMs, endMs, lateRecords, droppedRecords } = window
        listener.onWindow({ environment, startMs, endMs, lateRecords, droppedRecords })
      }
      const finish = (): Promise<void> => sentinel.finish().then(listener.onFinish)
      const stage = await sentinelStage({ pipeline, assignment, log, store, observer: { observe, finish } })
      return withClusterUpdates(stage, (update) => reporter.add(update), { pipeline, assignment, log })
    },
  }
}
