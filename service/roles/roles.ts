import { withSnapshot } from '../../importers/kubernetes/snapshot.js'
import type { Diagnosis } from '../../schemas/diagnosis.js'
import { ClusterReporter } from '../../streams/cluster/reporter.js'
import { withClusterUpdates } from '../../streams/cluster/updates.js'
import { type ConsumeOptions, consume } from '../../streams/kafka/consume.js'
import type { Pipeline } from '../../streams/pipeline/pipeline.js'
import { alertNames, diagnosisFormat } from '../../streams/pipeline/public-topics.js'
import { OwnClock } from '../../streams/router/own-clock.js'
import { routerStage } from '../../streams/router/router-stage.js'
import { Sentinel } from '../../streams/sentinel/sentinel.js'
import { sentinelStage } from '../../streams/sentinel/sentinel-stage.js'
import { summarizerStage } from '../../streams/summarizer/summarizer-stage.js'
import { watchBlindness } from '../watch-blindness.js'
import type { RoleContext } from './context.js'

/** Live consumers try again for ever. Someone is waiting for a replay, so it gives up. */
const MAX_REPLAY_FAILURES = 4

export function startConsumer(
  { lifetime, pipeline, kafka, log, readiness }: RoleContext,
  name: keyof Pipeline['groups'] | 'enricher',
  topics: string[],
  createStage: ConsumeOptions['createStage'],
): void {
  const isLive = pipeline.mode === 'live'
  const group = name === 'enricher' ? alertNames(pipeline.config.kafka.prefix).group : pipeline.groups[name]
  const patience = isLive ? { longPoll: name !== 'router' } : { maxFailures: MAX_REPLAY_FAILURES }
  const consumer = consume({ kafka, group, topics, createStage, log, ...patience })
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
  const { lifetime, pipeline, store, log, onlooker } = context
  const { connectTemporal } = await import('../temporal/client.js')
  const investigations = await connectTemporal(context.temporal)
  lifetime.defer(investigations.close)
  if (pipeline.mode === 'live') watchBlindness(context, publisher(context))
  startConsumer(context, 'sentinel', [pipeline.topics.summaries], async (assignment) => {
    const { investigate } = investigations
    const sentinel = new Sentinel({ store, config: pipeline.config, investigate, heartbeat: assignment.heartbeat })
    await sentinel.resume()
    const reporter = new ClusterReporter(store, pipeline.config)
    const stage = await sentinelStage(
      pipeline,
      assignment,
      log,
      {
        async observe(summary, warmingUntilMs) {
          const window = context.snapshot ? withSnapshot(summary, context.snapshot) : await reporter.complete(summary)
          await sentinel.observe(window, warmingUntilMs)
          await onlooker?.observe(window, warmingUntilMs)
        },
        finish: () => sentinel.finish().then(() => onlooker?.finish()),
      },
      store,
    )
    return withClusterUpdates(stage, (update) => reporter.add(update), { pipeline, assignment, log })
  })
}

function publisher({ pipeline, kafka, log }: RoleContext): (diagnosis: Diagnosis) => Promise<void> {
  return async (diagnosis) => {
    const { incidentId, sequence, status, summary } = diagnosis
    await kafka.write([diagnosisFormat.write(pipeline.topics.diagnoses, diagnosis, pipeline.config.publish)])
    log.info({ incidentId, sequence, status, summary }, 'published a diagnosis')
  }
}

export async function workerRole(context: RoleContext): Promise<void> {
  const { lifetime, pipeline, temporal, store, log } = context
  const publish = publisher(context)
  const { startWorker } = await import('../temporal/worker.js')
  const onWarning = (reason: string): void => log.warn({ reason }, 'the worker met a problem')
  const worker = await startWorker({ onWarning, settings: temporal, store, config: pipeline.config, publish })
  lifetime.defer(worker.stop)
  lifetime.dependOn(worker.done)
}
