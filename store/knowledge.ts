import { Experience } from '../schemas/experience.js'
import { Feedback } from '../schemas/feedback.js'
import { type Database, parseBody } from './tables.js'

async function put(db: Database, experience: Experience): Promise<boolean> {
  const row = { learned_at_ms: experience.learnedAtMs, body: JSON.stringify(Experience.parse(experience)) }
  const written = await db
    .insertInto('experience')
    .values({ incident_id: experience.incidentId, ...row })
    .onConflict((conflict) =>
      conflict.column('incident_id').doUpdateSet(row).where('experience.learned_at_ms', '<', row.learned_at_ms),
    )
    .executeTakeFirstOrThrow()
  return Boolean(written.numInsertedOrUpdatedRows)
}

/** What people have said of diagnoses, and what was learned from it. An incident has at most one of each. */
export class Knowledge {
  constructor(private readonly db: Database) {}

  /** Replaces earlier feedback, and never later. */
  async putFeedback(feedback: Feedback): Promise<void> {
    const row = { given_at_ms: feedback.givenAtMs, reflected: 0 as const, body: JSON.stringify(feedback) }
    await this.db
      .insertInto('feedback')
      .values({ incident_id: feedback.incidentId, ...row })
      .onConflict((conflict) =>
        conflict.column('incident_id').doUpdateSet(row).where('feedback.given_at_ms', '<', feedback.givenAtMs),
      )
      .execute()
  }

  async feedback(incidentId: string): Promise<(Feedback & { reflected: boolean }) | undefined> {
    const [row] = await this.db.selectFrom('feedback').selectAll().where('incident_id', '=', incidentId).execute()
    return row && { ...parseBody(Feedback, row), reflected: row.reflected === 1 }
  }

  /** Records what this feedback taught, which may be nothing, in place of any earlier lesson. Stale feedback is ignored. */
  async learn(feedback: Pick<Feedback, 'incidentId' | 'givenAtMs'>, experience: Experience | null): Promise<void> {
    await this.db.transaction().execute(async (db) => {
      const { numUpdatedRows } = await db
        .updateTable('feedback')
        .set({ reflected: 1 })
        .where('incident_id', '=', feedback.incidentId)
        .where('given_at_ms', '=', feedback.givenAtMs)
        .executeTakeFirstOrThrow()
      if (!numUpdatedRows) return
      await db.deleteFrom('experience').where('incident_id', '=', feedback.incidentId).execute()
      if (experience) await put(db, experience)
    })
  }

  /** Adds all or none, and gives how many it took. What is already known of an incident stays, unless it is older. */
  async adopt(experiences: readonly Experience[]): Promise<number> {
    return this.db.transaction().execute(async (db) => {
      let taken = 0
      for (const experience of experiences) taken += Number(await put(db, experience))
      return taken
    })
  }

  /** The feedback stays, as a record of what was said. */
  async forget(incidentIds: readonly string[]): Promise<void> {
    await this.db.transaction().execute(async (db) => {
      for (const id of incidentIds) await db.deleteFrom('experience').where('incident_id', '=', id).execute()
    })
  }

  /** Newest first. */
  async experience(count = 2 ** 31 - 1): Promise<Experience[]> {
    const newestFirst = this.db.selectFrom('experience').select('body').orderBy('learned_at_ms', 'desc')
    const rows = await newestFirst.orderBy('incident_id').limit(count).execute()
    return rows.map((row) => parseBody(Experience, row))
  }
}
