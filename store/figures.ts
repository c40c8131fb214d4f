import { handedOver } from './alerts.js'
import type { Database } from './tables.js'

const HOUR_MS = 3_600_000

export interface Figures {
  openIncidents: number
  tokensInLastHour: number
}

/** What every process that shares the store can tell of the whole installation. */
export async function readFigures(db: Database, nowMs: number): Promise<Figures> {
  const { openIncidents } = await db
    .selectFrom('incidents')
    .select(({ fn }) => fn.countAll<number>().as('openIncidents'))
    .where('resolved_at_ms', 'is', null)
    .where('id', 'not in', handedOver(db))
    .executeTakeFirstOrThrow()
  const { tokens } = await db
    .selectFrom('model_calls')
    .select(({ fn }) => fn.sum<number | null>('tokens').as('tokens'))
    .where('at_ms', '>', nowMs - HOUR_MS)
    .executeTakeFirstOrThrow()
  return { openIncidents, tokensInLastHour: tokens ?? 0 }
}
