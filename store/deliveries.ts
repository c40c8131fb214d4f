import { Notification } from '../schemas/alert-notification.js'
import type { DeliveriesTable } from './alert-tables.js'
import { type Database, parseBody } from './tables.js'

export interface Delivery {
  sink: string
  notification: Notification
  queuedAtMs: number
  claims: number
  failures: number
}

export type Settlement = Pick<DeliveriesTable, 'state'> & Partial<Pick<DeliveriesTable, 'due_at_ms' | 'failures'>>

/** The outbox. Each sink gets an incident's notifications one at a time and in order, whichever processes send them. */
export class Deliveries {
  constructor(private readonly db: Database) {}

  /** A repeat is ignored. With `supersedes`, the incident's earlier notifications are no longer sent. */
  async queue(sink: string, notification: Notification, nowMs: number, supersedes: boolean): Promise<void> {
    const { incidentId: incident_id, sequence } = notification.diagnosis
    const fresh = { state: 'pending', queued_at_ms: nowMs, due_at_ms: nowMs, claims: 0, failures: 0 } as const
    await this.db.transaction().execute(async (db) => {
      await db
        .insertInto('deliveries')
        .values({ sink, incident_id, sequence, ...fresh, claimed_until_ms: 0, body: JSON.stringify(notification) })
        .onConflict((conflict) => conflict.doNothing())
        .execute()
      if (!supersedes) return
      await pending(db, sink)
        .set({ state: 'superseded' })
        .where('incident_id', '=', incident_id)
        .where('sequence', '<', sequence)
        .execute()
    })
  }

  /** The last thing that this sink was, or is about to be, told of the incident. One that was tried before a silence counts. */
  async last(sink: string, incidentId: string): Promise<Notification | undefined> {
    const row = await this.db
      .selectFrom('deliveries')
      .select('body')
      .where('sink', '=', sink)
      .where('incident_id', '=', incidentId)
      .where((row) => row.or([row('state', '!=', 'silenced'), row('claims', '>', 1)]))
      .orderBy('sequence', 'desc')
      .limit(1)
      .executeTakeFirst()
    return row && parseBody(Notification, row)
  }

  /** Takes the sink's next notification for `leaseMs`, if one is due and no other process is quicker. */
  async claim(sink: string, nowMs: number, leaseMs: number): Promise<Delivery | undefined> {
    const row = await this.db
      .selectFrom('deliveries')
      .selectAll()
      .where('sink', '=', sink)
      .where('state', '=', 'pending')
      .where('due_at_ms', '<=', nowMs)
      .where('claimed_until_ms', '<=', nowMs)
      .where(({ not, exists, selectFrom }) =>
        not(
          exists(
            selectFrom('deliveries as earlier')
              .select('earlier.sequence')
              .where('earlier.sink', '=', sink)
              .whereRef('earlier.incident_id', '=', 'deliveries.incident_id')
              .whereRef('earlier.sequence', '<', 'deliveries.sequence')
              .where((row) =>
                row.or([row('earlier.state', '=', 'pending'), row('earlier.claimed_until_ms', '>', nowMs)]),
              ),
          ),
        ),
      )
      .orderBy('due_at_ms')
      .limit(1)
      .executeTakeFirst()
    if (!row) return undefined
    const { claims, failures } = row
    const seen = {
      sink,
      notification: parseBody(Notification, row),
      queuedAtMs: Number(row.queued_at_ms),
      claims,
      failures,
    }
    const claim = this.unchanged(seen).set({ claims: claims + 1, claimed_until_ms: nowMs + leaseMs })
    const { numUpdatedRows } = await claim.where('state', '=', 'pending').executeTakeFirstOrThrow()
    return numUpdatedRows ? { ...seen, claims: claims + 1 } : undefined
  }

  /** Ends a claim. One that was superseded meanwhile stays so. */
  async settle(delivery: Delivery, settlement: Settlement): Promise<void> {
    await this.unchanged(delivery).set(settlement).where('state', '=', 'pending').execute()
    await this.unchanged(delivery).set({ claimed_until_ms: 0 }).execute()
  }

  /** Holds back all that waits for a sink. */
  async postpone(sink: string, untilMs: number): Promise<void> {
    await pending(this.db, sink).set({ due_at_ms: untilMs }).where('due_at_ms', '<', untilMs).execute()
  }

  async prune(queuedBeforeMs: number): Promise<void> {
    await this.db.deleteFrom('deliveries').where('queued_at_ms', '<', queuedBeforeMs).execute()
  }

  private unchanged({ sink, notification: { diagnosis }, claims }: Delivery) {
    return this.db
      .updateTable('deliveries')
      .where('sink', '=', sink)
      .where('incident_id', '=', diagnosis.incidentId)
      .where('sequence', '=', diagnosis.sequence)
      .where('claims', '=', claims)
  }
}

function pending(db: Database, sink: string) {
  return db.updateTable('deliveries').where('sink', '=', sink).where('state', '=', 'pending')
}
