import type { Notification } from '../../../schemas/alert-notification.js'

export interface SinkRequest {
  url: string
  body: string
  headers?: Record<string, string>
}

/** How one destination is told of incidents. Its URL and requests may hold secrets. */
export interface Sink {
  /** It keeps a state for each incident and may page on it, so only the newest notification is worth sending. */
  pages: boolean
  /** The least time between two requests. */
  intervalMs: number
  /** Set where an open incident is forgotten unless it is sent again and again. */
  resendMs?: number
  request(notification: Notification, nowMs: number): SinkRequest
}
