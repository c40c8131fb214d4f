import { Silence } from '../schemas/silence.js'
import { type Database, parseBody } from './tables.js'

/** One that has ended is kept this long, because a sentinel with a backlog has yet to reach its time. */
const KEPT_MS = 7 * 86_400_000

export class Silences {
  constructor(private readonly db: Database) {}

  async put(silence: Silence): Promise<void> {
    const row = { from_ms: silence.fromMs, until_ms: silence.untilMs, body: JSON.stringify(Silence.parse(silence)) }
    await this.db
      .insertInto('silences')
      .values({ id: silence.id, ...row })
      .onConflict((conflict) => conflict.column('id').doUpdateSet(row))
      .execute()
    await this.db
      .deleteFrom('silences')
      .where('until_ms', '<', silence.fromMs - KEPT_MS)
      .execute()
  }

  /** Those in force at this time, the soonest to end first. */
  async active(atMs: number): Promise<Silence[]> {
    const inForce = this.db.selectFrom('silences').where('from_ms', '<=', atMs).where('until_ms', '>', atMs)
    const rows = await inForce.select('body').orderBy('until_ms').orderBy('id').execute()
    return rows.map((row) => parseBody(Silence, row))
  }

  async isSilenced(environment: string, component: string, atMs: number): Promise<boolean> {
    const active = await this.active(atMs)
    return active.some((silence) => silence.environment === environment && silence.component === component)
  }

  /** Ends it at `nowMs`. False if it is not in force. */
  async lift(id: string, nowMs: number): Promise<boolean> {
    const silence = (await this.active(nowMs)).find((active) => active.id === id)
    if (silence) await this.put({ ...silence, untilMs: nowMs })
    return silence !== undefined
  }
}
