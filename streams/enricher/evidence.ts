import type { ReceivedAlert } from '../../schemas/alert.js'
import { resourceOf } from '../../schemas/resource.js'
import type { EventRecord } from '../../schemas/telemetry.js'
import type { Pipeline } from '../pipeline/pipeline.js'
import { ALERT_LAG_MS } from './join.js'
import type { Subject } from './subject.js'

/** The longest that live telemetry takes to be in a closed window. */
export function closingMs({ config, windowMs }: Pick<Pipeline, 'config' | 'windowMs'>): number {
  return 2 * windowMs + config.kafka.lateness + config.kafka.idleTimeout
}

/**
 * The alert as a record of telemetry. It is dated now, because the window in which it began may have closed. That moves
 * a partition's clock to now, so there is none unless the environment's own telemetry has come that far.
 */
export function evidenceOf(
  { alert, startsAtMs, endsAtMs }: ReceivedAlert,
  { environment, name, isNode, isKnown }: Subject,
  pipeline: Pick<Pipeline, 'config' | 'windowMs'>,
  { nowMs, closedThroughMs }: { nowMs: number; closedThroughMs: number },
): EventRecord | undefined {
  const isLive = nowMs - closedThroughMs <= closingMs(pipeline)
  const isNews = endsAtMs === null && nowMs - startsAtMs <= ALERT_LAG_MS
  if (!isLive || !isNews || !isKnown) return undefined
  return {
    signal: 'event',
    kind: 'alert',
    timeUs: nowMs * 1000,
    resource: resourceOf(isNode ? { environment, node: name } : { environment, service: name }),
    text: [alert.labels.alertname ?? 'alert', alert.annotations?.summary].filter(Boolean).join(': '),
  }
}
