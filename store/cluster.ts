import type { SelectQueryBuilder } from 'kysely'
import { ClusterObject, type Kind } from '../schemas/cluster-objects.js'
import { type ClusterState, ClusterSync, type ClusterUpdate } from '../schemas/cluster-state.js'
import { DEFAULT_ENVIRONMENT } from '../schemas/telemetry.js'
import { type Database, parseBody, type Tables } from './tables.js'

const ROWS_PER_STATEMENT = 500

export type SyncAt = ClusterSync & { atMs: number }

export interface ObjectQuery {
  kind?: Kind
  namespace?: string
  name?: string
  /** Default: the latest moment that is known. */
  atMs?: number
}

/** An object as it became. It is undefined if it was deleted. */
export interface ObjectVersion {
  kind: string
  namespace: string
  name: string
  object: ClusterObject | undefined
}

export async function createClusterTables({ schema }: Database): Promise<void> {
  await schema
    .createTable('cluster_objects')
    .addColumn('environment', 'text', (column) => column.notNull())
    .addColumn('kind', 'text', (column) => column.notNull())
    .addColumn('namespace', 'text', (column) => column.notNull())
    .addColumn('name', 'text', (column) => column.notNull())
    .addColumn('at_ms', 'bigint', (column) => column.notNull())
    .addColumn('body', 'text')
    .addPrimaryKeyConstraint('cluster_objects_key', ['environment', 'kind', 'namespace', 'name', 'at_ms'])
    .execute()
  await schema.createIndex('cluster_objects_by_time').on('cluster_objects').columns(['environment', 'at_ms']).execute()
  await schema
    .createTable('cluster_syncs')
    .addColumn('environment', 'text', (column) => column.notNull())
    .addColumn('at_ms', 'bigint', (column) => column.notNull())
    .addColumn('body', 'text', (column) => column.notNull())
    .addPrimaryKeyConstraint('cluster_syncs_key', ['environment', 'at_ms'])
    .execute()
}

/** Each version of a cluster's redacted objects, so that its state at any recent moment can be read back. */
export class ClusterObjects {
  constructor(private readonly db: Database) {}

  async put({ environment, atMs, changed, deleted, sync }: ClusterUpdate): Promise<void> {
    const rows = [
      ...changed.map((object) => ({
        kind: object.kind,
        namespace: object.metadata.namespace,
        name: object.metadata.name,
        body: JSON.stringify(object),
      })),
      ...deleted.map((object) => ({ ...object, body: null })),
    ].map((row) => ({ ...row, environment, at_ms: atMs }))
    for (let start = 0; start < rows.length; start += ROWS_PER_STATEMENT) {
      const some = rows.slice(start, start + ROWS_PER_STATEMENT)
      await this.db
        .insertInto('cluster_objects')
        .values(some)
        .onConflict((conflict) => conflict.doNothing())
        .execute()
    }
    if (!sync) return
    await this.db
      .insertInto('cluster_syncs')
      .values({ environment, at_ms: atMs, body: JSON.stringify(sync) })
      .onConflict((conflict) => conflict.doNothing())
      .execute()
  }

  putState(environment: string, { atMs, objects, listed }: ClusterState): Promise<void> {
    return this.put({ environment, atMs, changed: objects, deleted: [], sync: { fromMs: atMs, listed } })
  }

  /** The last moment up to `atMs` for which every change has been stored. */
  async syncAt(environment: string, atMs = Number.MAX_SAFE_INTEGER): Promise<SyncAt | undefined> {
    const syncs = this.db.selectFrom('cluster_syncs').selectAll().where('environment', '=', environment)
    const [row] = await syncs.where('at_ms', '<=', atMs).orderBy('at_ms', 'desc').limit(1).execute()
    return row && { ...parseBody(ClusterSync, row), atMs: row.at_ms }
  }

  /** The objects at a moment, by kind, namespace and name. A cluster that names no environment serves for any. */
  async find(environment: string, { atMs, ...wanted }: ObjectQuery = {}): Promise<ClusterObject[]> {
    const sync = await this.syncAt(environment, atMs)
    if (!sync && environment !== DEFAULT_ENVIRONMENT) return this.find(DEFAULT_ENVIRONMENT, { atMs, ...wanted })
    const versions = sync ? await this.latestVersions(environment, sync.fromMs, sync.atMs, wanted) : []
    return versions.flatMap(({ object }) => object ?? [])
  }

  /** The last version of each object that changed from `fromMs` through `throughMs`. */
  async latestVersions(
    environment: string,
    fromMs: number,
    throughMs: number,
    wanted: Omit<ObjectQuery, 'atMs'> = {},
  ): Promise<ObjectVersion[]> {
    let query: SelectQueryBuilder<
      Tables,
      'cluster_objects',
      Omit<Tables['cluster_objects'], 'environment' | 'at_ms'>
    > = this.db
      .selectFrom('cluster_objects')
      .select(['kind', 'namespace', 'name', 'body'])
      .where('environment', '=', environment)
      .where('at_ms', '>=', fromMs)
      .where('at_ms', '<=', throughMs)
      .where(({ not, exists, selectFrom }) =>
        not(
          exists(
            selectFrom('cluster_objects as later')
              .select('later.at_ms')
              .where('later.environment', '=', environment)
              .whereRef('later.kind', '=', 'cluster_objects.kind')
              .whereRef('later.namespace', '=', 'cluster_objects.namespace')
              .whereRef('later.name', '=', 'cluster_objects.name')
              .whereRef('later.at_ms', '>', 'cluster_objects.at_ms')
              .where('later.at_ms', '<=', throughMs),
          ),
        ),
      )
    for (const column of ['kind', 'namespace', 'name'] as const) {
      const value = wanted[column]
      if (value !== undefined) query = query.where(column, '=', value)
    }
    const rows = await query.orderBy('kind').orderBy('namespace').orderBy('name').execute()
    return rows.map(({ body, ...key }) => ({
      ...key,
      object: body === null ? undefined : parseBody(ClusterObject, { body }),
    }))
  }

  /** Removes what no moment from `keptFromMs` on needs. */
  async prune(environment: string, keptFromMs: number): Promise<void> {
    const sync = await this.syncAt(environment, keptFromMs)
    if (!sync) return
    await this.db
      .deleteFrom('cluster_syncs')
      .where('environment', '=', environment)
      .where('at_ms', '<', sync.atMs)
      .execute()
    await this.db
      .deleteFrom('cluster_objects')
      .where('environment', '=', environment)
      .where('at_ms', '<', sync.fromMs)
      .execute()
  }
}
