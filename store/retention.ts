import { pruneSeries } from './series-retention.js'
import type { Database } from './tables.js'

/** How long each is kept, in milliseconds of event time. */
export interface Retention {
  windows: number
  incidents: number
  /** Unset: as long as the long memory reaches. */
  rollups?: number
}

/** Removes what has aged out by `nowMs`. An open incident keeps its windows, and one with feedback keeps its diagnoses. */
export async function prune(db: Database, environment: string, nowMs: number, retention: Retention): Promise<void> {
  const incidents = db.selectFrom('incidents').where('environment', '=', environment)
  const open = await incidents.select('started_at_ms').where('resolved_at_ms', 'is', null).execute()
  const neededFromMs = Math.min(nowMs, ...open.map((incident) => incident.started_at_ms))
  await db
    .deleteFrom('windows')
    .where('environment', '=', environment)
    .where('kind', '=', 'observed')
    .where('end_ms', '<', neededFromMs - retention.windows)
    .execute()
  const rollupsMs = nowMs - (retention.rollups ?? 0)
  await pruneSeries(db, environment, { nowMs, readingsMs: neededFromMs - retention.windows, rollupsMs })

  const expired = incidents
    .select('id')
    .where('resolved_at_ms', '<', nowMs - retention.incidents)
    .where('id', 'not in', db.selectFrom('feedback').select('incident_id'))
  for (const table of ['incident_list', 'diagnoses', 'cases', 'answers'] as const)
    await db.deleteFrom(table).where('incident_id', 'in', expired).execute()
  await db.deleteFrom('incidents').where('id', 'in', expired).execute()
}
