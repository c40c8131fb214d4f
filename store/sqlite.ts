import { setTimeout as sleep } from 'node:timers/promises'
import { type DatabaseConnection, Kysely, SqliteDialect, SqliteDriver, type SqliteStatement } from 'kysely'
import Libsql from 'libsql'
import { messageOf } from '../schemas/errors.js'
import { StoreUnavailable } from './location.js'
import { withNulEscapes } from './nul-escapes.js'
import type { Database, Tables } from './tables.js'

const BUSY_TIMEOUT_MS = 15_000
const BUSY_POLL_MS = 5
const CANNOT_WRITE = /^SQLITE_(FULL|IOERR|READONLY)/

const codeOf = (error: unknown): string => String((error as { code?: string }).code)

/** Waits for another connection's lock. SQLite's own busy timeout would block the event loop meanwhile. */
async function retryWhileLocked<Result>(attempt: () => Result | Promise<Result>): Promise<Result> {
  for (const deadline = Date.now() + BUSY_TIMEOUT_MS; ; await sleep(BUSY_POLL_MS)) {
    try {
      return await attempt()
    } catch (error) {
      if (Date.now() > deadline || !codeOf(error).startsWith('SQLITE_BUSY')) throw error
    }
  }
}

/** `onFull` hears of each write that the disk refuses. */
export async function openSqlite(
  location: string,
  durable: boolean,
  onFull: (reason: string) => void,
): Promise<Database> {
  const connection = new Libsql(location)
  await retryWhileLocked(() =>
    connection.exec(
      `pragma busy_timeout = 0; pragma synchronous = ${durable ? 'full' : 'off'}; pragma journal_mode = wal`,
    ),
  )

  // libsql frees a statement only when it is collected, so each of the few queries is prepared once.
  const statements = new Map<string, SqliteStatement>()
  const prepare = (query: string): SqliteStatement => {
    // A transaction that reads first would fail at its first write, without waiting, if another process had written.
    const statement = statements.get(query) ?? connection.prepare(query === 'begin' ? 'begin immediate' : query)
    statements.set(query, statement as SqliteStatement)
    return statement as SqliteStatement
  }
  const close = (): void => {
    try {
      // Folds the log into the main file, so that a copy of that file alone is whole.
      connection.exec('pragma wal_checkpoint(truncate)')
    } finally {
      connection.close()
    }
  }

  function explained(error: unknown): unknown {
    if (!CANNOT_WRITE.test(codeOf(error))) return error
    const full = new StoreUnavailable(`cannot write to the store ${location}: ${messageOf(error)}. Is its disk full?`)
    onFull(full.message)
    return full
  }

  class WaitingDriver extends SqliteDriver {
    override async acquireConnection(): Promise<DatabaseConnection> {
      const inner = await super.acquireConnection()
      return {
        executeQuery: <Row>(query: Parameters<DatabaseConnection['executeQuery']>[0]) =>
          retryWhileLocked(() => inner.executeQuery<Row>(query)).catch((error) => Promise.reject(explained(error))),
        streamQuery: (query, chunkSize) => inner.streamQuery(query, chunkSize),
      }
    }

    override async rollbackTransaction(current: DatabaseConnection): Promise<void> {
      // After a failed write SQLite rolls back by itself, and the error of a second rollback would hide the first.
      if (connection.inTransaction) await super.rollbackTransaction(current)
    }
  }

  const config = { database: { prepare, close } }
  const dialect = new SqliteDialect(config)
  dialect.createDriver = () => new WaitingDriver(config)
  return new Kysely<Tables>(withNulEscapes(dialect))
}
