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

/** A migration. */
export async function createFeedbackHistory(db: Database): Promise<void> {
  await db.schema
    .createTable('feedback_history')
    .addColumn('incident_id', 'text', (column) => column.notNull())
    .addColumn('given_at_ms', 'bigint', (column) => column.notNull())
    .addColumn('body', 'text', (column) => column.notNull())
    .addPrimaryKeyConstraint('feedback_history_key', ['incident_id', 'given_at_ms'])
    .execute()
  const columns = ['incident_id', 'given_at_ms', 'body'] as const
  await db
    .insertInto('feedback_history')
    .columns(columns)
    .expression(db.selectFrom('feedback').select(columns))
    .execute()
}

/** What people have said of diagnoses, and what was learned from the latest feedback of each incident. */
export class Knowledge {
  constructor(private readonly db: Database) {}

  /** It joins the history, and counts unless there is later feedback. */
  async putFeedback(feedback: Feedback): Promise<void> {
    const row = { incident_id: feedback.incidentId, given_at_ms: feedback.givenAtMs, body: JSON.stringify(feedback) }
    const latest = { ...row, reflected: 0 } as const
    await this.db.transaction().execute(async (db) => {
      await db
        .insertInto('feedback_history')
        .values(row)
        .onConflict((conflict) => conflict.doNothing())
        .execute()
      await db
        .insertInto('feedback')
        .values(latest)
        .onConflict((conflict) =>
          conflict.column('incident_id').doUpdateSet(latest).where('feedback.given_at_ms', '<', feedback.givenAtMs),
        )
        .execute()
    })
  }

  /** Oldest first, the latest included. */
  async feedbackHistory(incidentId: string): Promise<Feedback[]> {
    const all = this.db.selectFrom('feedback_history').select('body').where('incident_id', '=', incidentId)
    return (await all.orderBy('given_at_ms').execute()).map((row) => parseBody(Feedback, row))
  }

  /** The verdict that stands on each incident, newest first. */
  async latestFeedback(count: number): Promise<Feedback[]> {
    const rows = await this.db
      .selectFrom('feedback')
      .select('body')
      .orderBy('given_at_ms', 'desc')
      .limit(count)
      .execute()
    return rows.map((row) => parseBody(Feedback, row))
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
