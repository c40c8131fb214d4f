import { createHash } from 'node:crypto'
import { entry, groupBy } from '../analysis/collections.js'
import { byKey } from '../analysis/memory/recent.js'
import { isSameSignal } from '../analysis/signals/same-signal.js'
import { clamp } from '../analysis/statistics.js'
import { compareText } from '../analysis/summaries/merge.js'
import type { Signal } from '../schemas/series.js'
import { DAY_MS, type SeriesQuery } from '../schemas/series-query.js'
import type { SeriesTables } from './series-tables.js'
import type { Database } from './tables.js'

type Row = SeriesTables['series_signals']

/** A signal's row is extended by this much at a time, and not written in every window. */
const LEASE_MS = DAY_MS
const ROWS_AT_ONCE = 100
/** For more names than this, reading the whole list is quicker than looking each up. */
const MOST_LOOKUPS = 500

/** PostgreSQL's integers have no infinity. */
export const finite = (bound: number): number => clamp(bound, Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER)

const hashOf = (name: string): number => createHash('sha256').update(name).digest().readInt32BE()

/** The signals that may answer a query, by id. */
export async function findSignals(db: Database, query: SeriesQuery): Promise<Map<number, Signal>> {
  const { environment, fromMs, toMs, keys, entities } = query
  const all = db.selectFrom('series_signals').select(['id', 'body', 'from_ms', 'until_ms'])
  const ofEnvironment = all.where('environment', '=', environment)
  const lookups =
    keys?.map((key) => ['key_hash', key] as const) ??
    entities?.flatMap((entity) => [['entity_hash', entity] as const, ['caller_hash', entity] as const])
  const selects =
    lookups && lookups.length <= MOST_LOOKUPS
      ? lookups.map(([column, name]) => ofEnvironment.where(column, '=', hashOf(name)))
      : [ofEnvironment.where('until_ms', '>', finite(fromMs)).where('from_ms', '<=', finite(toMs))]

  const wantedKeys = keys && new Set(keys)
  const wantedEntities = entities && new Set<string | undefined>(entities)
  const found = new Map<number, Signal>()
  for (const select of selects) {
    for (const { id, body, from_ms, until_ms } of await select.execute()) {
      if (until_ms <= fromMs || from_ms > toMs) continue
      const signal: Signal = JSON.parse(body)
      if (wantedKeys && !wantedKeys.has(signal.key)) continue
      if (!wantedEntities || wantedEntities.has(signal.entity) || wantedEntities.has(signal.caller))
        found.set(id, signal)
    }
  }
  return found
}

type Listing = Pick<Row, 'id' | 'from_ms' | 'until_ms'> & { signal: Signal }

/** The listings of one key, one for each way that its signal has been described. */
interface Listings {
  all: Listing[]
  /** The call of `assign` that last met it. */
  turn: number
}

function find({ all }: Listings, signal: Signal): Listing | undefined {
  const listing = all.find((each) => isSameSignal(each.signal, signal))
  // The next window mostly brings the same object.
  if (listing) listing.signal = signal
  return listing
}

/** A writer's copy of an environment's signal ids. */
export class SignalIds {
  private turn = 0

  private constructor(
    private readonly environment: string,
    private readonly listings: Map<string, Listings>,
    private nextId: number,
  ) {}

  static async load(db: Database, environment: string): Promise<SignalIds> {
    const rows = await db
      .selectFrom('series_signals')
      .select(['id', 'from_ms', 'until_ms', 'body'])
      .where('environment', '=', environment)
      .orderBy('id')
      .execute()
    const listings = rows.map(
      ({ id, from_ms, until_ms, body }): Listing => ({ id, from_ms, until_ms, signal: JSON.parse(body) }),
    )
    return new SignalIds(
      environment,
      new Map([...groupBy(listings, ({ signal }) => signal.key)].map(([key, all]) => [key, { all, turn: 0 }])),
      (rows.at(-1)?.id ?? -1) + 1,
    )
  }

  private listingsOf({ key }: Signal): Listings {
    return entry(this.listings, key, () => ({ all: [], turn: 0 }))
  }

  /** Pairs the first item of each key with the id of its signal, which is stored if it is new. */
  async assign<Item extends { signal: Signal }>(
    db: Database,
    items: Iterable<Item>,
    atMs: number,
  ): Promise<[number, Item][]> {
    const assigned: [number, Item][] = []
    const unlisted: Item[] = []
    const turn = ++this.turn
    for (const item of items) {
      const listings = this.listingsOf(item.signal)
      if (listings.turn === turn) continue
      listings.turn = turn
      const known = find(listings, item.signal)
      if (known && known.until_ms >= atMs) assigned.push([known.id, item])
      else unlisted.push(item)
    }
    // By entity, so that an entity's signals share few blocks.
    unlisted.sort((a, b) => compareText(a.signal.entity, b.signal.entity) || byKey(a, b))
    const rows = unlisted.map((item): Row => {
      const { signal } = item
      const listings = this.listingsOf(signal)
      const known = find(listings, signal)
      const listing = known ?? { id: this.nextId++, from_ms: atMs, until_ms: 0, signal }
      listing.until_ms = atMs + LEASE_MS
      if (!known) listings.all = [...listings.all, listing]
      const { id, from_ms, until_ms } = listing
      assigned.push([id, item])
      const { key, entity, caller } = signal
      const hashes = {
        key_hash: hashOf(key),
        entity_hash: hashOf(entity),
        caller_hash: caller === undefined ? null : hashOf(caller),
      }
      return { environment: this.environment, id, from_ms, until_ms, ...hashes, body: JSON.stringify(signal) }
    })
    for (let start = 0; start < rows.length; start += ROWS_AT_ONCE) {
      await db
        .insertInto('series_signals')
        .values(rows.slice(start, start + ROWS_AT_ONCE))
        .onConflict((conflict) =>
          conflict.columns(['environment', 'id']).doUpdateSet(({ ref }) => ({ until_ms: ref('excluded.until_ms') })),
        )
        .execute()
    }
    return assigned
  }
}
