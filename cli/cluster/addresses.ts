import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { z } from 'zod'
import type { Config } from '../../schemas/config/config.js'
import { InputError } from '../../schemas/errors.js'
import { faultlineHome } from '../config.js'

const LocalRun = z.object({ version: z.literal(1), pid: z.int().positive(), kafka: z.string(), temporal: z.string() })
type LocalRun = z.infer<typeof LocalRun>

export interface TemporalAddress {
  address: string
  namespace: string
  taskQueue: string
  workflowIdPrefix: string
}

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

/** The broker of a running `run --local`, else the configured ones. */
export function findBrokers(config: Config): string[] {
  const local = findLocalRun()
  return local ? [local.kafka] : (config.kafka.brokers ?? notFound('Kafka', 'kafka.brokers'))
}

/** Where live investigations run: at `address`, else in a running `run --local`, else on the configured server. */
export function findTemporal(config: Config, address?: string): TemporalAddress {
  const { namespace, taskQueue } = config.temporal
  return {
    address: address ?? findLocalRun()?.temporal ?? config.temporal.address ?? notFound('Temporal', 'temporal.address'),
    namespace,
    taskQueue,
    workflowIdPrefix: `${taskQueue}-`,
  }
}

export function refuseSecondLocalRun(): void {
  const running = findLocalRun()
  if (!running) return
  throw new InputError(
    `"faultline run --local" is already running in ${faultlineHome()} as process ${running.pid}; ` +
      `if that is another program, delete ${noticePath()}`,
  )
}
