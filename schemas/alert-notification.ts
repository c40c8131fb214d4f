import { z } from 'zod'
import { EnrichedAlert } from './alert.js'
import { Diagnosis } from './diagnosis.js'

/** What sinks are told of an incident. It is also the body of the webhook. */
export const Notification = z.object({
  schemaVersion: z.literal(1),
  /** The same on every attempt, so that a receiver can drop a repeat. */
  id: z.string(),
  event: z.enum(['opened', 'revised', 'resolved']),
  link: z.string(),
  diagnosis: Diagnosis,
  /** The first of the alerts that were joined with the incident at the time. */
  alerts: z.array(EnrichedAlert),
})
export type Notification = z.infer<typeof Notification>

/** As the outbox holds it. A quiet one is no news: it only brings the sink's earlier message up to date. */
export const QueuedNotification = Notification.extend({ quiet: z.literal(true).optional() })
export type QueuedNotification = z.infer<typeof QueuedNotification>
