import {
  CompiledQuery,
  type DatabaseConnection,
  type Driver,
  Kysely,
  PostgresDialect,
  PostgresDriver,
  type PostgresPool,
  type QueryResult,
} from 'kysely'
import pg from 'pg'
import { messageOf } from '../schemas/errors.js'
import { describeLocation, StoreUnavailable, urlsOfHosts } from './location.js'
import { withNulEscapes } from './nul-escapes.js'
import type { Database, Tables } from './tables.js'

const CONNECT_TIMEOUT_MS = 10_000
const QUERY_TIMEOUT_MS = 60_000
const DISK_FULL = '53100'
/** Of SQLSTATE: a lost connection, a server short of resources, one that is stopping, and a standby after a failover. */
const SERVER_IS_DOWN = /^(08|53|57|25006|25P03)/

/**
 * Transactions take turns, as they do in SQLite, so one that reads and then writes is safe, and so are migrations. The
 * timeout frees the turn of a machine that has vanished. Nothing outlasts the transaction, which suits a pooler.
 */
const BEGIN = `begin isolation level read committed;
  set local idle_in_transaction_session_timeout = '30s';
  select pg_advisory_xact_lock(hashtext('faultline'), hashtext(coalesce(current_schema(), '')))`

/** Every bigint and sum here is a time in milliseconds or a count, which a number holds exactly. */
function numbersAsNumbers(): pg.CustomTypesConfig {
  const types = new pg.TypeOverrides()
  for (const type of [pg.types.builtins.INT8, pg.types.builtins.NUMERIC]) types.setTypeParser(type, Number)
  return types
}

/** No column holds fractions. SQLite would take a time such as 1.5 ms all the same, and PostgreSQL would refuse it. */
const whole = (value: unknown): unknown => (typeof value === 'number' ? Math.round(value) : value)

class SerializingDriver extends PostgresDriver {
  private readonly explained = new WeakSet<DatabaseConnection>()

  constructor(
    pool: PostgresPool,
    private readonly name: string,
    private readonly onFull: (reason: string) => void,
  ) {
    super({ pool })
  }

  override async acquireConnection(): Promise<DatabaseConnection> {
    const connection = await super.acquireConnection().catch((error) => Promise.reject(this.unavailable(error)))
    if (this.explained.has(connection)) return connection
    this.explained.add(connection)
    const execute = connection.executeQuery.bind(connection)
    connection.executeQuery = <Row>(query: CompiledQuery): Promise<QueryResult<Row>> =>
      execute<Row>({ ...query, parameters: query.parameters.map(whole) }).catch((error) => {
        const refused = error instanceof pg.DatabaseError && !SERVER_IS_DOWN.test(error.code ?? '')
        throw refused ? error : this.unavailable(error)
      })
    return connection
  }

  override async beginTransaction(connection: DatabaseConnection): Promise<void> {
    try {
      await connection.executeQuery(CompiledQuery.raw(BEGIN))
    } catch (error) {
      // Or the connection would go back to the pool inside a failed transaction.
      await connection.executeQuery(CompiledQuery.raw('rollback')).catch(() => {})
      throw error
    }
  }

  private unavailable(cause: unknown): StoreUnavailable {
    // A name with several addresses fails with an AggregateError, whose own message is empty.
    const reason = messageOf((cause as Partial<AggregateError>).errors?.[0] ?? cause)
    const error = new StoreUnavailable(`cannot use the store ${this.name}: ${reason}`)
    if ((cause as { code?: string }).code === DISK_FULL) this.onFull(error.message)
    return error
  }
}

function poolFor(url: string): pg.Pool {
  const pool = new pg.Pool({
    connectionString: url,
    fallback_application_name: 'faultline',
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    query_timeout: QUERY_TIMEOUT_MS,
    keepAlive: true,
    types: numbersAsNumbers(),
  })
  // A connection that breaks between queries would otherwise end the process. The next query tells.
  pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}))
  return pool
}

/** Uses the first server that answers and takes writes, and stays with it until it fails. */
function firstWritable(pools: pg.Pool[]): PostgresPool {
  const writable = new WeakSet<pg.PoolClient>()
  let current = 0
  const connectTo = async (pool: pg.Pool): Promise<pg.PoolClient> => {
    const client = await pool.connect()
    if (writable.has(client)) return client
    try {
      const { rows } = await client.query('show transaction_read_only')
      if (rows[0]?.transaction_read_only === 'on') throw new Error('it is read-only')
    } catch (error) {
      client.release(true)
      throw error
    }
    writable.add(client)
    return client
  }
  return {
    async connect() {
      const errors: unknown[] = []
      for (const pool of [...pools.slice(current), ...pools.slice(0, current)]) {
        try {
          const client = await connectTo(pool)
          current = pools.indexOf(pool)
          return client
        } catch (error) {
          errors.push(error)
        }
      }
      throw errors[0]
    },
    end: async () => void (await Promise.all(pools.map((pool) => pool.end()))),
  }
}

/** Connects on first use, and again after the server has been away. */
export function openPostgres(url: string, onFull: (reason: string) => void): Database {
  const urls = urlsOfHosts(url)
  const pool = urls.length > 1 ? firstWritable(urls.map(poolFor)) : poolFor(url)
  const dialect = new PostgresDialect({ pool })
  dialect.createDriver = (): Driver => new SerializingDriver(pool, describeLocation(url), onFull)
  return new Kysely<Tables>(withNulEscapes(dialect))
}
