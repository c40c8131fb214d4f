import { randomUUID } from 'node:crypto'
import { setImmediate as yieldToOthers } from 'node:timers/promises'
import { groupBy } from '../analysis/collections.js'
import { hoursEnded, MOST_WINDOWS_AN_HOUR, rollUpHour } from '../analysis/memory/rollup.js'
import { byKey } from '../analysis/memory/series-buffer.js'
import type { Observation, Signal } from '../schemas/series.js'
import {
  HOUR_MS,
  type Rollup,
  type RollupQuery,
  type Series,
  type SeriesCheckpoint,
  type SeriesQuery,
  type SeriesStore,
  type SeriesWindow,
} from '../schemas/series-query.js'
import {
  BLOCK_SIZE,
  type Chunk,
  type ChunkCodec,
  packChunk,
  readingsCodec,
  rollupsCodec,
  unpackChunk,
} from './series-chunks.js'
import { findSignals, finite, SignalIds } from './series-signals.js'
import type { Database } from './tables.js'

/** By environment: the ids as this process last wrote them, and the revision that it left. */
export type SignalIdCache = Map<string, { revision: string; ids: SignalIds }>

const blockOf = (id: number): number => Math.floor(id / BLOCK_SIZE)

export class StoredSeries implements SeriesStore {
  constructor(
    private readonly db: Database,
    private readonly cache: SignalIdCache,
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
    const cached = this.cache.get(environment)
    const ids = cached && cached.revision === last?.revision ? cached.ids : await SignalIds.load(this.db, environment)
    const revision = randomUUID()
    this.cache.set(environment, { revision, ids })

    if (observations.length) {
      const firsts = new Map(observations.toReversed().map((observation) => [observation.signal.key, observation]))
      const assigned = await ids.assign(this.db, firsts.values(), endMs)
      await this.putChunks(
        readingsCodec,
        environment,
        endMs,
        assigned.map(([id, { reading }]) => [id, reading]),
      )
      const row = { start_ms: startMs, end_ms: endMs, troubled: troubled?.length ? JSON.stringify(troubled) : null }
      await this.db
        .insertInto('series_windows')
        .values({ environment, ...row })
        .execute()
    }
    for (const hourMs of hoursEnded(throughMs, endMs)) await this.rollUp(environment, hourMs, ids)

    const checkpoint = { through_ms: endMs, revision, ...(state === undefined ? {} : { state: JSON.stringify(state) }) }
    await this.db
      .insertInto('series_checkpoints')
      .values({ environment, ...checkpoint })
      .onConflict((conflict) => conflict.column('environment').doUpdateSet(checkpoint))
      .execute()
  }

  async checkpoint(environment: string): Promise<SeriesCheckpoint | undefined> {
    const [row] = await this.checkpoints(environment).select(['through_ms', 'state']).execute()
    return row && { throughMs: row.through_ms, state: row.state === null ? undefined : JSON.parse(row.state) }
  }

  async read(query: SeriesQuery): Promise<Series[]> {
    const found = await this.readChunks(readingsCodec, query, await findSignals(this.db, query), ({ endMs }) => endMs)
    return found.map(({ signal, values }) => ({ signal, readings: values })).sort(byKey)
  }

  async rollups(query: RollupQuery): Promise<Map<string, Rollup[]>> {
    // An hour ends up to an hour after its last reading.
    const signals = await findSignals(this.db, { ...query, fromMs: query.fromMs - HOUR_MS })
    const found = await this.readChunks(rollupsCodec, query, signals, ({ startMs }) => startMs)
    return new Map(found.map(({ signal, values }) => [signal.key, values]))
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

  private async rollUp(environment: string, hourMs: number, ids: SignalIds): Promise<void> {
    const toMs = hourMs + HOUR_MS
    const rollUp = rollUpHour(hourMs, await this.windows(environment, toMs, MOST_WINDOWS_AN_HOUR))
    const assigned = await ids.assign(this.db, await this.read({ environment, fromMs: hourMs, toMs }), toMs)
    await this.putChunks(
      rollupsCodec,
      environment,
      toMs,
      assigned.map(([id, series]) => [id, rollUp(series)]),
    )
  }

  private async putChunks<Value>(
    codec: ChunkCodec<Value>,
    environment: string,
    endMs: number,
    values: [id: number, value: Value][],
  ): Promise<void> {
    for (const [block, ofBlock] of groupBy(values, ([id]) => blockOf(id))) {
      const chunk: Chunk<Value> = ofBlock.map(([id, value]) => [id % BLOCK_SIZE, value])
      await this.db
        .insertInto('series_chunks')
        .values({ environment, kind: codec.kind, block, end_ms: endMs, ...packChunk(codec, chunk) })
        .execute()
    }
  }

  /** Each key's values, oldest first, with the description that its signal had at the last of them. */
  private async readChunks<Value>(
    codec: ChunkCodec<Value>,
    { environment, fromMs, toMs }: RollupQuery,
    signals: Map<number, Signal>,
    timeOf: (value: Value) => number,
  ): Promise<{ signal: Signal; values: Value[] }[]> {
    const parts: { signal: Signal; values: Value[]; lastMs: number }[] = []
    for (const [block, ofBlock] of groupBy(signals, ([id]) => blockOf(id))) {
      const slots = new Array<Value[] | undefined>(BLOCK_SIZE)
      for (const [id] of ofBlock) slots[id % BLOCK_SIZE] = []
      const rows = await this.db
        .selectFrom('series_chunks')
        .select(['end_ms', 'format', 'bytes'])
        .where('environment', '=', environment)
        .where('kind', '=', codec.kind)
        .where('block', '=', block)
        .where('end_ms', '>', finite(fromMs))
        .where('end_ms', '<=', finite(toMs))
        .orderBy('end_ms')
        .execute()
      for (const row of rows) unpackChunk(codec, row, (slot, value) => slots[slot]?.push(value))
      for (const [id, signal] of ofBlock) {
        const values = slots[id % BLOCK_SIZE] ?? []
        const last = values.at(-1)
        if (last) parts.push({ signal, values, lastMs: timeOf(last) })
      }
      // SQLite never waits, and heartbeats must go out during a long read.
      await yieldToOthers()
    }

    // A signal whose description has changed has an id, and so a part, for each description.
    const merged = new Map<string, { signal: Signal; values: Value[] }>()
    for (const { signal, values } of parts.sort((a, b) => a.lastMs - b.lastMs)) {
      const earlier = merged.get(signal.key)?.values
      merged.set(signal.key, {
        signal,
        values: earlier?.concat(values).sort((a, b) => timeOf(a) - timeOf(b)) ?? values,
      })
    }
    return [...merged.values()]
  }
}
