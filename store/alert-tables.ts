import type { ColumnDefinitionBuilder, Kysely, SchemaModule } from 'kysely'

export interface AlertsTable {
  id: string
  fingerprint: string
  firing: 0 | 1
  received_at_ms: number
  heard_at_ms: number
  /** When the enricher must next look at it. */
  due_at_ms: number | null
  /** Counts the reasons to look again, so that one which comes during a look is not lost. */
  changes: number
  incident_id: string | null
  investigation_id: string | null
  body: string
  progress: string
}

export interface DeliveriesTable {
  sink: string
  incident_id: string
  sequence: number
  state: 'pending' | 'delivered' | 'superseded' | 'silenced' | 'failed'
  queued_at_ms: number
  due_at_ms: number
  /** An attempt is under way until then, unless its process has died. */
  claimed_until_ms: number
  /** Counts every claim, so that only one process can make each. */
  claims: number
  /** In a row. */
  failures: number
  /** What the sink keeps of a delivery for the next one, such as a message's id. Null until it has been delivered. */
  receipt: string | null
  body: string
}

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull()

/** The first migration's statements for alerts and the outbox. */
export function alertTables(schema: SchemaModule): { execute(): Promise<void> }[] {
  return [
    schema
      .createTable('alerts')
      .addColumn('id', 'text', (column) => column.notNull().primaryKey())
      .addColumn('fingerprint', 'text', required)
      .addColumn('firing', 'integer', required)
      .addColumn('received_at_ms', 'bigint', required)
      .addColumn('heard_at_ms', 'bigint', required)
      .addColumn('due_at_ms', 'bigint')
      .addColumn('changes', 'integer', required)
      .addColumn('incident_id', 'text')
      .addColumn('investigation_id', 'text')
      .addColumn('body', 'text', required)
      .addColumn('progress', 'text', required),
    ...['fingerprint', 'received_at_ms', 'heard_at_ms', 'due_at_ms', 'incident_id', 'investigation_id'].map((column) =>
      schema.createIndex(`alerts_by_${column}`).on('alerts').column(column),
    ),
    schema
      .createTable('deliveries')
      .addColumn('sink', 'text', required)
      .addColumn('incident_id', 'text', required)
      .addColumn('sequence', 'integer', required)
      .addColumn('state', 'text', required)
      .addColumn('queued_at_ms', 'bigint', required)
      .addColumn('due_at_ms', 'bigint', required)
      .addColumn('claimed_until_ms', 'bigint', required)
      .addColumn('claims', 'integer', required)
      .addColumn('failures', 'integer', required)
      .addColumn('body', 'text', required)
      .addPrimaryKeyConstraint('deliveries_key', ['sink', 'incident_id', 'sequence']),
    schema.createIndex('deliveries_due').on('deliveries').columns(['sink', 'state', 'due_at_ms']),
  ]
}

/** A migration. */
export async function addDeliveryReceipts({ schema }: Pick<Kysely<unknown>, 'schema'>): Promise<void> {
  await schema.alterTable('deliveries').addColumn('receipt', 'text').execute()
}
