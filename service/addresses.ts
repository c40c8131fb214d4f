import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { z } from 'zod'
import { faultlineHome } from '../io/config.js'
import type { Config } from '../schemas/config/config.js'
import { InputError } from '../schemas/errors.js'
import type { KafkaSettings } from '../streams/kafka/connection.js'
import type { TemporalSettings } from './temporal/settings.js'

const LocalRun = z.object({ version: z.literal(1), pid: z.int().positive(), kafka: z.string(), temporal: z.string() })
type LocalRun = z.infer<typeof LocalRun>

const noticePath = (): string => join(faultlineHome(), 'local.json')

/** The `run --local` that is running in FAULTLINE_HOME, if there is one. */
export function findLocalRun(): LocalRun | undefined {
  try {
    const run = LocalRun.parse(JSON.parse(readFileSync(noticePath(), 'utf8')))
    // Signal 0 only asks whether the process exists: a killed run leaves its notice behind.
    process.kill(run.pid, 0)
    return run.pid === process.pid ? undefined : run
  } catch {
    return undefined
  }
}

/** Lets other commands find this process's local services. Returns what takes the notice down. */
export function announceLocalRun(addresses: { kafka: string; temporal: string }): () => void {
  writeFileSync(noticePath(), JSON.stringify({ version: 1, pid: process.pid, ...addresses } satisfies LocalRun))
  return () => rmSync(noticePath(), { force: true })
}

function notFound(service: string, key: string): never {
  throw new InputError(
    `no ${service} to connect to: set ${key} in the configuration, ` +
      `or start "faultline run --local" with the same FAULTLINE_HOME (${faultlineHome()})`,
  )
}

/** The local broker at `local`, else the configured ones. A local service takes no TLS or credentials. */
export function kafkaAt({ kafka }: Config, local: string | undefined): KafkaSettings {
  if (local) return { ...kafka, brokers: [local], tls: undefined, sasl: undefined }
  return { ...kafka, brokers: kafka.brokers ?? notFound('Kafka', 'kafka.brokers') }
}

/** The local server at `local`, else the configured one. */
export function temporalAt({ temporal }: Config, local: string | undefined): TemporalSettings {
  const settings = { ...temporal, workflowIdPrefix: `${temporal.taskQueue}-` }
  if (local) return { ...settings, address: local, tls: undefined, apiKey: undefined }
  return { ...settings, address: temporal.address ?? notFound('Temporal', 'temporal.address') }
}

/** The broker of a running `run --local`, else the configured ones. */
export const findKafka = (config: Config): KafkaSettings => kafkaAt(config, findLocalRun()?.kafka)

/** Where live investigations run: in a running `run --local`, else on the configured server. */
export const findTemporal = (config: Config): TemporalSettings => temporalAt(config, findLocalRun()?.temporal)

export function refuseSecondLocalRun(): void {
  const running = findLocalRun()
  if (!running) return
  throw new InputError(
    `"faultline run --local" is already running in ${faultlineHome()} as process ${running.pid}; ` +
      `if that is another program, delete ${noticePath()}`,
  )
}
