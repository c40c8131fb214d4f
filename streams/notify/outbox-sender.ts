import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf } from '../../schemas/errors.js'
import type { Delivery, Settlement } from '../../store/deliveries.js'
import type { Store } from '../../store/store.js'
import type { Log } from '../pipeline/stage.js'
import { isSilenced } from './notifier.js'
import { type Failure, POST_TIMEOUT_MS, post } from './sinks/post.js'
import type { Route } from './sinks/routes.js'

const POLL_MS = 500
const LEASE_MS = 3 * POST_TIMEOUT_MS
const FIRST_RETRY_MS = 1000
const MAX_RETRY_MS = 300_000
const GIVE_UP_AFTER_MS = 24 * 3_600_000
/** When stopping, a request under way gets this long, since one that is cut off is sent again. */
const STOP_GRACE_MS = 2000

export interface CourierOptions {
  store: Store
  route: Route
  log: Log
  now(): number
}

/** Empties one sink's share of the outbox. Each sink has its own, so a dead one holds up no other. */
export class Courier {
  private readonly cutOff = new AbortController()
  private restsUntilMs = 0

  constructor(private readonly options: CourierOptions) {}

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
    const { store, route, log, now } = this.options
    const { notification, queuedAtMs, claims, failures } = delivery
    const { intervalMs, resendMs } = route.sink
    const isOpen = notification.event !== 'resolved'
    if (isOpen && (await isSilenced(store, notification.diagnosis, now()))) return { state: 'silenced' }

    const failure = await post(route.sink.request(notification, now()), now, this.cutOff.signal)
    this.restsUntilMs = now() + Math.max(intervalMs, failure?.retryAfterMs ?? 0)
    if (failure) return this.afterFailure(delivery, failure)
    if (claims === 1 || failures > 0) log.info({ sink: route.name, notification: notification.id }, 'notified')
    if (!isOpen || !resendMs || now() - queuedAtMs >= GIVE_UP_AFTER_MS) return { state: 'delivered' }
    return { state: 'pending', due_at_ms: now() + resendMs, failures: 0 }
  }

  private async afterFailure({ notification, queuedAtMs, failures }: Delivery, failure: Failure): Promise<Settlement> {
    const { store, route, log, now } = this.options
    const fields = { sink: route.name, notification: notification.id, reason: failure.reason }
    if (failure.retryAfterMs) await store.deliveries.postpone(route.name, now() + failure.retryAfterMs)
    if (failure.isFinal || now() - queuedAtMs >= GIVE_UP_AFTER_MS) {
      log.error(fields, 'gave up on a notification')
      return { state: 'failed' }
    }
    const retryInMs = Math.max(failure.retryAfterMs ?? 0, Math.min(MAX_RETRY_MS, FIRST_RETRY_MS * 2 ** failures))
    log.warn({ ...fields, retryInMs }, 'could not notify, and will try again')
    return { state: 'pending', due_at_ms: now() + retryInMs, failures: failures + 1 }
  }
}
