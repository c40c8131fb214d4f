import type { ColumnDefinitionBuilder } from 'kysely'
import { addDeliveryReceipts, alertTables } from './alert-tables.js'
import { createCaseTables } from './cases.js'
import { createClusterTables } from './cluster.js'
import { createIncidentList } from './incident-list.js'
import { createFeedbackHistory } from './knowledge.js'
import { createSeriesTables } from './series-tables.js'
import type { Database } from './tables.js'

/** The one column type that SQLite and PostgreSQL spell differently. */
type BytesType = 'blob' | 'bytea'

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull()
const key = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull().primaryKey()

async function createTables({ schema }: Database, bytesType: BytesType): Promise<void> {
  const statements = [
    schema
      .createTable('windows')
      .addColumn('environment', 'text', required)
      .addColumn('kind', 'text', required)
      .addColumn('end_ms', 'bigint', required)
      .addColumn('format', 'text', required)
      .addColumn('digest', 'text', required)
      .addColumn('bytes', bytesType, required)
      .addPrimaryKeyConstraint('windows_key', ['environment', 'kind', 'end_ms']),
    schema
      .createTable('incidents')
      .addColumn('id', 'text', key)
      .addColumn('environment', 'text', required)
      .addColumn('started_at_ms', 'bigint', required)
      .addColumn('detected_at_ms', 'bigint', required)
      .addColumn('resolved_at_ms', 'bigint')
      .addColumn('due', 'integer', required)
      .addColumn('body', 'text', required),
    schema.createIndex('incidents_by_time').on('incidents').columns(['environment', 'detected_at_ms']),
    schema.createIndex('incidents_due').on('incidents').column('due'),
    schema
      .createTable('diagnoses')
      .addColumn('incident_id', 'text', required)
      .addColumn('sequence', 'integer', required)
      .addColumn('started_at_ms', 'bigint', required)
      .addColumn('published', 'integer', required)
      .addColumn('body', 'text', required)
      .addPrimaryKeyConstraint('diagnoses_key', ['incident_id', 'sequence']),
    schema.createIndex('diagnoses_by_time').on('diagnoses').column('started_at_ms'),
    schema
      .createTable('feedback')
      .addColumn('incident_id', 'text', key)
      .addColumn('given_at_ms', 'bigint', required)
      .addColumn('reflected', 'integer', required)
      .addColumn('body', 'text', required),
    schema
      .createTable('experience')
      .addColumn('incident_id', 'text', key)
      .addColumn('learned_at_ms', 'bigint', required)
      .addColumn('body', 'text', required),
    schema
      .createTable('sops')
      .addColumn('name', 'text', required)
      .addColumn('version', 'integer', required)
      .addColumn('body', 'text', required)
      .addPrimaryKeyConstraint('sops_key', ['name', 'version']),
    schema.createTable('sightings').addColumn('environment', 'text', key).addColumn('body', 'text', required),
    schema
      .createTable('silences')
      .addColumn('id', 'text', key)
      .addColumn('from_ms', 'bigint', required)
      .addColumn('until_ms', 'bigint', required)
      .addColumn('body', 'text', required),
    schema.createTable('opinions').addColumn('incident_id', 'text', key).addColumn('body', 'text', required),
    schema
      .createTable('model_calls')
      .addColumn('id', 'text', key)
      .addColumn('at_ms', 'bigint', required)
      .addColumn('tokens', 'bigint', required),
    ...alertTables(schema),
  ]
  for (const statement of statements) await statement.execute()
}

/** A store's version is how many of these it has had. Only ever add to the end. */
const MIGRATIONS = [
  createTables,
  createSeriesTables,
  createFeedbackHistory,
  createIncidentList,
  addDeliveryReceipts,
  createClusterTables,
  createCaseTables,
]

/** Brings the store up to date in one transaction, so that a crash or a second process finds all or nothing. */
export async function migrate(database: Database, bytesType: BytesType): Promise<void> {
  await database.transaction().execute(async (db) => {
    await db.schema.createTable('migrations').ifNotExists().addColumn('version', 'integer', key).execute()
    const version = (await db.selectFrom('migrations').select('version').execute()).length
    if (version > MIGRATIONS.length) {
      throw new Error(
        `a newer release wrote it (store version ${version}; this one reads up to ${MIGRATIONS.length}). Upgrade Faultline`,
      )
    }
    for (const [index, migration] of MIGRATIONS.entries()) {
      if (index < version) continue
      await migration(db, bytesType)
      await db
        .insertInto('migrations')
        .values({ version: index + 1 })
        .execute()
    }
  })
}
