import { createHash } from 'node:crypto'
import { setImmediate as yieldToOthers } from 'node:timers/promises'
import { rowCount } from '../analysis/summaries/merge.js'
import type { WindowSummary } from '../schemas/summary.js'
import { DEFAULT_ENVIRONMENT } from '../schemas/telemetry.js'
import type { Database, Tables } from './tables.js'
import type { WindowCache } from './window-cache.js'
import { FORMAT, packWindow, unpackWindow, withoutSections } from './window-packing.js'

type Kind = Tables['windows']['kind']
type Listing = Pick<Tables['windows'], 'environment' | 'kind' | 'end_ms' | 'digest'>

/** A window's tables are worth removing from this size on, which is about 20,000 rows. */
const LARGE_BYTES = 200_000

const digestOf = (bytes: Buffer): string => createHash('sha256').update(bytes).digest('base64')
const bufferOf = (bytes: Tables['windows']['bytes']): Buffer => Buffer.from(new Uint8Array(bytes))

/** Windows come back oldest first, and are shared: do not change them. */
export class Windows {
  constructor(
    private readonly db: Database,
    private readonly cache: WindowCache,
  ) {}

  async put(summary: WindowSummary, kind: Kind = 'observed'): Promise<void> {
    const packed = packWindow(summary)
    const content = { ...packed, digest: digestOf(packed.bytes) }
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
    this.cache.add(content.digest, summary, 1 + rowCount(summary))
  }

  /** Keeps only the outlines of the large windows that end in this range. Their readings must have been stored. */
  async thin(environment: string, afterMs: number, throughMs: number): Promise<void> {
    const large = await this.list(environment, 'observed')
      .select('bytes')
      .where('end_ms', '>', afterMs)
      .where('end_ms', '<=', throughMs)
      .where('format', '=', FORMAT)
      .where(({ fn }) => fn('length', ['bytes']), '>', LARGE_BYTES)
      .execute()
    for (const row of large) {
      const bytes = withoutSections(bufferOf(row.bytes))
      await this.db
        .updateTable('windows')
        .set({ bytes, digest: digestOf(bytes) })
        .where('environment', '=', environment)
        .where('kind', '=', 'observed')
        .where('end_ms', '=', row.end_ms)
        .execute()
    }
  }

  async latestEndMs(environment: string): Promise<number | undefined> {
    const [latest] = await this.list(environment, 'observed').orderBy('end_ms', 'desc').limit(1).execute()
    return latest?.end_ms
  }

  /** The ends of the last `count` windows that end at or before `throughMs`. */
  async latestEndsMs(environment: string, throughMs: number, count: number): Promise<number[]> {
    return (await this.listLatest(environment, throughMs, count)).map(({ end_ms }) => end_ms)
  }

  async latest(environment: string, throughMs: number, count: number): Promise<WindowSummary[]> {
    return this.load(await this.listLatest(environment, throughMs, count))
  }

  /** The last `count` windows that end by `atMs`, and then those that end by `throughMs`, one at a time. */
  async *each(environment: string, atMs: number, count: number, throughMs = atMs): AsyncIterable<WindowSummary> {
    const before = await this.listLatest(environment, atMs, count)
    yield* this.read([...before, ...(await this.listBetween(environment, atMs, throughMs))])
  }

  /**
   * As `each`, but far quicker for large windows. An outline may lack the metrics, operations, logs and sequences, and have
   * only one call for each pair of services.
   */
  async *outlines(environment: string, atMs: number, count: number, throughMs = atMs): AsyncIterable<WindowSummary> {
    const before = await this.listLatest(environment, atMs, count)
    for (const listing of [...before, ...(await this.listBetween(environment, atMs, throughMs))]) {
      const row = await this.fetch(listing)
      if (row) yield unpackWindow(row.format, bufferOf(row.bytes), { outlineOnly: true }).summary
    }
  }

  /** The windows that end after `afterMs`, and at or before `throughMs`. */
  async between(environment: string, afterMs: number, throughMs: number): Promise<WindowSummary[]> {
    return this.load(await this.listBetween(environment, afterMs, throughMs))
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

  private async listLatest(environment: string, throughMs: number, count: number): Promise<Listing[]> {
    const listed = this.list(environment, 'observed').where('end_ms', '<=', throughMs)
    return (await listed.orderBy('end_ms', 'desc').limit(count).execute()).reverse()
  }

  private listBetween(environment: string, afterMs: number, throughMs: number): Promise<Listing[]> {
    const listed = this.list(environment, 'observed').where('end_ms', '>', afterMs).where('end_ms', '<=', throughMs)
    return listed.orderBy('end_ms').execute()
  }

  private async load(listings: Listing[]): Promise<WindowSummary[]> {
    const summaries: WindowSummary[] = []
    for await (const summary of this.read(listings)) summaries.push(summary)
    return summaries
  }

  private async *read(listings: Listing[]): AsyncIterable<WindowSummary> {
    // Everything cached is taken first, or decoding the rest could push it out.
    const cached = listings.map(({ digest }) => this.cache.get(digest))
    for (const [index, listing] of listings.entries()) {
      const summary = cached[index] ?? (await this.decode(listing))
      if (summary) yield summary
    }
  }

  private async fetch({ environment, kind, end_ms }: Listing) {
    // SQLite never waits, and other work must get its turn while a long history is read.
    await yieldToOthers()
    return this.list(environment, kind).select(['format', 'bytes']).where('end_ms', '=', end_ms).executeTakeFirst()
  }

  private async decode(listing: Listing): Promise<WindowSummary | undefined> {
    const row = await this.fetch(listing)
    if (!row) return undefined
    const { summary, rows } = unpackWindow(row.format, bufferOf(row.bytes))
    this.cache.add(row.digest, summary, 1 + rows)
    return summary
  }
}
