import { setTimeout as sleep } from 'node:timers/promises'
import type { Diagnosis } from '../../schemas/diagnosis.js'
import { type ConsumeOptions, consume } from '../../streams/kafka/consume.js'
import type { Pipeline } from '../../streams/pipeline/pipeline.js'
import { alertNames, diagnosisFormat } from '../../streams/pipeline/public-topics.js'
import { OwnClock } from '../../streams/router/own-clock.js'
import { routerStage } from '../../streams/router/router-stage.js'
import { summarizerStage } from '../../streams/summarizer/summarizer-stage.js'
import type { WindowListener } from '../analysis/analysis.js'
import { signalDueInvestigations } from '../due-investigations.js'
import type { RunningWorker } from '../temporal/worker.js'
import { reportLoss, watchBlindness } from '../watch-blindness.js'
import type { RoleContext } from './context.js'

/** Live consumers retry for ever. A replay gives up after this many failures in a row. */
const MAX_REPLAY_FAILURES = 4
/** The router's is shorter, since a partition that it has held back waits for the next fetch. */
const POLL_MS = { router: 1500, others: 3000 }
const TEMPORAL_CHECK_MS = 1000

export function startConsumer(
  context: RoleContext,
  name: keyof Pipeline['groups'] | 'enricher',
  topics: string[],
  createStage: ConsumeOptions['createStage'],
): void {
  const { lifetime, pipeline, kafka, log, readiness } = context
  const group = name === 'enricher' ? alertNames(pipeline.config.kafka.prefix).group : pipeline.groups[name]
  const byMode: Partial<ConsumeOptions> =
    pipeline.mode === 'live'
      ? {
          pollMs: name === 'router' ? POLL_MS.router : POLL_MS.others,
          windowMs: pipeline.windowMs,
          onLoss: (loss) => reportLoss(context, publisher(context), loss),
        }
      : { maxFailures: MAX_REPLAY_FAILURES }
  const consumer = consume({ kafka, group, topics, createStage, log, ...byMode })
  // All begin to stop together, since each may have a long poll to wait out.
  lifetime.ending.addEventListener('abort', consumer.stop)
  lifetime.defer(consumer.stop)
  lifetime.dependOn(consumer.done)
  readiness.set(name, consumer.isReady)
}

export async function summarizerRole(context: RoleContext): Promise<void> {
  const { pipeline, log } = context
  const { otlp, topics } = pipeline
  const ownClock = new OwnClock(pipeline.config.kafka.idleTimeout)
  context.readiness.set('clock', () => !ownClock.isBehind(Date.now()))
  startConsumer(context, 'summarizer', [topics.records], (assignment) => summarizerStage(pipeline, assignment, log))
  startConsumer(context, 'router', Object.values(otlp), (assignment) =>
    routerStage(pipeline, assignment, log, ownClock),
  )
}

export async function sentinelRole(context: RoleContext): Promise<void> {
  const { lifetime, pipeline, log, windowListener } = context
  const { investigationsOn } = await import('../temporal/client.js')
  const investigations = investigationsOn(context.temporal)
  lifetime.defer(investigations.close)
  const analysis = await context.analysis()
  const signalDue = signalDueInvestigations(context, investigations, analysis)
  if (pipeline.mode === 'live') watchBlindness(context, publisher(context))
  let lengthMs = pipeline.windowMs
  const listener: WindowListener = {
    ...windowListener,
    onWindow(counts) {
      signalDue()
      windowListener.onWindow(counts)
      if (counts.endMs - counts.startMs === lengthMs) return
      lengthMs = counts.endMs - counts.startMs
      const fields = { summarizersMs: lengthMs, sentinelMs: pipeline.windowMs }
      if (lengthMs !== pipeline.windowMs)
        log.warn(fields, 'the summarizers use another window length than this sentinel')
    },
  }
  startConsumer(context, 'sentinel', [pipeline.topics.summaries], (assignment) => {
    // The last owner of these partitions may have died before it had signalled.
    signalDue()
    return analysis.sentinelStage(assignment, listener)
  })
}

export function publisher({
  pipeline,
  kafka,
  log,
}: Pick<RoleContext, 'pipeline' | 'kafka' | 'log'>): (diagnosis: Diagnosis) => Promise<void> {
  return async (diagnosis) => {
    const { incidentId, sequence, status, summary } = diagnosis
    await kafka.write([diagnosisFormat.write(pipeline.topics.diagnoses, diagnosis, pipeline.config.publish)])
    log.info({ incidentId, sequence, status, summary }, 'published a diagnosis')
  }
}

export async function workerRole(context: RoleContext): Promise<void> {
  const { lifetime, pipeline, temporal, log } = context
  const [{ startWorkerOn }, analysis] = await Promise.all([import('../temporal/worker.js'), context.analysis()])
  const onWarning = (reason: string): void => log.warn({ reason }, 'the worker met a problem')
  const isDown = (): boolean => context.readiness.get('temporal')?.() === false
  async function start(): Promise<RunningWorker> {
    while (isDown()) await sleep(TEMPORAL_CHECK_MS, undefined, { signal: lifetime.ending })
    return startWorkerOn(analysis, { onWarning, settings: temporal, config: pipeline.config })
  }
  const starting = start()
  lifetime.defer(async () => (await starting.catch(() => undefined))?.stop())
  lifetime.dependOn(starting.then(({ done }) => done))
  if (!isDown()) await starting
}
