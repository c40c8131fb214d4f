import { Sighting } from '../schemas/sighting.js'
import { type Database, parseBody } from './tables.js'

export class Sightings {
  constructor(private readonly db: Database) {}

  async get(environment: string): Promise<Sighting | undefined> {
    const [row] = await this.db.selectFrom('sightings').select('body').where('environment', '=', environment).execute()
    return row && parseBody(Sighting, row)
  }

  async put(environment: string, sighting: Sighting): Promise<void> {
    const body = JSON.stringify(Sighting.parse(sighting))
    await this.db
      .insertInto('sightings')
      .values({ environment, body })
      .onConflict((conflict) => conflict.column('environment').doUpdateSet({ body }))
      .execute()
  }
}
