import { Answer } from '../schemas/question.js'
import { Case } from '../schemas/team.js'
import { type Database, parseBody } from './tables.js'

/** A migration. */
export async function createCaseTables({ schema }: Database): Promise<void> {
  await schema
    .createTable('cases')
    .addColumn('id', 'text', (column) => column.notNull().primaryKey())
    .addColumn('incident_id', 'text', (column) => column.notNull())
    .addColumn('body', 'text', (column) => column.notNull())
    .execute()
  await schema
    .createTable('answers')
    .addColumn('incident_id', 'text', (column) => column.notNull())
    .addColumn('asked_at_ms', 'bigint', (column) => column.notNull())
    .addColumn('body', 'text', (column) => column.notNull())
    .execute()
  await schema.createIndex('answers_by_incident').on('answers').column('incident_id').execute()
}

/** What the experts are working on, so that a workflow need only pass its id. */
export class Cases {
  constructor(private readonly db: Database) {}

  async put(id: string, stored: Case): Promise<void> {
    const row = { incident_id: stored.incidentId, body: JSON.stringify(stored) }
    await this.db
      .insertInto('cases')
      .values({ id, ...row })
      .onConflict((conflict) => conflict.column('id').doUpdateSet(row))
      .execute()
  }

  async get(id: string): Promise<Case | undefined> {
    const [row] = await this.db.selectFrom('cases').select('body').where('id', '=', id).execute()
    return row && parseBody(Case, row)
  }

  async remove(id: string): Promise<void> {
    await this.db.deleteFrom('cases').where('id', '=', id).execute()
  }
}

/** The questions that people have asked about incidents, with their answers. */
export class Answers {
  constructor(private readonly db: Database) {}

  async add(answer: Answer): Promise<void> {
    const row = { incident_id: answer.incidentId, asked_at_ms: Date.parse(answer.askedAt) }
    await this.db
      .insertInto('answers')
      .values({ ...row, body: JSON.stringify(answer) })
      .execute()
  }

  /** The latest `count`, oldest first. */
  async about(incidentId: string, count: number): Promise<Answer[]> {
    const all = this.db.selectFrom('answers').select('body').where('incident_id', '=', incidentId)
    const rows = await all.orderBy('asked_at_ms', 'desc').limit(count).execute()
    return rows.map((row) => parseBody(Answer, row)).reverse()
  }
}
