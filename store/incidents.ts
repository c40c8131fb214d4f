import { Incident } from '../schemas/incident.js'
import { type Database, parseBody } from './tables.js'

export class Incidents {
  constructor(private readonly db: Database) {}

  /** `due` marks it as needing an investigation. Only `clearDue` takes that mark away. */
  async put(incident: Incident, { due }: { due: boolean }): Promise<void> {
    const row = {
      environment: incident.environment,
      started_at_ms: incident.startedAtMs,
      detected_at_ms: incident.detectedAtMs,
      resolved_at_ms: incident.resolvedAtMs,
      body: JSON.stringify(Incident.parse(incident)),
    }
    await this.db
      .insertInto('incidents')
      .values({ id: incident.id, due: due ? 1 : 0, ...row })
      .onConflict((conflict) => conflict.column('id').doUpdateSet(due ? { ...row, due: 1 } : row))
      .execute()
  }

  async get(id: string): Promise<Incident | undefined> {
    const row = await this.db.selectFrom('incidents').select('body').where('id', '=', id).executeTakeFirst()
    return row && parseBody(Incident, row)
  }

  /** The last `count` of an environment, in order of detection. */
  async latest(environment: string, count: number): Promise<Incident[]> {
    const rows = await this.db
      .selectFrom('incidents')
      .select('body')
      .where('environment', '=', environment)
      .orderBy('detected_at_ms', 'desc')
      .orderBy('id', 'desc')
      .limit(count)
      .execute()
    return rows.reverse().map((row) => parseBody(Incident, row))
  }

  /** In order of detection. */
  all(): Promise<Incident[]> {
    return this.list([0, 1])
  }

  due(): Promise<Incident[]> {
    return this.list([1])
  }

  /** Leaves the mark if the incident has changed since it was read. */
  async clearDue(incident: Incident): Promise<void> {
    await this.db
      .updateTable('incidents')
      .set({ due: 0 })
      .where('id', '=', incident.id)
      .where('body', '=', JSON.stringify(Incident.parse(incident)))
      .execute()
  }

  private async list(due: (0 | 1)[]): Promise<Incident[]> {
    const selected = this.db.selectFrom('incidents').select('body').where('due', 'in', due)
    const rows = await selected.orderBy('detected_at_ms').orderBy('id').execute()
    return rows.map((row) => parseBody(Incident, row))
  }
}
