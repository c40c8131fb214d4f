import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { TestProject } from 'vitest/node'
import { startLocalKafka } from '../../service/local/kafka.js'
import { startLocalTemporal } from '../../service/local/temporal.js'
import { skipOrFail } from '../skipping.js'

declare module 'vitest' {
  interface ProvidedContext {
    kafkaAddress: string
    temporalAddress: string
  }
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
