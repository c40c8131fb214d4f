import { randomBytes } from 'node:crypto'
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { warn } from '../io/terminal.js'
import type { Analysis } from '../offline/windows.js'
import type { Diagnosis } from '../schemas/diagnosis.js'
import { messageOf } from '../schemas/errors.js'
import { END_OF_INPUT_MS } from '../schemas/topics.js'
import { otlpSender, sendInOrder } from '../streams/ingest/sender.js'
import { KafkaConnection } from '../streams/kafka/connection.js'
import { readTopic } from '../streams/kafka/read-range.js'
import { type Pipeline, pipelineNames, topicSpecs } from '../streams/pipeline/pipeline.js'
import { diagnosisFormat } from '../streams/pipeline/public-topics.js'
import type { Log } from '../streams/pipeline/stage.js'
import { kafkaAt, temporalAt } from './addresses.js'
import { createAnalysis, type WindowListener } from './analysis/analysis.js'
import { keepLocal, type Lifetime, withLifetime } from './lifetime.js'
import { startLocalKafka } from './local/kafka.js'
import { startLocalTemporal } from './local/temporal.js'
import type { RoleContext } from './roles/context.js'
import { publisher, sentinelRole, summarizerRole, workerRole } from './roles/roles.js'
import { connectTemporal } from './temporal/client.js'

export interface ClusterReplay extends Required<Analysis> {
  /** Leaves the topics, and the data of local services, for inspection. */
  keep: boolean
}

type ReplayContext = Omit<RoleContext, 'windowListener'>

const tell = (fields: object, message: string): void => warn(`${message}: ${Object.values(fields).join(', ')}`)
const TERMINAL_LOG: Log = { info() {}, warn: tell, error: tell }
const readerGroup = ({ topics }: Pipeline): string => `${topics.diagnoses}.reader`

/** Gives the addresses of those that it started. */
async function startMissingServices(
  { config, keep, progress }: ClusterReplay,
  lifetime: Lifetime,
): Promise<{ kafka?: string; temporal?: string }> {
  const { brokers } = config.kafka
  const { address } = config.temporal
  if (brokers && address) return {}
  progress.clear()
  progress.show('Starting local services; the first time, this installs them')
  // Laid out as a FAULTLINE_HOME, so that `run --local` can bring a kept one up again.
  const home = await mkdtemp(join(tmpdir(), 'faultline-replay-'))
  lifetime.defer(() =>
    keep
      ? warn(`to inspect the local services: FAULTLINE_HOME=${home} faultline run --local`)
      : rm(home, { recursive: true }),
  )
  const [kafka, temporal] = await Promise.all([
    brokers ? undefined : keepLocal(lifetime, 'Kafka', startLocalKafka(join(home, 'kafka'))),
    address ? undefined : keepLocal(lifetime, 'Temporal', startLocalTemporal(join(home, 'temporal'))),
  ])
  return { kafka, temporal }
}

/** Gives the replay topics, groups, a task queue and workflow ids that nothing else uses. */
async function isolate(replay: ClusterReplay, lifetime: Lifetime): Promise<ReplayContext> {
  const { config, windowMs, store, keep } = replay
  const local = await startMissingServices(replay, lifetime)
  const prefix = `${config.kafka.prefix}.replay-${randomBytes(6).toString('hex')}`
  const topics = { traces: `${prefix}.spans`, metrics: `${prefix}.metrics`, logs: `${prefix}.logs` }
  // The result is read back from the replay's own topic, so that must carry every field.
  const publish = { ...config.publish, version: 2 } as const
  const pipeline: Pipeline = {
    ...pipelineNames({ prefix, topics }),
    config: { ...config, publish, kafka: { ...config.kafka, sentinelPartitions: 1 } },
    windowMs,
    mode: 'replay',
  }
  const kafka = await KafkaConnection.open(kafkaAt(config, local.kafka))
  lifetime.defer(() => kafka.close())
  const specs = topicSpecs(pipeline)
  const groups = [...Object.values(pipeline.groups), readerGroup(pipeline)]
  lifetime.defer(() =>
    keep
      ? warn(`kept the topics, groups and workflows whose names begin with ${prefix}`)
      : kafka.remove({ topics: specs.map(({ topic }) => topic), groups }),
  )
  await kafka.prepare(pipeline)
  const temporal = { ...temporalAt(config, local.temporal), taskQueue: prefix, workflowIdPrefix: `${prefix}.` }
  const shared = { pipeline, kafka, store, log: TERMINAL_LOG }
  // In this thread, since no other can open the replay's throwaway store.
  const analysis = createAnalysis({ ...shared, publish: publisher(shared), snapshot: replay.recording.cluster })
  return { ...shared, lifetime, temporal, readiness: new Map(), analysis: async () => analysis }
}

/** Resolves once the sentinel has seen the last window. */
async function pushThrough({ recording, progress }: ClusterReplay, context: ReplayContext): Promise<void> {
  const percent = (timeMs: number): number =>
    Math.min(100, Math.floor((100 * (timeMs - recording.fromMs)) / (recording.toMs - recording.fromMs || 1)))
  const reached = { sentMs: recording.fromMs, analysedMs: recording.fromMs }
  function report(change: Partial<typeof reached>): void {
    const { sentMs, analysedMs } = Object.assign(reached, change)
    progress.show(`Sent ${percent(sentMs)}% to Kafka, analysed ${percent(analysedMs)}%`)
  }
  const windowListener: WindowListener = { onWindow: ({ endMs }) => report({ analysedMs: endMs }) }
  const finished = new Promise<void>((resolve) => {
    windowListener.onFinish = resolve
  })
  for (const start of [workerRole, sentinelRole, summarizerRole]) await start({ ...context, windowListener })
  const sender = await otlpSender(context.kafka, context.pipeline)
  await sendInOrder(sender, recording.batches(), (sentMs) => {
    context.lifetime.ending.throwIfAborted()
    report({ sentMs })
  })
  await sender.mark(END_OF_INPUT_MS)
  await context.lifetime.during(finished)
}

async function readDiagnoses({ kafka, pipeline }: ReplayContext): Promise<Map<string, Diagnosis>> {
  const latest = new Map<string, Diagnosis>()
  for (const message of await readTopic(kafka, pipeline.topics.diagnoses, readerGroup(pipeline))) {
    const diagnosis = diagnosisFormat.read(message)
    const { incidentId, sequence } = diagnosis
    if (sequence > (latest.get(incidentId)?.sequence ?? 0)) latest.set(incidentId, diagnosis)
  }
  return latest
}

/** The last revision of each incident, as read back from the diagnoses topic, in order of detection. */
export function replayOnCluster(replay: ClusterReplay): Promise<Diagnosis[]> {
  const { store, progress } = replay
  return withLifetime(
    async (lifetime) => {
      const context = await isolate(replay, lifetime)
      const investigations = await connectTemporal(context.temporal)
      lifetime.defer(investigations.close)
      // No worker will read this task queue again, so what is open when the roles have stopped would stay so for ever.
      lifetime.defer(async () => {
        for (const { id } of await store.incidents.all()) await investigations.abandon(id)
      })
      await pushThrough(replay, context)
      const incidents = await store.incidents.all()
      for (const [index, { id }] of incidents.entries()) {
        progress.show(`Finishing investigation ${index + 1} of ${incidents.length}`)
        await lifetime.during(investigations.awaitInvestigation(id))
      }
      const diagnoses = await readDiagnoses(context)
      return incidents.flatMap(({ id }) => diagnoses.get(id) ?? [])
    },
    (error) => warn(`could not clean up after the replay: ${messageOf(error)}`),
  )
}
