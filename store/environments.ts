import type { Database } from './tables.js'

export interface EnvironmentExtent {
  environment: string
  windows: number
  latestEndMs: number
}

/** Each environment that has sent telemetry, by name. */
export async function listEnvironments(db: Database): Promise<EnvironmentExtent[]> {
  const rows = await db
    .selectFrom('windows')
    .select(({ fn }) => ['environment', fn.countAll().as('windows'), fn.max('end_ms').as('latest')])
    .where('kind', '=', 'observed')
    .groupBy('environment')
    .orderBy('environment')
    .execute()
  return rows.map((row) => ({
    environment: row.environment,
    windows: Number(row.windows),
    latestEndMs: Number(row.latest),
  }))
}
