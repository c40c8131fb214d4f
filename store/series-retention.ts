import { HOUR_MS, MEMORY_MS } from '../schemas/series-query.js'
import type { Database } from './tables.js'

/** What the sentinel reloads after a restart, and so is kept whatever the retention. */
const LEAST_READINGS_MS = 6 * HOUR_MS
const LEAST_WINDOWS = 360

export interface SeriesCutoffs {
  nowMs: number
  /** Readings and rollups that end before these times may go. */
  readingsMs: number
  rollupsMs: number
}

export async function pruneSeries(db: Database, environment: string, cutoffs: SeriesCutoffs): Promise<void> {
  const [oldestNeeded] = await db
    .selectFrom('series_windows')
    .select('end_ms')
    .where('environment', '=', environment)
    .orderBy('end_ms', 'desc')
    .limit(1)
    .offset(LEAST_WINDOWS - 1)
    .execute()
  const readingsMs = Math.min(cutoffs.readingsMs, cutoffs.nowMs - LEAST_READINGS_MS, oldestNeeded?.end_ms ?? 0)
  const rollupsMs = Math.min(cutoffs.rollupsMs, cutoffs.nowMs - MEMORY_MS) - HOUR_MS

  const chunks = db.deleteFrom('series_chunks').where('environment', '=', environment)
  await chunks.where('kind', '=', 'readings').where('end_ms', '<', readingsMs).execute()
  await chunks.where('kind', '=', 'rollups').where('end_ms', '<', rollupsMs).execute()
  await db
    .deleteFrom('series_windows')
    .where('environment', '=', environment)
    .where('end_ms', '<', readingsMs)
    .execute()

  const { numDeletedRows } = await db
    .deleteFrom('series_signals')
    .where('environment', '=', environment)
    .where('until_ms', '<', Math.min(readingsMs, rollupsMs))
    .executeTakeFirstOrThrow()
  // So that writers forget the removed signals' ids.
  if (numDeletedRows)
    await db.updateTable('series_checkpoints').set({ revision: '' }).where('environment', '=', environment).execute()
}
