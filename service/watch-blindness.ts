import { setTimeout as sleep } from 'node:timers/promises'
import type { Diagnosis } from '../schemas/diagnosis.js'
import { messageOf } from '../schemas/errors.js'
import { Blindness } from '../streams/sentinel/blindness.js'
import type { RoleContext } from './roles/context.js'

const MAX_PAUSE_MS = 5000

/** On a timer of its own, because the sentinel's consumer stands still just when there is something to say. */
export function watchBlindness(
  { lifetime, pipeline: { config, windowMs }, store, log }: RoleContext,
  publish: (diagnosis: Diagnosis) => Promise<void>,
): void {
  const blindness = new Blindness({ store, config, windowMs, publish, now: Date.now })
  const pauseMs = Math.min(MAX_PAUSE_MS, config.live.blindAfter / 4)
  async function keepChecking(): Promise<void> {
    while (!lifetime.ending.aborted) {
      await blindness.check().catch((error) => log.warn({ reason: messageOf(error) }, 'will check for blindness again'))
      await sleep(pauseMs, undefined, { signal: lifetime.ending }).catch(() => {})
    }
  }
  const checking = keepChecking()
  lifetime.defer(() => checking)
}
