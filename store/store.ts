import type { SeriesBuffer } from '../analysis/memory/series-buffer.js'
import { InputError, messageOf } from '../schemas/errors.js'
import type { RolledUpHour, SeriesStore } from '../schemas/series-query.js'
import { AlertIncidents } from './alert-incidents.js'
import { Alerts } from './alerts.js'
import { Answers, Cases } from './cases.js'
import { ClusterObjects } from './cluster.js'
import { Deliveries } from './deliveries.js'
import { Diagnoses } from './diagnoses.js'
import { type EnvironmentExtent, listEnvironments } from './environments.js'
import { type Figures, readFigures } from './figures.js'
import { Incidents } from './incidents.js'
import { Knowledge } from './knowledge.js'
import { describeLocation, isPostgres, StoreUnavailable } from './location.js'
import { migrate } from './migrations.js'
import { Opinions } from './opinions.js'
import { prune, type Retention } from './retention.js'
import { type SeriesCache, StoredSeries } from './series.js'
import { Sightings } from './sightings.js'
import { Silences } from './silences.js'
import { Sops } from './sops.js'
import { openSqlite } from './sqlite.js'
import type { Database } from './tables.js'
import { TokenLedger } from './token-ledger.js'
import { WindowCache } from './window-cache.js'
import { Windows } from './windows.js'

interface Records {
  windows: Windows
  series: SeriesStore
  incidents: Incidents
  diagnoses: Diagnoses
}

export interface Store extends Records {
  /** All that outlives a recording: feedback, experience and SOPs. */
  knowledge: Knowledge & { sops: Sops }
  cluster: ClusterObjects
  sightings: Sightings
  silences: Silences
  alerts: Alerts
  alertIncidents: AlertIncidents
  deliveries: Deliveries
  opinions: Opinions
  cases: Cases
  answers: Answers
  tokens: TokenLedger
  /** Answers queries for series from this buffer where it can. It must hold what is stored through `throughMs`. */
  readThrough(environment: string, buffer: SeriesBuffer, throughMs: number): void
  /** Adds to the long memory hours from before an environment's first window, oldest first. */
  appendRollups(environment: string, hours: readonly RolledUpHour[]): Promise<void>
  environments(): Promise<EnvironmentExtent[]>
  figures(nowMs: number): Promise<Figures>
  /** All of the work's writes or none. The work must use only the records that it is given. */
  atomically(work: (records: Records) => Promise<void>): Promise<void>
  /** Applies the retention, if the store was opened with one, as of this event time. */
  prune(environment: string, nowMs: number): Promise<void>
  close(): Promise<void>
}

export interface StoreOptions {
  /** Without it, nothing is ever removed. */
  retention?: Retention
  /** False skips waiting for the disk, for a store that need not outlive a power cut. */
  durable?: boolean
  /** Hears of each write that fails for lack of space. */
  onFull?(reason: string): void
}

async function connect(location: string, durable: boolean, onFull: (reason: string) => void): Promise<Database> {
  const postgres = isPostgres(location)
  let database: Database | undefined
  try {
    database = postgres
      ? (await import('./postgres.js')).openPostgres(location, onFull)
      : await openSqlite(location, durable, onFull)
    await migrate(database, postgres ? 'bytea' : 'blob')
    return database
  } catch (error) {
    await database?.destroy()
    if (error instanceof StoreUnavailable) throw error
    throw new InputError(`cannot open the store ${describeLocation(location)}: ${messageOf(error)}`)
  }
}

/** `location` is ':memory:', a file, which one machine's processes may share, or a postgres:// URL. */
export async function openStore(
  location: string,
  { retention, durable = true, onFull = () => {} }: StoreOptions = {},
): Promise<Store> {
  const database = await connect(location, durable, onFull)
  const cache = new WindowCache()
  const seriesCache: SeriesCache = { ids: new Map(), buffers: new Map() }
  const records = (db: Database): Records => ({
    windows: new Windows(db, cache),
    series: new StoredSeries(db, seriesCache),
    incidents: new Incidents(db),
    diagnoses: new Diagnoses(db),
  })
  return {
    ...records(database),
    knowledge: Object.assign(new Knowledge(database), { sops: new Sops(database) }),
    cluster: new ClusterObjects(database),
    sightings: new Sightings(database),
    silences: new Silences(database),
    alerts: new Alerts(database),
    alertIncidents: new AlertIncidents(database),
    deliveries: new Deliveries(database),
    opinions: new Opinions(database),
    cases: new Cases(database),
    answers: new Answers(database),
    tokens: new TokenLedger(database),
    readThrough: (environment, buffer, throughMs) =>
      void seriesCache.buffers.set(environment, { buffer: new WeakRef(buffer), throughMs }),
    appendRollups: (environment, hours) =>
      database.transaction().execute((db) => new StoredSeries(db, seriesCache).appendRollups(environment, hours)),
    environments: () => listEnvironments(database),
    figures: (nowMs) => readFigures(database, nowMs),
    atomically: (work) => database.transaction().execute((db) => work(records(db))),
    async prune(environment, nowMs) {
      if (retention) await database.transaction().execute((db) => prune(db, environment, nowMs, retention))
    },
    close: () => database.destroy(),
  }
}
