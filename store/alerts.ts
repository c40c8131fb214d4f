import { sql } from 'kysely'
import { AlertProgress, type EnrichedAlert, ReceivedAlert } from '../schemas/alert.js'
import type { DeliveriesTable } from './alert-tables.js'
import { type Database, parseBody } from './tables.js'

export interface DueAlert {
  received: ReceivedAlert
  progress: AlertProgress
  changes: number
}

export interface Undelivered {
  sink: string
  retrying: number
  failed: number
}

const lookAgain = { due_at_ms: 0, changes: sql<number>`alerts.changes + 1` }

/** The investigations whose alerts have all moved to an incident that the sentinel found later, and that stands for them. */
export const handedOver = (db: Database) =>
  db
    .selectFrom('alerts')
    .select(({ ref }) => ref('investigation_id').$notNull().as('id'))
    .where('investigation_id', 'is not', null)
    .groupBy('investigation_id')
    .having(sql<boolean>`count(case when incident_id <> investigation_id then 1 end) = count(*)`)

/** Any process may add to `body`, which is what was received. Only the leading enricher writes `progress`. */
export class Alerts {
  constructor(private readonly db: Database) {}

  /** The last message read wins: an alert that expired while its sender was away fires again with the same start. */
  async put(received: ReceivedAlert, heardAtMs: number): Promise<void> {
    const { id, fingerprint, receivedAtMs, endsAtMs } = received
    const row = { firing: endsAtMs === null ? 1 : 0, heard_at_ms: heardAtMs, body: JSON.stringify(received) } as const
    await this.db
      .insertInto('alerts')
      .values({ id, fingerprint, received_at_ms: receivedAtMs, due_at_ms: 0, changes: 0, progress: '{}', ...row })
      .onConflict((conflict) => conflict.column('id').doUpdateSet({ ...row, ...lookAgain }))
      .execute()
  }

  /** Writes for many alerts with one wait for the disk. */
  writeEach<Item>(items: Item[], write: (alerts: Alerts, item: Item) => Promise<void>): Promise<void> {
    return this.db.transaction().execute(async (db) => {
      for (const item of items) await write(new Alerts(db), item)
    })
  }

  async get(id: string): Promise<ReceivedAlert | undefined> {
    const row = await this.db.selectFrom('alerts').select('body').where('id', '=', id).executeTakeFirst()
    return row && parseBody(ReceivedAlert, row)
  }

  /** The latest that fires with these labels. */
  async firing(fingerprint: string): Promise<ReceivedAlert | undefined> {
    const same = this.db.selectFrom('alerts').select('body').where('fingerprint', '=', fingerprint)
    const row = await same.where('firing', '=', 1).orderBy('received_at_ms', 'desc').limit(1).executeTakeFirst()
    return row && parseBody(ReceivedAlert, row)
  }

  /** Makes due those that this incident has, and those heard of since `sinceMs`, which it may explain. */
  async wake(incidentId: string, sinceMs: number): Promise<void> {
    await this.db
      .updateTable('alerts')
      .set(lookAgain)
      .where((row) => row.or([row('incident_id', '=', incidentId), row('heard_at_ms', '>=', sinceMs)]))
      .execute()
  }

  /** Newest first, so that an alert which is being held never queues behind updates. */
  async due(nowMs: number, count: number): Promise<DueAlert[]> {
    const due = this.db.selectFrom('alerts').selectAll().where('due_at_ms', '<=', nowMs)
    const rows = await due.orderBy('received_at_ms', 'desc').orderBy('id').limit(count).execute()
    return rows.map((row) => ({
      received: parseBody(ReceivedAlert, row),
      progress: parseBody(AlertProgress, { body: row.progress }),
      changes: row.changes,
    }))
  }

  async saveProgress(id: string, progress: AlertProgress): Promise<void> {
    const ids = {
      incident_id: progress.enriched?.incidentId ?? null,
      investigation_id: progress.investigationId ?? null,
    }
    const update = this.db.updateTable('alerts').set({ ...ids, progress: JSON.stringify(progress) })
    await update.where('id', '=', id).execute()
  }

  /** Puts off the next look, for good if null, unless there has been news since it was read. */
  async rest({ received, changes }: DueAlert, untilMs: number | null): Promise<void> {
    const update = this.db.updateTable('alerts').set({ due_at_ms: untilMs })
    await update.where('id', '=', received.id).where('changes', '=', changes).execute()
  }

  async anyFiringIn(investigationId: string): Promise<boolean> {
    const sharing = this.db.selectFrom('alerts').select('id').where('investigation_id', '=', investigationId)
    return (await sharing.where('firing', '=', 1).limit(1).execute()).length > 0
  }

  /** Where alerts have moved from the investigation that they started to an incident, either being this one. */
  async handovers(id: string): Promise<{ from: string; to: string }[]> {
    const rows = await this.db
      .selectFrom('alerts')
      .select(['investigation_id', 'incident_id'])
      .distinct()
      .where((row) => row.or([row('incident_id', '=', id), row('investigation_id', '=', id)]))
      .execute()
    return rows.flatMap(({ investigation_id: from, incident_id: to }) =>
      from && to && from !== to ? { from, to } : [],
    )
  }

  /** The last `count` that have been enriched, of one incident or of all, newest first. */
  async enriched(count: number, incidentId?: string): Promise<EnrichedAlert[]> {
    const all = this.db.selectFrom('alerts').select('progress as body').where('progress', 'like', '%"enriched"%')
    const wanted = incidentId === undefined ? all : all.where('incident_id', '=', incidentId)
    const rows = await wanted.orderBy('received_at_ms', 'desc').orderBy('id').limit(count).execute()
    return rows.flatMap((row) => parseBody(AlertProgress, row).enriched ?? [])
  }

  /** For each sink in trouble: the notifications queued since `sinceMs` that are being tried again, or were given up. */
  async undelivered(sinceMs: number): Promise<Undelivered[]> {
    const countOf = (state: DeliveriesTable['state']) => sql<number>`count(case when state = ${state} then 1 end)`
    return this.db
      .selectFrom('deliveries')
      .select(['sink', countOf('pending').as('retrying'), countOf('failed').as('failed')])
      .where('queued_at_ms', '>=', sinceMs)
      .where((row) => row.or([row('state', '=', 'failed'), row('state', '=', 'pending').and('failures', '>', 0)]))
      .groupBy('sink')
      .orderBy('sink')
      .execute()
  }

  async prune(heardBeforeMs: number): Promise<void> {
    await this.db.deleteFrom('alerts').where('heard_at_ms', '<', heardBeforeMs).where('due_at_ms', 'is', null).execute()
  }
}
