// The package's public export. All that is here must keep working in every later release.
import type { SubscribeOptions, Subscription } from './client/subscribe.js'

export type { Alert, EnrichedAlert } from './schemas/alert.js'
export type { Notification } from './schemas/alert-notification.js'
export type { Diagnosis } from './schemas/diagnosis.js'
export type { SubscribeOptions, Subscription }

/** Follows Faultline's diagnoses, its enriched alerts, or both, in either encoding. Each arrives at least once. */
export async function subscribe(options: SubscribeOptions): Promise<Subscription> {
  // Loaded on first use, so that importing the package runs no library's set-up.
  return (await import('./client/subscribe.js')).subscribe(options)
}
