// The package's public export. All that is here must keep working in every later release.
export type { Alert, EnrichedAlert } from './schemas/alert.js'
export type { Notification } from './schemas/alert-notification.js'
export type { Diagnosis } from './schemas/diagnosis.js'
export { type SubscribeOptions, type Subscription, subscribe } from './streams/alerts/subscribe.js'
