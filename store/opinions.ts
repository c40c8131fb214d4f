import { Opinion } from '../schemas/team.js'
import { type Database, parseBody } from './tables.js'

/** What a model last concluded about each incident. */
export class Opinions {
  constructor(private readonly db: Database) {}

  async put(incidentId: string, opinion: Opinion): Promise<void> {
    const row = { body: JSON.stringify(Opinion.parse(opinion)) }
    await this.db
      .insertInto('opinions')
      .values({ incident_id: incidentId, ...row })
      .onConflict((conflict) => conflict.column('incident_id').doUpdateSet(row))
      .execute()
    // An opinion is kept as long as its incident is.
    const kept = this.db.selectFrom('incidents').select('id')
    await this.db.deleteFrom('opinions').where('incident_id', 'not in', kept).execute()
  }

  async get(incidentId: string): Promise<Opinion | undefined> {
    const [row] = await this.db.selectFrom('opinions').select('body').where('incident_id', '=', incidentId).execute()
    return row && parseBody(Opinion, row)
  }
}
