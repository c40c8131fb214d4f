// The package's public export. All that is here must keep working in every later release.

export { type SubscribeOptions, type Subscription, subscribe } from './client/subscribe.js'
export type { Alert, EnrichedAlert } from './schemas/alert.js'
export type { Notification } from './schemas/alert-notification.js'
export type { Diagnosis } from './schemas/diagnosis.js'
