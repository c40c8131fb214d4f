import { setImmediate as yieldToOthers } from 'node:timers/promises'
import { entry, groupBy, unique } from '../analysis/collections.js'
import { emptyFrame } from '../analysis/memory/frame.js'
import { detailedWindows, FramedSeries, Frames } from '../analysis/memory/framed-series.js'
import type { Signal } from '../schemas/series.js'
import { HOUR_MS, type Rollup, type RollupQuery, type Series, type SeriesQuery } from '../schemas/series-query.js'
import { BLOCK_SIZE, unpackDetails, unpackReadings, unpackRollups } from './series-chunks.js'
import { findSignals, finite } from './series-signals.js'
import type { SeriesTables } from './series-tables.js'
import type { Database } from './tables.js'

export const blockOf = (id: number): number => Math.floor(id / BLOCK_SIZE)

/** Each block that holds some of the signals: those signals by id, and its chunks in the range, oldest first. */
async function* blocksOf(
  db: Database,
  kind: SeriesTables['series_chunks']['kind'],
  { environment, fromMs, toMs }: RollupQuery,
  signals: Map<number, Signal>,
) {
  for (const [block, own] of groupBy(signals, ([id]) => blockOf(id))) {
    const chunks = await db
      .selectFrom('series_chunks')
      .select(['end_ms', 'format', 'bytes'])
      .where('environment', '=', environment)
      .where('kind', '=', kind)
      .where('block', '=', block)
      .where('end_ms', '>', finite(fromMs))
      .where('end_ms', '<=', finite(toMs))
      .orderBy('end_ms')
      .execute()
    yield { own, chunks }
    // SQLite never waits, and other work must get its turn during a long read.
    await yieldToOthers()
  }
}

export async function readSeries(db: Database, query: SeriesQuery, { numbersOnly = false } = {}): Promise<Series[]> {
  const { environment, fromMs, toMs } = query
  const signals = await findSignals(db, query)
  const keys = unique([...signals.values()].map(({ key }) => key)).sort()
  const slotOfKey = new Map(keys.map((key, slot) => [key, slot]))
  const windows = await db
    .selectFrom('series_windows')
    .select(['start_ms', 'end_ms'])
    .where('environment', '=', environment)
    .where('end_ms', '>', finite(fromMs))
    .where('end_ms', '<=', finite(toMs))
    .orderBy('end_ms')
    .execute()
  const list = windows.map(({ start_ms, end_ms }) => emptyFrame({ startMs: start_ms, endMs: end_ms }, keys.length))
  const byEnd = new Map(list.map((frame) => [frame.endMs, frame]))
  function slotsOf(own: [id: number, signal: Signal][]): Int32Array {
    const slots = new Int32Array(BLOCK_SIZE).fill(-1)
    for (const [id, { key }] of own) slots[id % BLOCK_SIZE] = slotOfKey.get(key) ?? -1
    return slots
  }

  // A signal whose description has changed has an id for each, and is described as it was at its last reading.
  const described = new Array<{ signal: Signal; lastMs: number } | undefined>(keys.length)
  for await (const { own, chunks } of blocksOf(db, 'readings', query, signals)) {
    const slots = slotsOf(own)
    const lastMs = new Float64Array(BLOCK_SIZE).fill(Number.NEGATIVE_INFINITY)
    for (const chunk of chunks) {
      const frame = byEnd.get(chunk.end_ms)
      if (frame) unpackReadings(chunk, slots, frame, lastMs)
    }
    for (const [id, signal] of own) {
      const [slot = 0, ownMs = 0] = [slots[id % BLOCK_SIZE], lastMs[id % BLOCK_SIZE]]
      if (ownMs > (described[slot]?.lastMs ?? Number.NEGATIVE_INFINITY)) described[slot] = { signal, lastMs: ownMs }
    }
  }
  const frames = new Frames().set(list, list.length)
  const series = described.flatMap((last, slot) => (last ? new FramedSeries(last.signal, frames, slot) : []))
  if (numbersOnly) return series

  const detailed = { ...query, fromMs: list.at(-1 - detailedWindows(series.length))?.endMs ?? fromMs }
  for await (const { own, chunks } of blocksOf(db, 'readings', detailed, signals)) {
    const slots = slotsOf(own)
    for (const chunk of chunks) {
      const details = byEnd.get(chunk.end_ms)?.details
      if (details) unpackDetails(chunk, slots, details)
    }
  }
  return series
}

export async function readRollups(db: Database, query: RollupQuery): Promise<Map<string, Rollup[]>> {
  // An hour ends up to an hour after its last reading.
  const signals = await findSignals(db, { ...query, fromMs: query.fromMs - HOUR_MS })
  const found = new Map<string, Rollup[]>()
  for await (const { own, chunks } of blocksOf(db, 'rollups', query, signals)) {
    const lists = new Array<Rollup[] | undefined>(BLOCK_SIZE)
    for (const [id, { key }] of own) lists[id % BLOCK_SIZE] = entry(found, key, () => [])
    for (const chunk of chunks) unpackRollups(chunk, chunk.end_ms, lists)
  }
  for (const [key, rollups] of found) {
    if (rollups.length === 0) found.delete(key)
    rollups.sort((a, b) => a.startMs - b.startMs)
  }
  return found
}
