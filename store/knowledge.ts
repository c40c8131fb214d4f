import { Experience } from '../schemas/experience.js'
import { Feedback } from '../schemas/feedback.js'
import { type Database, parseBody } from './tables.js'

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
      if (!experience) return
      const row = { learned_at_ms: experience.learnedAtMs, body: JSON.stringify(experience) }
      await db
        .insertInto('experience')
        .values({ incident_id: feedback.incidentId, ...row })
        .execute()
    })
  }

  /** Newest first. */
  async experience(count: number): Promise<Experience[]> {
    const newestFirst = this.db.selectFrom('experience').select('body').orderBy('learned_at_ms', 'desc')
    const rows = await newestFirst.orderBy('incident_id').limit(count).execute()
    return rows.map((row) => parseBody(Experience, row))
  }
}
