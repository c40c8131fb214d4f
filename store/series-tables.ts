import type { ColumnDefinitionBuilder, SchemaModule } from 'kysely'

export interface SeriesTables {
  /** `revision` changes with every write, which tells a writer whether what it remembers of the signals still holds. */
  series_checkpoints: { environment: string; through_ms: number; revision: string; state: string | null }
  series_windows: { environment: string; start_ms: number; end_ms: number; troubled: string | null }
  /** A row for each description that a signal has had. Names are indexed by hash, as they can be of any length. */
  series_signals: {
    environment: string
    id: number
    key_hash: number
    entity_hash: number
    caller_hash: number | null
    /** It has no reading outside these times. */
    from_ms: number
    until_ms: number
    body: string
  }
  /** One window's readings, or one hour's rollups, of a block of signals with neighbouring ids. */
  series_chunks: {
    environment: string
    kind: 'readings' | 'rollups'
    block: number
    end_ms: number
    format: string
    bytes: Uint8Array | ArrayBuffer
  }
}

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull()

export async function createSeriesTables(
  { schema }: { schema: SchemaModule },
  bytesType: 'blob' | 'bytea',
): Promise<void> {
  const statements = [
    schema
      .createTable('series_checkpoints')
      .addColumn('environment', 'text', (column) => required(column).primaryKey())
      .addColumn('through_ms', 'bigint', required)
      .addColumn('revision', 'text', required)
      .addColumn('state', 'text'),
    schema
      .createTable('series_windows')
      .addColumn('environment', 'text', required)
      .addColumn('start_ms', 'bigint', required)
      .addColumn('end_ms', 'bigint', required)
      .addColumn('troubled', 'text')
      .addPrimaryKeyConstraint('series_windows_key', ['environment', 'end_ms']),
    schema
      .createTable('series_signals')
      .addColumn('environment', 'text', required)
      .addColumn('id', 'bigint', required)
      .addColumn('key_hash', 'integer', required)
      .addColumn('entity_hash', 'integer', required)
      .addColumn('caller_hash', 'integer')
      .addColumn('from_ms', 'bigint', required)
      .addColumn('until_ms', 'bigint', required)
      .addColumn('body', 'text', required)
      .addPrimaryKeyConstraint('series_signals_key', ['environment', 'id']),
    ...['key_hash', 'entity_hash', 'caller_hash', 'until_ms'].map((column) =>
      schema.createIndex(`series_signals_by_${column}`).on('series_signals').columns(['environment', column]),
    ),
    schema
      .createTable('series_chunks')
      .addColumn('environment', 'text', required)
      .addColumn('kind', 'text', required)
      .addColumn('block', 'integer', required)
      .addColumn('end_ms', 'bigint', required)
      .addColumn('format', 'text', required)
      .addColumn('bytes', bytesType, required)
      .addPrimaryKeyConstraint('series_chunks_key', ['environment', 'kind', 'block', 'end_ms']),
    schema.createIndex('series_chunks_by_time').on('series_chunks').columns(['environment', 'kind', 'end_ms']),
  ]
  for (const statement of statements) await statement.execute()
}
