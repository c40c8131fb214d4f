import { setTimeout as sleep } from 'node:timers/promises'
import { Kysely, SqliteDialect, type SqliteStatement } from 'kysely'
import Libsql from 'libsql'
import { messageOf } from '../schemas/errors.js'
import { withNulEscapes } from './nul-escapes.js'
import type { Database, Tables } from './tables.js'

const BUSY_TIMEOUT_MS = 15_000
const BUSY_POLL_MS = 50

/** The switch to WAL ignores the busy timeout, so processes that create one store together must take turns. */
async function enterWalMode(connection: Libsql.Database): Promise<void> {
  for (let waitedMs = 0; ; waitedMs += BUSY_POLL_MS) {
    try {
      connection.exec('pragma journal_mode = wal')
      return
    } catch (error) {
      if (waitedMs >= BUSY_TIMEOUT_MS || !messageOf(error).includes('locked')) throw error
      await sleep(BUSY_POLL_MS)
    }
  }
}

export async function openSqlite(location: string, durable: boolean): Promise<Database> {
  const connection = new Libsql(location)
  connection.exec(`pragma busy_timeout = ${BUSY_TIMEOUT_MS}; pragma synchronous = ${durable ? 'full' : 'off'}`)
  await enterWalMode(connection)

  // libsql frees a statement only when it is collected, so each of the few queries is prepared once.
  const statements = new Map<string, SqliteStatement>()
  const prepare = (query: string): SqliteStatement => {
    // A transaction that reads first would fail at its first write, without waiting, if another process had written.
    const statement = statements.get(query) ?? connection.prepare(query === 'begin' ? 'begin immediate' : query)
    statements.set(query, statement as SqliteStatement)
    return statement as SqliteStatement
  }
  const close = (): void => {
    // Folds the log into the main file, so that a copy of that file alone is whole. It waits for nobody.
    connection.exec('pragma busy_timeout = 0; pragma wal_checkpoint(truncate)')
    connection.close()
  }
  return new Kysely<Tables>(withNulEscapes(new SqliteDialect({ database: { prepare, close } })))
}
