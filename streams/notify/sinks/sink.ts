import type { QueuedNotification } from '../../../schemas/alert-notification.js'

export interface SinkRequest {
  url: string
  body: string
  headers?: Record<string, string>
  /** Whether the answer's body is wanted, as JSON. */
  readsAnswer?: boolean
}

/** What a sink keeps of one delivery for the incident's next, such as the id of its message. */
export type Receipt = Record<string, string>

export interface Attempt {
  nowMs: number
  /** Of the incident's last delivery to this sink. */
  receipt?: Receipt
  /** Rejects with a DeliveryFailure. */
  post(request: SinkRequest): Promise<unknown>
}

/** How one destination is told of incidents. Its URL and requests may hold secrets. */
export interface Sink {
  /** It keeps a state for each incident and may page on it, so an update replaces one that still waits. */
  pages: boolean
  /** It can change what it has said without notifying anybody, so it is also given the quiet updates. */
  edits?: boolean
  /** The least time between two deliveries. */
  intervalMs: number
  /** Set where an open incident is forgotten unless it is sent again and again. */
  resendMs?: number
  send(notification: QueuedNotification, attempt: Attempt): Promise<Receipt | undefined>
}
