import { QueuedNotification } from '../schemas/alert-notification.js'
import type { DeliveriesTable } from './alert-tables.js'
import { type Database, parseBody } from './tables.js'

export interface Delivery {
  sink: string
  notification: QueuedNotification
  /** When its diagnosis was published. */
  queuedAtMs: number
  claims: number
  failures: number
  /** It has been delivered before, to a sink that needs it again and again. */
  isResend: boolean
}

export type Settlement = Pick<DeliveriesTable, 'state'> &
  Partial<Pick<DeliveriesTable, 'due_at_ms' | 'failures' | 'receipt'>>

/** The outbox. Each sink gets an incident's notifications one at a time and in order, whichever processes send them. */
export class Deliveries {
  constructor(private readonly db: Database) {}

  /**
   * A repeat is ignored, unless a silence held the first back. With `supersedes`, the incident's earlier notifications
   * are no longer sent, except that a resolution waits for a page that has yet to be delivered.
   */
  async queue(sink: string, notification: QueuedNotification, sinceMs: number, supersedes: boolean): Promise<void> {
    const { incidentId: incident_id, sequence } = notification.diagnosis
    const body = JSON.stringify(notification)
    const fresh = { state: 'pending', queued_at_ms: sinceMs, due_at_ms: 0, claims: 0, failures: 0, body } as const
    await this.db.transaction().execute(async (db) => {
      await db
        .insertInto('deliveries')
        .values({ sink, incident_id, sequence, ...fresh, claimed_until_ms: 0 })
        .onConflict((conflict) =>
          conflict
            .columns(['sink', 'incident_id', 'sequence'])
            .doUpdateSet(fresh)
            .where('deliveries.state', '=', 'silenced'),
        )
        .execute()
      if (!supersedes) return
      await pending(db, sink)
        .set({ state: 'superseded' })
        .where('incident_id', '=', incident_id)
        .where('sequence', '<', sequence)
        .$if(notification.event === 'resolved', (earlier) => earlier.where('receipt', 'is not', null))
        .execute()
    })
  }

  /** What this sink was, or is about to be, told of the incident, oldest first. What was tried before a silence counts. */
  async history(sink: string, incidentId: string): Promise<QueuedNotification[]> {
    const rows = await this.of(sink, incidentId)
      .select('body')
      .where((row) => row.or([row('state', '!=', 'silenced'), row('claims', '>', 1)]))
      .orderBy('sequence')
      .execute()
    return rows.map((row) => parseBody(QueuedNotification, row))
  }

  /** What the sink kept of its last delivery for the incident. */
  async receipt(sink: string, incidentId: string): Promise<Record<string, string> | undefined> {
    const delivered = this.of(sink, incidentId).select('receipt').where('receipt', 'is not', null)
    const row = await delivered.orderBy('sequence', 'desc').limit(1).executeTakeFirst()
    return row?.receipt ? JSON.parse(row.receipt) : undefined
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
      .orderBy('queued_at_ms')
      .limit(1)
      .executeTakeFirst()
    if (!row) return undefined
    const { claims, failures } = row
    const seen = {
      sink,
      notification: parseBody(QueuedNotification, row),
      queuedAtMs: Number(row.queued_at_ms),
      claims,
      failures,
      isResend: row.receipt !== null,
    }
    const claim = this.unchanged(seen).set({ claims: claims + 1, claimed_until_ms: nowMs + leaseMs })
    const { numUpdatedRows } = await claim.where('state', '=', 'pending').executeTakeFirstOrThrow()
    return numUpdatedRows ? { ...seen, claims: claims + 1 } : undefined
  }

  /** Ends a claim. One that was superseded meanwhile stays so. */
  async settle(delivery: Delivery, settlement: Settlement): Promise<void> {
    await this.unchanged(delivery).set(settlement).where('state', '=', 'pending').execute()
    await this.unchanged(delivery).set({ claimed_until_ms: 0, receipt: settlement.receipt }).execute()
  }

  /** Holds back all that waits for a sink. */
  async postpone(sink: string, untilMs: number): Promise<void> {
    await pending(this.db, sink).set({ due_at_ms: untilMs }).where('due_at_ms', '<', untilMs).execute()
  }

  async prune(queuedBeforeMs: number): Promise<void> {
    await this.db.deleteFrom('deliveries').where('queued_at_ms', '<', queuedBeforeMs).execute()
  }

  private of(sink: string, incidentId: string) {
    return this.db.selectFrom('deliveries').where('sink', '=', sink).where('incident_id', '=', incidentId)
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
