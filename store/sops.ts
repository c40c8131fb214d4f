import { SopVersion } from '../schemas/sop.js'
import { type Database, parseBody } from './tables.js'

/** Every version of every SOP that was added or drafted. */
export class Sops {
  constructor(private readonly db: Database) {}

  /** Adds the next version of its name. Of two writers at once, each gets a version of its own. */
  async add(entry: Omit<SopVersion, 'schemaVersion' | 'version'>): Promise<SopVersion> {
    const { name } = entry.sop
    for (;;) {
      const version = ((await this.history(name)).at(-1)?.version ?? 0) + 1
      const saved = SopVersion.parse({ ...entry, schemaVersion: 1, version })
      const { numInsertedOrUpdatedRows } = await this.db
        .insertInto('sops')
        .values({ name, version, body: JSON.stringify(saved) })
        .onConflict((conflict) => conflict.columns(['name', 'version']).doNothing())
        .executeTakeFirstOrThrow()
      if (numInsertedOrUpdatedRows) return saved
    }
  }

  /** Oldest first, and of all SOPs unless one is named. */
  async history(name?: string): Promise<SopVersion[]> {
    const all = this.db.selectFrom('sops').select('body').orderBy('name').orderBy('version')
    const rows = await (name === undefined ? all : all.where('name', '=', name)).execute()
    return rows.map((row) => parseBody(SopVersion, row))
  }
}
