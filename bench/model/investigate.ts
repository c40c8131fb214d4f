import { randomUUID } from 'node:crypto'
import type { Query } from '../../offline/queries.js'
import type { Config } from '../../schemas/config/config.js'
import type { Diagnosis } from '../../schemas/diagnosis.js'
import { connectTemporal } from '../../service/temporal/client.js'
import { startWorker } from '../../service/temporal/worker.js'
import type { Store } from '../../store/store.js'

export interface Investigated {
  /** The first diagnosis published, and the last. */
  byRule: Diagnosis
  byModel: Diagnosis
  /** How many of the model's final claims held. */
  upheld: number
  /** From the first publication to the last. */
  modelMs: number
}

/** Has a real worker investigate one range of the store's windows, as an incident with a single checkpoint. */
export async function investigateOnTemporal(
  address: string,
  store: Store,
  config: Config,
  { fromMs, toMs }: Query,
): Promise<Investigated> {
  const id = randomUUID()
  const [{ environment = '' } = {}] = await store.environments()
  const times = { startedAtMs: fromMs, detectedAtMs: toMs, lastSeenAtMs: toMs, resolvedAtMs: null }
  await store.incidents.put({ id, environment, suspects: [], ...times, checkpointsMs: [toMs] }, { due: false })

  const published: { diagnosis: Diagnosis; atMs: number }[] = []
  const publish = async (diagnosis: Diagnosis): Promise<void> => void published.push({ diagnosis, atMs: Date.now() })
  const settings = { address, namespace: 'default', taskQueue: id, workflowIdPrefix: '' }
  const worker = await startWorker({ settings, store, config, publish })
  const temporal = await connectTemporal(settings)
  await temporal.awaitInvestigation(id).finally(() => Promise.all([temporal.close(), worker.stop()]))

  const [first, last] = [published[0], published.at(-1)]
  const opinion = await store.opinions.get(id)
  if (!first || !last) throw new Error('the investigation published nothing')
  if (opinion?.unanswered) throw new Error(`the model gave no answer: ${opinion.troubles[0]}`)
  const upheld = opinion?.claims.length ?? 0
  return { byRule: first.diagnosis, byModel: last.diagnosis, upheld, modelMs: last.atMs - first.atMs }
}
