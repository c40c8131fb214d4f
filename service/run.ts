import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { destination, type Logger, pino, stdTimeFunctions } from 'pino'
import { faultlineHome } from '../io/config.js'
import { DEFAULT_LIVE_WINDOW_MS, WindowLength } from '../schemas/config/analysis.js'
import { InputError, messageOf } from '../schemas/errors.js'
import { isPostgres } from '../store/location.js'
import { openLiveStore, storeLocation } from '../store/open.js'
import { KafkaConnection } from '../streams/kafka/connection.js'
import {
  DEAD_LETTER_LIFETIME_MS,
  DEAD_LETTER_RETENTION_MS,
  type Pipeline,
  pipelineNames,
} from '../streams/pipeline/pipeline.js'
import { announceLocalRun, findLocalRun, kafkaAt, refuseSecondLocalRun, temporalAt } from './addresses.js'
import type { Analysis } from './analysis/analysis.js'
import { startAnalysisThread } from './analysis/thread.js'
import { steerHeapGrowth } from './heap.js'
import { Interrupted, keepLocal, type Lifetime, withLifetime } from './lifetime.js'
import { checkListening, type Listening } from './listening.js'
import { startLocalKafka } from './local/kafka.js'
import { startLocalTemporal } from './local/temporal.js'
import { windowCounter } from './metrics.js'
import { diskSpace, probe, probeTemporal } from './probes.js'
import { consoleRole } from './roles/console.js'
import type { Role, RoleContext } from './roles/context.js'
import { enricherRole } from './roles/enricher.js'
import { healthRole } from './roles/health.js'
import { publisher, sentinelRole, summarizerRole, workerRole } from './roles/roles.js'

export interface RunOptions extends Listening {
  local: boolean
  /** As typed, such as "30s". */
  window?: string
  /** As typed, such as "sentinel,worker". Unset: all. */
  roles?: string
}

/** In the order in which they start. They stop in reverse, so input stops first. */
function chooseRoles(options: RunOptions, log: Logger): Map<string, Role> {
  const all: Record<string, Role> = {
    worker: workerRole,
    enricher: enricherRole(options.port),
    sentinel: sentinelRole,
    summarizer: summarizerRole,
    kubernetes: async (context) => (await import('./roles/kubernetes.js')).kubernetesRole(context),
    console: consoleRole(options, log),
  }
  const usual = Object.keys(all).filter((name) => name !== 'kubernetes' || options.config.kubernetes.enabled)
  const wanted = options.roles?.split(',').map((name) => name.trim()) ?? usual
  const unknown = wanted.find((name) => !Object.hasOwn(all, name))
  if (unknown !== undefined) {
    throw new InputError(`--roles: there is no role "${unknown}"; choose from ${Object.keys(all).join(', ')}`)
  }
  return new Map(Object.entries(all).filter(([name]) => wanted.includes(name)))
}

function chooseWindowMs({ config, window }: RunOptions): number {
  if (window === undefined) return config.window ?? DEFAULT_LIVE_WINDOW_MS
  const { data, error } = WindowLength.safeParse(window)
  if (error) throw new InputError(`--window: ${error.issues[0]?.message}`)
  return data
}

async function startLocalServices(lifetime: Lifetime, log: Logger): Promise<{ kafka: string; temporal: string }> {
  const home = faultlineHome()
  try {
    mkdirSync(home, { recursive: true, mode: 0o700 })
  } catch (error) {
    throw new InputError(`cannot use FAULTLINE_HOME: ${messageOf(error)}`)
  }
  log.info({ home }, 'starting a local Kafka and Temporal; the first time, this installs them')
  const [kafka, temporal] = await Promise.all([
    keepLocal(lifetime, 'Kafka', startLocalKafka(join(home, 'kafka'))),
    keepLocal(lifetime, 'Temporal', startLocalTemporal(join(home, 'temporal'))),
  ])
  lifetime.defer(announceLocalRun({ kafka, temporal }))
  return { kafka, temporal }
}

