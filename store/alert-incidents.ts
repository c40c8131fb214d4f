import { Incident } from '../schemas/incident.js'
import { type Database, parseBody } from './tables.js'

/**
 * Incidents that alerts started are filed under this name, in place of their environment's. Investigations find them by
 * id like any other, but no Watch is ever given one, so the enricher alone follows and ends them.
 */
export const STARTED_BY_ALERTS = '(started by alerts)'

/** The incidents as the enricher sees them. */
export class AlertIncidents {
  constructor(private readonly db: Database) {}

  /** Stores one of the enricher's own, as needing an investigation. */
  async put(incident: Incident): Promise<void> {
    const { id, startedAtMs, detectedAtMs, resolvedAtMs } = incident
    const row = { resolved_at_ms: resolvedAtMs, due: 1, body: JSON.stringify(Incident.parse(incident)) } as const
    await this.db
      .insertInto('incidents')
      .values({ id, environment: STARTED_BY_ALERTS, started_at_ms: startedAtMs, detected_at_ms: detectedAtMs, ...row })
      .onConflict((conflict) => conflict.column('id').doUpdateSet(row))
      .execute()
  }

  /** The enricher's own that have not ended. */
  async open(): Promise<Incident[]> {
    const rows = await this.filedUnder(STARTED_BY_ALERTS).where('resolved_at_ms', 'is', null).execute()
    return rows.map((row) => parseBody(Incident, row))
  }

  /** The sentinel's that were open at some time in the range. */
  async detectedAround(environment: string, fromMs: number, toMs: number): Promise<Incident[]> {
    const rows = await this.filedUnder(environment)
      .where('started_at_ms', '<=', toMs)
      .where((row) => row.or([row('resolved_at_ms', 'is', null), row('resolved_at_ms', '>=', fromMs)]))
      .execute()
    return rows.map((row) => parseBody(Incident, row))
  }

  private filedUnder(name: string) {
    return this.db.selectFrom('incidents').select('body').where('environment', '=', name).orderBy('detected_at_ms')
  }
}
