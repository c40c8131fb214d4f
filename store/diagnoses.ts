import { sql } from 'kysely'
import { Diagnosis } from '../schemas/diagnosis.js'
import { type IncidentFilter, listIncident, selectListed } from './incident-list.js'
import { type Database, parseBody, type Tables } from './tables.js'

function rowOf(diagnosis: Diagnosis): Tables['diagnoses'] {
  const { incidentId, sequence, startedAt } = diagnosis
  const body = JSON.stringify(Diagnosis.parse(diagnosis))
  return { incident_id: incidentId, sequence, started_at_ms: Date.parse(startedAt), published: 0, body }
}

/** Every diagnosis of every incident, by its sequence number. */
export class Diagnoses {
  constructor(private readonly db: Database) {}

  async put(diagnosis: Diagnosis): Promise<void> {
    const row = rowOf(diagnosis)
    const { started_at_ms, body } = row
    await this.db
      .insertInto('diagnoses')
      .values(row)
      .onConflict((conflict) => conflict.columns(['incident_id', 'sequence']).doUpdateSet({ started_at_ms, body }))
      .execute()
    await listIncident(this.db, diagnosis)
  }

  /** As `put`, but false if the sequence number is taken. */
  async add(diagnosis: Diagnosis): Promise<boolean> {
    const insert = this.db.insertInto('diagnoses').values(rowOf(diagnosis))
    const written = await insert.onConflict((conflict) => conflict.doNothing()).executeTakeFirstOrThrow()
    if (written.numInsertedOrUpdatedRows) await listIncident(this.db, diagnosis)
    return Boolean(written.numInsertedOrUpdatedRows)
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
  latest(count: number): Promise<Diagnosis[]> {
    return this.list({}, count)
  }

  /** As `latest`, of the incidents that fit the filter. */
  async list(filter: IncidentFilter, count: number): Promise<Diagnosis[]> {
    const rows = await this.db
      .selectFrom(selectListed(this.db, filter).limit(count).as('listed'))
      .innerJoin('diagnoses', (join) =>
        join
          .onRef('diagnoses.incident_id', '=', 'listed.incident_id')
          .onRef('diagnoses.sequence', '=', 'listed.sequence'),
      )
      .select('body')
      .orderBy('listed.started_at_ms', 'desc')
      .orderBy('listed.incident_id')
      .execute()
    return rows.map((row) => parseBody(Diagnosis, row))
  }

  /** The environments that have had an incident. */
  async environments(): Promise<string[]> {
    const rows = await this.db.selectFrom('incident_list').select('environment').distinct().execute()
    return rows.map((row) => row.environment)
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
    await this.db.deleteFrom('incident_list').where('incident_id', '=', incidentId).execute()
    await this.db.deleteFrom('diagnoses').where('incident_id', '=', incidentId).execute()
  }

  private of(incidentId: string) {
    return this.db.selectFrom('diagnoses').where('incident_id', '=', incidentId)
  }
}