async function prepareTopics(kafka: KafkaConnection, pipeline: Pipeline, log: Logger): Promise<void> {
  const { summaries, deadLetters } = pipeline.topics
  await kafka.prepare(pipeline)
  // Earlier releases made the topic so that its messages could last twice as long as stated.
  await kafka
    .updateRetention(deadLetters, DEAD_LETTER_LIFETIME_MS, DEAD_LETTER_RETENTION_MS)
    .catch((error) => log.warn({ reason: messageOf(error) }, 'dead letters may be kept for up to 12 hours'))
  const partitions = await kafka.partitionCount(summaries)
  if (partitions < pipeline.config.kafka.sentinelPartitions) {
    log.warn(
      { topic: summaries, partitions },
      "the topic has fewer than kafka.sentinelPartitions; add them with Kafka's tools",
    )
  }
}

async function serve(options: RunOptions, lifetime: Lifetime, log: Logger): Promise<never> {
  const { config } = options
  const windowMs = chooseWindowMs(options)
  const roles = chooseRoles(options, log)
  lifetime.defer(steerHeapGrowth())
  if (options.local) refuseSecondLocalRun()
  await checkListening(options)
  const local = options.local ? await startLocalServices(lifetime, log) : findLocalRun()
  const [kafkaSettings, temporal] = [kafkaAt(config, local?.kafka), temporalAt(config, local?.temporal)]
  const space = diskSpace()
  const { onFull } = space
  const store = await openLiveStore(config, onFull)
  lifetime.defer(store.close)
  if (options.roles && !isPostgres(storeLocation(config))) {
    log.warn({ store: storeLocation(config) }, 'the store is a file, so every role must run on this machine')
  }
  const kafka = await KafkaConnection.open(kafkaSettings)
  lifetime.defer(() => kafka.close())
  const pipeline: Pipeline = { ...pipelineNames(config.kafka), config, windowMs, mode: 'live' }
  await lifetime.during(prepareTopics(kafka, pipeline, log))

  const readiness: RoleContext['readiness'] = new Map()
  let thread: Promise<Analysis> | undefined
  const analysis = (): Promise<Analysis> => {
    thread ??= startAnalysisThread(lifetime, { pipeline, log, publish: publisher(context), onFull })
    return thread
  }
  const context: RoleContext = {
    lifetime,
    pipeline,
    kafka,
    temporal,
    store,
    log,
    readiness,
    analysis,
    windowListener: windowCounter,
  }
  probe(context, 'kafka', async () => {
    for (const topic of await kafka.restoreTopics()) log.warn({ topic }, 'made a deleted topic again')
  })
  probe(context, 'store', () => store.incidents.get('').then(space.check))
  if (['worker', 'sentinel', 'enricher'].some((role) => roles.has(role))) await probeTemporal(context)
  for (const start of [...roles.values(), ...(roles.has('console') ? [] : [healthRole(options, log)])]) {
    lifetime.ending.throwIfAborted()
    await start(context)
  }
  log.info(
    { roles: [...roles.keys()], brokers: kafkaSettings.brokers, temporal: temporal.address, windowMs },
    'running',
  )
  lifetime.defer(() => log.info({ reason: messageOf(lifetime.ending.reason) }, 'stopping'))
  return lifetime.during(new Promise<never>(() => {}))
}

/** The always-on service. It returns once a signal has stopped it. */
export async function run(options: RunOptions): Promise<void> {
  const log = pino(
    { base: undefined, timestamp: stdTimeFunctions.isoTime, formatters: { level: (level) => ({ level }) } },
    destination({ dest: 2, sync: true }),
  )
  try {
    await withLifetime(
      (lifetime) => serve(options, lifetime, log),
      (error) => log.warn({ reason: messageOf(error) }, 'a part did not stop cleanly'),
    )
  } catch (error) {
    if (!(error instanceof Interrupted)) throw error
    log.info({}, 'stopped')
  }
}
