import { randomUUID } from 'node:crypto'
import { groupBy } from '../analysis/collections.js'
import { hoursEnded, MOST_WINDOWS_AN_HOUR, rollUpHour } from '../analysis/memory/rollup.js'
import type { SeriesBuffer } from '../analysis/memory/series-buffer.js'
import type { Observation } from '../schemas/series.js'
import {
  HOUR_MS,
  type RolledUpHour,
  type Rollup,
  type RollupQuery,
  type Series,
  type SeriesCheckpoint,
  type SeriesQuery,
  type SeriesStore,
  type SeriesWindow,
} from '../schemas/series-query.js'
import { BLOCK_SIZE, type Chunk, type Content, packReadings, packRollups } from './series-chunks.js'
import { blockOf, readRollups, readSeries } from './series-reader.js'
import { finite, SignalIds } from './series-signals.js'
import type { SeriesTables } from './series-tables.js'
import type { Database } from './tables.js'

/** What one process remembers of each environment. */
export interface SeriesCache {
  /** The ids as it last wrote them, and the revision that it left. */
  ids: Map<string, { revision: string; ids: SignalIds }>
  /** A sentinel's buffer, which agrees with the store through this time. */
  buffers: Map<string, { buffer: WeakRef<SeriesBuffer>; throughMs: number }>
}

export class StoredSeries implements SeriesStore {
  constructor(
    private readonly db: Database,
    private readonly cache: SeriesCache,
  ) {}

  async append(
    environment: string,
    window: SeriesWindow,
    observations: readonly Observation[],
    state?: unknown,
  ): Promise<void> {
    if (!this.db.isTransaction) {
      return this.db
        .transaction()
        .execute((db) => new StoredSeries(db, this.cache).append(environment, window, observations, state))
    }
    const { startMs, endMs, troubled } = window
    const [last] = await this.checkpoints(environment).select(['through_ms', 'revision']).execute()
    const throughMs = last?.through_ms ?? startMs
    if (endMs <= throughMs) return

    // Another writer, a rollback or the retention leaves a revision that is not the cached one.
    const cached = this.cache.ids.get(environment)
    const ids = cached && cached.revision === last?.revision ? cached.ids : await SignalIds.load(this.db, environment)
    const revision = randomUUID()
    this.cache.ids.set(environment, { revision, ids })

    if (observations.length) {
      const assigned = await ids.assign(this.db, observations, endMs)
      await this.putChunks({ environment, kind: 'readings', end_ms: endMs }, assigned, packReadings)
      const row = { start_ms: startMs, end_ms: endMs, troubled: troubled?.length ? JSON.stringify(troubled) : null }
      await this.db
        .insertInto('series_windows')
        .values({ environment, ...row })
        .execute()
    }
    for (const hourMs of hoursEnded(throughMs, endMs)) await this.rollUp(environment, hourMs, ids)

    const checkpoint = { through_ms: endMs, revision, ...(state === undefined ? {} : { state: JSON.stringify(state) }) }
    await this.putCheckpoint(environment, checkpoint)
  }

  /** Adds hours of which there are no readings, oldest first, and moves the checkpoint past them. Needs a transaction. */
  async appendRollups(environment: string, hours: readonly RolledUpHour[]): Promise<void> {
    const throughMs = (await this.checkpoint(environment))?.throughMs ?? 0
    const ids = await SignalIds.load(this.db, environment)
    for (const hour of hours.filter(({ startMs }) => startMs >= throughMs)) {
      await this.putRollups(environment, hour, ids)
      await this.putCheckpoint(environment, { through_ms: hour.startMs + HOUR_MS, revision: randomUUID() })
    }
  }

  async checkpoint(environment: string): Promise<SeriesCheckpoint | undefined> {
    const [row] = await this.checkpoints(environment).select(['through_ms', 'state']).execute()
    return row && { throughMs: row.through_ms, state: row.state === null ? undefined : JSON.parse(row.state) }
  }

  async read(query: SeriesQuery): Promise<Series[]> {
    const held = this.cache.buffers.get(query.environment)
    const buffer = held && query.toMs <= held.throughMs ? held.buffer.deref() : undefined
    return buffer?.readWhole(query) ?? readSeries(this.db, query)
  }

  rollups(query: RollupQuery): Promise<Map<string, Rollup[]>> {
    return readRollups(this.db, query)
  }

  async windows(environment: string, beforeMs: number, limit: number): Promise<SeriesWindow[]> {
    const rows = await this.db
      .selectFrom('series_windows')
      .select(['start_ms', 'end_ms', 'troubled'])
      .where('environment', '=', environment)
      .where('end_ms', '<=', finite(beforeMs))
      .orderBy('end_ms', 'desc')
      .limit(finite(limit))
      .execute()
    return rows.reverse().map(({ start_ms, end_ms, troubled }) => ({
      startMs: start_ms,
      endMs: end_ms,
      ...(troubled === null ? {} : { troubled: JSON.parse(troubled) }),
    }))
  }

  private checkpoints(environment: string) {
    return this.db.selectFrom('series_checkpoints').where('environment', '=', environment)
  }

  private async putCheckpoint(
    environment: string,
    checkpoint: { through_ms: number; revision: string; state?: string },
  ): Promise<void> {
    await this.db
      .insertInto('series_checkpoints')
      .values({ environment, ...checkpoint })
      .onConflict((conflict) => conflict.column('environment').doUpdateSet(checkpoint))
      .execute()
  }

  private async rollUp(environment: string, hourMs: number, ids: SignalIds): Promise<void> {
    const toMs = hourMs + HOUR_MS
    const windows = await this.windows(environment, toMs, MOST_WINDOWS_AN_HOUR)
    const ofHour = await readSeries(this.db, { environment, fromMs: hourMs, toMs }, { numbersOnly: true })
    await this.putRollups(environment, rollUpHour(hourMs, windows, ofHour), ids)
  }

  private async putRollups(environment: string, { startMs, rollups }: RolledUpHour, ids: SignalIds): Promise<void> {
    const endMs = startMs + HOUR_MS
    await this.putChunks(
      { environment, kind: 'rollups', end_ms: endMs },
      await ids.assign(this.db, rollups, endMs),
      (chunk) => packRollups(chunk.map(([place, { rollup }]) => [place, rollup])),
    )
  }

  private async putChunks<Value>(
    row: Pick<SeriesTables['series_chunks'], 'environment' | 'kind' | 'end_ms'>,
    values: [id: number, value: Value][],
    pack: (chunk: Chunk<Value>) => Content,
  ): Promise<void> {
    for (const [block, ofBlock] of groupBy(values, ([id]) => blockOf(id))) {
      const content = pack(ofBlock.map(([id, value]) => [id % BLOCK_SIZE, value]))
      await this.db
        .insertInto('series_chunks')
        .values({ ...row, block, ...content })
        .execute()
    }
  }
}
