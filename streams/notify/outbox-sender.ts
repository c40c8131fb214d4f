import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf } from '../../schemas/errors.js'
import type { Delivery, Settlement } from '../../store/deliveries.js'
import type { Store } from '../../store/store.js'
import type { Log } from '../pipeline/stage.js'
import { isSilenced } from './scope.js'
import { DeliveryFailure, POST_TIMEOUT_MS, post } from './sinks/post.js'
import type { Route } from './sinks/routes.js'

const POLL_MS = 500
/** A delivery may take two requests. */
const LEASE_MS = 3 * POST_TIMEOUT_MS
const FIRST_RETRY_MS = 1000
const MAX_RETRY_MS = 300_000
const GIVE_UP_AFTER_MS = 24 * 3_600_000
/** When stopping, a request under way gets this long, since one that is cut off is sent again. */
const STOP_GRACE_MS = 2000

export interface OutboxSenderOptions {
  store: Store
  route: Route
  log: Log
  now(): number
  /** Hears how long after its diagnosis was published each notification was delivered. */
  onDelivered?(sink: string, lagMs: number): void
}

/** Empties one sink's share of the outbox. Each sink has its own, so a dead one holds up no other. */
export class OutboxSender {
  private readonly cutOff = new AbortController()
  private restsUntilMs = 0

  constructor(private readonly options: OutboxSenderOptions) {}

  /** Delivers until the function that it returns is called. */
  start(): () => Promise<void> {
    const { route, log } = this.options
    const stopping = new AbortController()
    const running = (async () => {
      while (!stopping.signal.aborted) {
        const tried = await this.deliverNext().catch((error) => {
          log.error({ sink: route.name, reason: messageOf(error) }, 'cannot use the outbox')
        })
        if (!tried) await sleep(POLL_MS, undefined, { signal: stopping.signal }).catch(() => {})
      }
    })()
    return async () => {
      stopping.abort()
      const timer = setTimeout(() => this.cutOff.abort(), STOP_GRACE_MS)
      await running.finally(() => clearTimeout(timer))
    }
  }

  /** Makes one attempt. False if there is none to make now. */
  async deliverNext(): Promise<boolean> {
    const { store, route, now } = this.options
    const delivery = now() >= this.restsUntilMs && (await store.deliveries.claim(route.name, now(), LEASE_MS))
    if (delivery) await store.deliveries.settle(delivery, await this.attempt(delivery))
    return Boolean(delivery)
  }

  private async attempt(delivery: Delivery): Promise<Settlement> {
    const { store, route, log, now, onDelivered } = this.options
    const { notification, queuedAtMs, isResend } = delivery
    const { diagnosis, event } = notification
    const { sink, name } = route
    if (event !== 'resolved' && (await isSilenced(store, diagnosis, now()))) return { state: 'silenced' }

    const outcome = await sink
      .send(notification, {
        nowMs: now(),
        receipt: await store.deliveries.receipt(name, diagnosis.incidentId),
        post: (request) => post(request, now, this.cutOff.signal),
      })
      .catch((error: unknown) => (error instanceof DeliveryFailure ? error : Promise.reject(error)))
    this.restsUntilMs = now() + sink.intervalMs
    if (outcome instanceof DeliveryFailure) return this.afterFailure(delivery, outcome)
    if (!isResend) {
      const lagMs = Math.max(0, now() - queuedAtMs)
      log.info({ sink: name, notification: notification.id, lagMs }, 'notified')
      onDelivered?.(name, lagMs)
    }
    const receipt = outcome ? JSON.stringify(outcome) : ''
    if (!sink.resendMs || !(await this.isCurrent(delivery))) return { state: 'delivered', receipt }
    return { state: 'pending', due_at_ms: now() + sink.resendMs, failures: 0, receipt }
  }

  /** Whether it is the last word on an incident that is still open. */
  private async isCurrent({ sink, notification, queuedAtMs }: Delivery): Promise<boolean> {
    const { store, now } = this.options
    const { incidentId, resolvedAt } = notification.diagnosis
    if (resolvedAt || now() - queuedAtMs >= GIVE_UP_AFTER_MS) return false
    return (await store.deliveries.history(sink, incidentId)).at(-1)?.id === notification.id
  }

  private async afterFailure(delivery: Delivery, failure: DeliveryFailure): Promise<Settlement> {
    const { store, route, log, now } = this.options
    const { notification, queuedAtMs, failures } = delivery
    const { message: reason, isFinal, retryAfterMs = 0 } = failure
    const fields = { sink: route.name, notification: notification.id, reason }
    this.restsUntilMs = Math.max(this.restsUntilMs, now() + retryAfterMs)
    if (retryAfterMs) await store.deliveries.postpone(route.name, now() + retryAfterMs)
    if (isFinal || now() - queuedAtMs >= GIVE_UP_AFTER_MS) {
      log.error(fields, 'gave up on a notification')
      return { state: 'failed' }
    }
    const retryInMs = Math.max(retryAfterMs, Math.min(MAX_RETRY_MS, FIRST_RETRY_MS * 2 ** failures))
    log.warn({ ...fields, retryInMs }, 'could not notify, and will try again')
    return { state: 'pending', due_at_ms: now() + retryInMs, failures: failures + 1 }
  }
}
