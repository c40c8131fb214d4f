import { ApplicationFailure, Context } from '@temporalio/activity'
import {
  type ActivityInterceptorsFactory,
  DefaultLogger,
  type LogEntry,
  makeTelemetryFilterString,
  NativeConnection,
  Runtime,
  Worker,
  type WorkerOptions,
} from '@temporalio/worker'
import type { ActivityDependencies } from '../../activities/activities.js'
import { ModelError } from '../../activities/model/error.js'
import { expertsOf, problemsOfSettings } from '../../activities/model/team.js'
import { warn } from '../../io/terminal.js'
import type { Config } from '../../schemas/config/config.js'
import { messageOf } from '../../schemas/errors.js'
import { modelQueueOf } from '../../schemas/model.js'
import { RETIRED, RETIRED_ACTIVITIES } from '../../workflows/legacy/retired.js'
import { type ActivityRunner, activityRunner } from '../analysis/analysis.js'
import { WORKFLOW_BUNDLE_PATH } from './bundle.js'
import { connectionOptions, type TemporalSettings, unreachable } from './settings.js'
import { waitOutStoreOutage } from './store-outage.js'

const HEARTBEAT_MS = 1000
/** Activities compute on one thread, so more at once would only delay each other. */
const CONCURRENT_ACTIVITIES = 6
/** These only wait. */
const CONCURRENT_MODEL_CALLS = 12

export interface RunningWorker {
  /** Lets running activities finish, for a few seconds at most. */
  stop(): Promise<void>
  /** Settles when the worker has stopped, and rejects if it failed. */
  done: Promise<void>
}

function asFailure({ name: type, message, retryable, retryAfterMs }: ModelError): ApplicationFailure {
  return ApplicationFailure.create({ type, message, nonRetryable: !retryable, nextRetryDelay: retryAfterMs })
}

/** Heartbeats and retry hints for every activity, so that the activities themselves need not know of Temporal. */
const heartbeats: ActivityInterceptorsFactory = () => ({
  inbound: {
    async execute(input, next) {
      const context = Context.current()
      const timer = setInterval(() => context.heartbeat(), HEARTBEAT_MS)
      try {
        return await next(input)
      } catch (error) {
        throw error instanceof ModelError ? asFailure(error) : error
      } finally {
        clearInterval(timer)
      }
    },
  },
})

const retiredActivities = Object.fromEntries(
  RETIRED_ACTIVITIES.map((name) => [name, () => Promise.reject(ApplicationFailure.nonRetryable(name, RETIRED))]),
)

let runtimeInstalled = false

/** The SDK would print some twenty lines for each failed attempt. */
function inOneLine({ message, meta }: LogEntry): string {
  const subject = [meta?.activityType, meta?.attempt && `attempt ${meta.attempt}`, meta?.workflowId].filter(Boolean)
  const reason = meta?.error ? `: ${messageOf(meta.error)}` : ''
  return `Temporal: ${message}${subject.length ? ` (${subject.join(', ')})` : ''}${reason}`
}

function installRuntime(onWarning: (message: string) => void): void {
  if (runtimeInstalled) return
  runtimeInstalled = true
  Runtime.install({
    logger: new DefaultLogger('WARN', (entry) => {
      // The worker that calls models is meant to have none.
      if (!entry.message.startsWith('No workflows registered')) onWarning(inOneLine(entry))
    }),
    // The command decides in which order its parts stop.
    shutdownSignals: [],
    // Unless they are forwarded, the native core's logs go to stdout, among the results.
    telemetryOptions: {
      logging: { filter: makeTelemetryFilterString({ core: 'ERROR', other: 'ERROR' }), forward: {} },
    },
  })
}

interface WorkerSettings {
  settings: TemporalSettings
  config: Config
  onWarning?(message: string): void
}

/** Runs the activities in this thread. */
export const startWorker = (options: ActivityDependencies & WorkerSettings): Promise<RunningWorker> =>
  startWorkerOn(activityRunner(options), options)

export async function startWorkerOn(
  { activityNames, runActivity }: ActivityRunner,
  { settings, config, onWarning = warn }: WorkerSettings,
): Promise<RunningWorker> {
  installRuntime(onWarning)
  for (const problem of problemsOfSettings(config)) onWarning(problem)
  const connection = await NativeConnection.connect(connectionOptions(settings)).catch((error: unknown) =>
    Promise.reject(unreachable(settings, error)),
  )
  const activityNamed =
    (name: string) =>
    (...args: unknown[]) =>
      runActivity(name, args, Context.current().cancellationSignal)
  const common: Omit<WorkerOptions, 'taskQueue'> = {
    connection,
    namespace: settings.namespace,
    activities: {
      ...retiredActivities,
      ...Object.fromEntries(activityNames.map((name) => [name, activityNamed(name)])),
    },
    interceptors: { activity: [heartbeats, waitOutStoreOutage] },
    maxHeartbeatThrottleInterval: HEARTBEAT_MS,
    shutdownGraceTime: '5 seconds',
    shutdownForceTime: '15 seconds',
  }
  const main = await Worker.create({
    ...common,
    taskQueue: settings.taskQueue,
    workflowBundle: { codePath: WORKFLOW_BUNDLE_PATH },
    maxConcurrentActivityTaskExecutions: CONCURRENT_ACTIVITIES,
    // How long a workflow waits for the worker that last ran it, which may be dead.
    stickyQueueScheduleToStartTimeout: '3 seconds',
  }).catch(async (error: unknown) => {
    await connection.close()
    throw unreachable(settings, error)
  })
  const forModel = {
    taskQueue: modelQueueOf(settings.taskQueue),
    maxConcurrentActivityTaskExecutions: CONCURRENT_MODEL_CALLS,
  }
  const workers = expertsOf(config).length > 0 ? [main, await Worker.create({ ...common, ...forModel })] : [main]
  function shutDown(): void {
    for (const worker of workers) if (worker.getState() === 'RUNNING') worker.shutdown()
  }
  const done = Promise.all(workers.map((worker) => worker.run().finally(shutDown))).then(() => connection.close())
  // A caller that only ever calls stop() hears of a failure there.
  done.catch(() => {})
  return {
    done,
    stop() {
      shutDown()
      return done
    },
  }
}
