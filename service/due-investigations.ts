import { EventEmitter, once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf } from '../schemas/errors.js'
import type { RoleContext } from './roles/context.js'
import type { Investigations } from './temporal/client.js'

const RETRY_MS = 2000

/**
 * Signals the workflows of the incidents that the sentinel has marked as due, and retries while Temporal is down. It
 * runs apart from the sentinel, which therefore never waits for Temporal. Call the result when there may be new ones.
 */
export function signalDueInvestigations(
  { lifetime, store, log }: Pick<RoleContext, 'lifetime' | 'store' | 'log'>,
  { investigate }: Pick<Investigations, 'investigate'>,
): () => void {
  const signal = lifetime.ending
  const events = new EventEmitter()
  let isDue = true
  let isFailing = false

  async function signalAll(): Promise<void> {
    isDue = false
    try {
      for (const incident of await store.incidents.due()) {
        await lifetime.during(investigate(incident))
        await store.incidents.clearDue(incident)
      }
      if (isFailing) log.info({}, 'the investigations that were waiting have started')
      isFailing = false
    } catch (error) {
      signal.throwIfAborted()
      if (!isFailing) log.error({ reason: messageOf(error) }, 'incidents are waiting for their investigations')
      isDue = isFailing = true
      await sleep(RETRY_MS, undefined, { signal })
    }
  }

  async function keepSignalling(): Promise<void> {
    while (!signal.aborted) await (isDue ? signalAll() : once(events, 'due', { signal }))
  }
  const running = keepSignalling().catch(() => {})
  lifetime.defer(() => running)
  return () => {
    isDue = true
    events.emit('due')
  }
}
