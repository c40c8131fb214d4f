import { sql } from 'kysely'
import { Diagnosis } from '../schemas/diagnosis.js'
import { type Database, parseBody } from './tables.js'

/** Every diagnosis of every incident, by its sequence number. */
export class Diagnoses {
  constructor(private readonly db: Database) {}

  async put(diagnosis: Diagnosis): Promise<void> {
    const row = { started_at_ms: Date.parse(diagnosis.startedAt), body: JSON.stringify(Diagnosis.parse(diagnosis)) }
    await this.db
      .insertInto('diagnoses')
      .values({ incident_id: diagnosis.incidentId, sequence: diagnosis.sequence, published: 0, ...row })
      .onConflict((conflict) => conflict.columns(['incident_id', 'sequence']).doUpdateSet(row))
      .execute()
  }

  /** The latest, unless a sequence number is given. */
  async get(incidentId: string, sequence?: number): Promise<Diagnosis | undefined> {
    const all = this.of(incidentId).select('body')
    const wanted = sequence === undefined ? all.orderBy('sequence', 'desc') : all.where('sequence', '=', sequence)
    const [row] = await wanted.limit(1).execute()
    return row && parseBody(Diagnosis, row)
  }

  /** Oldest first. */
  async history(incidentId: string): Promise<Diagnosis[]> {
    const rows = await this.of(incidentId).select('body').orderBy('sequence').execute()
    return rows.map((row) => parseBody(Diagnosis, row))
  }

  /** The latest diagnosis of each of the last `count` incidents, newest first. */
  async latest(count: number): Promise<Diagnosis[]> {
    const rows = await this.db
      .selectFrom('diagnoses')
      .select('body')
      .where('sequence', '=', ({ selectFrom }) =>
        selectFrom('diagnoses as other')
          .select(({ fn }) => fn.max('other.sequence').as('last'))
          .whereRef('other.incident_id', '=', 'diagnoses.incident_id'),
      )
      .orderBy('started_at_ms', 'desc')
      .orderBy('incident_id')
      .limit(count)
      .execute()
    return rows.map((row) => parseBody(Diagnosis, row))
  }

  async idsStartingWith(prefix: string, count: number): Promise<string[]> {
    const rows = await this.db
      .selectFrom('diagnoses')
      .select('incident_id')
      .distinct()
      .where(sql`substr(incident_id, 1, length(${prefix}))`, '=', prefix)
      .orderBy('incident_id')
      .limit(count)
      .execute()
    return rows.map((row) => row.incident_id)
  }

  /** The sequence numbers that are stored but not known to have been published, oldest first. */
  async unpublished(incidentId: string): Promise<number[]> {
    const rows = await this.of(incidentId).select('sequence').where('published', '=', 0).orderBy('sequence').execute()
    return rows.map((row) => row.sequence)
  }

  async markPublished(incidentId: string, sequence: number): Promise<void> {
    const update = this.db.updateTable('diagnoses').set({ published: 1 })
    await update.where('incident_id', '=', incidentId).where('sequence', '=', sequence).execute()
  }

  async remove(incidentId: string): Promise<void> {
    await this.db.deleteFrom('diagnoses').where('incident_id', '=', incidentId).execute()
  }

  private of(incidentId: string) {
    return this.db.selectFrom('diagnoses').where('incident_id', '=', incidentId)
  }
}
