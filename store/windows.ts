import { createHash } from 'node:crypto'
import { EnvironmentError } from '../schemas/errors.js'
import { summaryCodec, type WindowSummary } from '../schemas/summary.js'
import { DEFAULT_ENVIRONMENT } from '../schemas/telemetry.js'
import type { Database, Tables } from './tables.js'
import type { WindowCache } from './window-cache.js'

type Kind = Tables['windows']['kind']
type Listing = Pick<Tables['windows'], 'environment' | 'kind' | 'end_ms' | 'digest'>

/** Windows come back oldest first, and are shared: do not change them. */
export class Windows {
  constructor(
    private readonly db: Database,
    private readonly cache: WindowCache,
  ) {}

  async put(summary: WindowSummary, kind: Kind = 'observed'): Promise<void> {
    const bytes = summaryCodec.encode(summary)
    const content = { format: summaryCodec.format, digest: createHash('sha256').update(bytes).digest('base64'), bytes }
    await this.db
      .insertInto('windows')
      .values({ environment: summary.environment, kind, end_ms: summary.endMs, ...content })
      .onConflict((conflict) =>
        conflict.columns(['environment', 'kind', 'end_ms']).doUpdateSet(({ ref }) => ({
          format: ref('excluded.format'),
          digest: ref('excluded.digest'),
          bytes: ref('excluded.bytes'),
        })),
      )
      .execute()
    this.cache.add(content.digest, summary, bytes.length)
  }

  async latestEndMs(environment: string): Promise<number | undefined> {
    const [latest] = await this.list(environment, 'observed').orderBy('end_ms', 'desc').limit(1).execute()
    return latest?.end_ms
  }

  /** The last `count` windows that end at or before `throughMs`. */
  async latest(environment: string, throughMs: number, count: number): Promise<WindowSummary[]> {
    const listed = this.list(environment, 'observed').where('end_ms', '<=', throughMs)
    return this.load((await listed.orderBy('end_ms', 'desc').limit(count).execute()).reverse())
  }

  /** The windows that end after `afterMs`, and at or before `throughMs`. */
  async between(environment: string, afterMs: number, throughMs: number): Promise<WindowSummary[]> {
    const listed = this.list(environment, 'observed').where('end_ms', '>', afterMs).where('end_ms', '<=', throughMs)
    return this.load(await listed.orderBy('end_ms').execute())
  }

  /** A baseline that names no environment serves every environment that has none of its own. */
  async knownGood(environment: string): Promise<WindowSummary[]> {
    const own = await this.list(environment, 'known-good').orderBy('end_ms').execute()
    return own.length || environment === DEFAULT_ENVIRONMENT ? this.load(own) : this.knownGood(DEFAULT_ENVIRONMENT)
  }

  async clearKnownGood(): Promise<void> {
    await this.db.deleteFrom('windows').where('kind', '=', 'known-good').execute()
  }

  private list(environment: string, kind: Kind) {
    return this.db
      .selectFrom('windows')
      .select(['environment', 'kind', 'end_ms', 'digest'])
      .where('environment', '=', environment)
      .where('kind', '=', kind)
  }

  private async load(listings: Listing[]): Promise<WindowSummary[]> {
    // Everything cached is taken first, or decoding the rest could push it out.
    const cached = listings.map(({ digest }) => this.cache.get(digest))
    const summaries: WindowSummary[] = []
    for (const [index, listing] of listings.entries()) {
      const summary = cached[index] ?? (await this.decode(listing))
      if (summary) summaries.push(summary)
    }
    return summaries
  }

  private async decode({ environment, kind, end_ms }: Listing): Promise<WindowSummary | undefined> {
    const [row] = await this.list(environment, kind).select(['format', 'bytes']).where('end_ms', '=', end_ms).execute()
    if (!row) return undefined
    if (row.format !== summaryCodec.format) {
      throw new EnvironmentError(`the store holds windows as ${row.format}; this release reads ${summaryCodec.format}`)
    }
    const summary = summaryCodec.decode(Buffer.from(new Uint8Array(row.bytes)))
    this.cache.add(row.digest, summary, row.bytes.byteLength)
    return summary
  }
}
