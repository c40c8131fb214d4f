import type { ToolDependencies } from '../activities/tools/tool.js'
import { earliestStartMs } from '../activities/tools/views.js'
import { best } from '../analysis/collections.js'
import type { Scope } from '../schemas/case-file.js'
import type { Diagnosis } from '../schemas/diagnosis.js'
import { InputError } from '../schemas/errors.js'
import { parseTime, type TimeRange } from '../schemas/exact-time.js'
import { DEFAULT_ENVIRONMENT } from '../schemas/telemetry.js'
import type { Store } from '../store/store.js'

const DEFAULT_RANGE_MS = 3_600_000

export interface Served extends ToolDependencies {
  /** For files, all that they cover. It is the range of a call that names none. */
  extent?: TimeRange
}

export interface ScopeArguments {
  incident?: string
  environment?: string
  from?: string | number
  to?: string | number
}

async function findIncident({ diagnoses }: Store, id: string): Promise<Diagnosis> {
  const diagnosis = await diagnoses.get(id)
  if (!diagnosis) throw new InputError(`there is no incident ${JSON.stringify(id)}; try list_incidents`)
  return diagnosis
}

/** The named environment, or else that of the latest incident, or else the one with the most telemetry. */
async function chooseEnvironment(store: Store, named?: string): Promise<{ environment: string; latestEndMs?: number }> {
  const all = await store.environments()
  const wanted = named ?? (await store.diagnoses.latest(1))[0]?.environment
  const chosen = all.find(({ environment }) => environment === wanted)
  if (named && !chosen && all.length > 0) {
    const names = all.map(({ environment }) => environment).join(', ')
    throw new InputError(`there is no environment ${JSON.stringify(named)}; there are ${names}`)
  }
  return chosen ?? best(all, ({ windows }) => windows) ?? { environment: named ?? DEFAULT_ENVIRONMENT }
}

/**
 * The range that a call is about, apart from its `from`, which the toolbox applies. Without an incident that is all of
 * the files, or the store's last hour, as far as that can be read at once.
 */
export async function chooseScope({ store, config, extent }: Served, args: ScopeArguments): Promise<Scope> {
  const diagnosis = args.incident === undefined ? undefined : await findIncident(store, args.incident)
  const { environment, latestEndMs = Date.now() } = await chooseEnvironment(
    store,
    diagnosis?.environment ?? args.environment,
  )
  const askedMs = args.to === undefined ? undefined : parseTime('to', args.to, config.input.timezone)
  // The last diagnosis of an open incident may be long past.
  const endMs = diagnosis && (diagnosis.resolvedAt || !diagnosis.detectedAt) ? Date.parse(diagnosis.asOf) : latestEndMs
  const toMs = Math.min(askedMs ?? endMs, extent ? latestEndMs : Math.max(latestEndMs, Date.now()))
  const incident = diagnosis && (await store.incidents.get(diagnosis.incidentId))
  const startMs = incident?.startedAtMs ?? (diagnosis && Date.parse(diagnosis.startedAt) - 1) ?? extent?.fromMs
  const fromMs = startMs !== undefined && startMs < toMs ? startMs : toMs - DEFAULT_RANGE_MS
  return { environment, fromMs: Math.max(Math.floor(fromMs), await earliestStartMs(store, environment, toMs)), toMs }
}
