import { randomUUID } from 'node:crypto'
import type { Database } from './tables.js'

const HOUR_MS = 3_600_000

/** The tokens that every worker has spent on models in the last hour, by the wall clock. */
export class TokenLedger {
  constructor(private readonly db: Database) {}

  /** Gives the reservation's id, or nothing if the cap leaves no room. It writes before it sums, so no two workers share the last room. */
  async reserve(tokens: number, cap: number, nowMs: number): Promise<string | undefined> {
    const id = randomUUID()
    await this.db
      .deleteFrom('model_calls')
      .where('at_ms', '<=', nowMs - HOUR_MS)
      .execute()
    await this.db.insertInto('model_calls').values({ id, at_ms: nowMs, tokens }).execute()
    const total = this.db.selectFrom('model_calls').select(({ fn }) => fn.sum('tokens').as('spent'))
    if (Number((await total.executeTakeFirstOrThrow()).spent) <= cap) return id
    await this.settle(id, 0)
    return undefined
  }

  /** Replaces a reservation with what the call really cost. */
  async settle(id: string, tokens: number): Promise<void> {
    await this.db.updateTable('model_calls').set({ tokens }).where('id', '=', id).execute()
  }
}
