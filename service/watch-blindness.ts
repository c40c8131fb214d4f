import { setTimeout as sleep } from 'node:timers/promises'
import type { Diagnosis } from '../schemas/diagnosis.js'
import { messageOf } from '../schemas/errors.js'
import { describeLoss, type Loss } from '../streams/kafka/membership.js'
import { findStalledConsumer } from '../streams/kafka/progress.js'
import type { BlindCause } from '../streams/sentinel/blind-diagnosis.js'
import { Blindness, recordLoss } from '../streams/sentinel/blindness.js'
import { countLoss } from './metrics.js'
import { answerWithin } from './probes.js'
import type { RoleContext } from './roles/context.js'

const MAX_PAUSE_MS = 5000
const KAFKA_TIMEOUT_MS = 10_000

type Publish = (diagnosis: Diagnosis) => Promise<void>

/** On a timer of its own, so that it also runs while the sentinel's consumer is stopped or stuck. */
export function watchBlindness({ lifetime, pipeline, kafka, store, log }: RoleContext, publish: Publish): void {
  const { config, windowMs } = pipeline
  async function findCause(): Promise<BlindCause> {
    const stalled = findStalledConsumer(kafka, pipeline, Date.now() - config.live.blindAfter / 2)
    return (await answerWithin(KAFKA_TIMEOUT_MS, stalled).catch(() => 'kafka' as const)) ?? 'telemetry'
  }
  const blindness = new Blindness({ store, config, windowMs, publish, findCause, now: Date.now })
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

/** Counts lost messages, and announces them as an incident. A failure to do so must not stop the consumer. */
export async function reportLoss({ pipeline, store, log }: RoleContext, publish: Publish, loss: Loss): Promise<void> {
  countLoss(loss)
  await recordLoss({ store, config: pipeline.config, publish, now: Date.now }, describeLoss(loss)).catch((error) =>
    log.warn({ reason: messageOf(error) }, 'could not announce the loss'),
  )
}
