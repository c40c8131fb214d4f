import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { destination, type Logger, pino, stdTimeFunctions } from 'pino'
import { DEFAULT_LIVE_WINDOW_MS, WindowLength } from '../../schemas/config/analysis.js'
import type { Config } from '../../schemas/config/config.js'
import { InputError, messageOf } from '../../schemas/errors.js'
import { KafkaConnection } from '../../streams/kafka/connection.js'
import { type Pipeline, pipelineNames } from '../../streams/pipeline/pipeline.js'
import { faultlineHome } from '../config.js'
import { startLocalKafka } from '../local/kafka.js'
import { startLocalTemporal } from '../local/temporal.js'
import { openLiveStore } from '../store.js'
import { announceLocalRun, findBrokers, findTemporal, refuseSecondLocalRun } from './addresses.js'
import { checkListening, consoleRole } from './console-role.js'
import { enricherRole } from './enricher-role.js'
import { Interrupted, keepLocal, type Lifetime, withLifetime } from './lifetime.js'
import { type RoleContext, sentinelRole, summarizerRole, workerRole } from './roles.js'

export interface RunOptions {
  config: Config
  local: boolean
  host: string
  port: number
  /** As typed, such as "30s". */
  window?: string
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

async function serve(options: RunOptions, lifetime: Lifetime, log: Logger): Promise<never> {
  const { config } = options
  const windowMs = chooseWindowMs(options)
  if (options.local) refuseSecondLocalRun()
  await checkListening(options)
  const local = options.local ? await startLocalServices(lifetime, log) : undefined
  const brokers = local ? [local.kafka] : findBrokers(config)
  const temporal = findTemporal(config, local?.temporal)
  const store = await openLiveStore(config)
  lifetime.defer(store.close)
  const kafka = await KafkaConnection.open({ ...config.kafka, brokers })
  lifetime.defer(() => kafka.close())
  const pipeline: Pipeline = { ...pipelineNames(config.kafka), config, windowMs, mode: 'live' }
  await kafka.prepare(pipeline)

  // They stop in reverse order, so input stops first.
  const roles = [workerRole, enricherRole(options.port), sentinelRole, summarizerRole, consoleRole(options, log)]
  const context: RoleContext = { lifetime, pipeline, kafka, temporal, store, log, readiness: new Map() }
  for (const start of roles) {
    lifetime.ending.throwIfAborted()
    await start(context)
  }
  log.info({ brokers, temporal: temporal.address, windowMs }, 'running')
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
