import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { TestProject } from 'vitest/node'
import { NotInstalledError } from '../../cli/local/install.js'
import { startLocalKafka } from '../../cli/local/kafka.js'
import { startLocalTemporal } from '../../cli/local/temporal.js'

declare module 'vitest' {
  interface ProvidedContext {
    kafkaAddress: string
    temporalAddress: string
  }
}

function skipOrFail(error: unknown): undefined {
  if (!(error instanceof NotInstalledError) || process.env.CI === 'true') throw error
  const rule = '!'.repeat(100)
  console.error(`\n${rule}\nSKIPPING the tests that need this service: ${error.message}\n${rule}\n`)
}

/** Starts the one broker and the one Temporal server that the cluster tests share. */
export default async function startServices(project: TestProject): Promise<() => Promise<void>> {
  const folder = await mkdtemp(join(tmpdir(), 'faultline-services-'))
  const [kafka, temporal] = await Promise.all([
    startLocalKafka(join(folder, 'kafka')).catch(skipOrFail),
    startLocalTemporal(join(folder, 'temporal')).catch(skipOrFail),
  ])
  project.provide('kafkaAddress', kafka?.address ?? '')
  project.provide('temporalAddress', temporal?.address ?? '')
  return async () => {
    await Promise.all([kafka?.stop(), temporal?.stop()])
    await rm(folder, { recursive: true, force: true })
  }
}
