import { createHmac } from 'node:crypto'
import type { Sink } from './sink.js'

/** In the Standard Webhooks specification, this marks a key that is written in base64. */
const BASE64_KEY = 'whsec_'

/** Posts the notification as it is, signed as Standard Webhooks lays down. */
export function webhookSink(url: string, secret: string): Sink {
  const key = secret.startsWith(BASE64_KEY) ? Buffer.from(secret.slice(BASE64_KEY.length), 'base64') : secret
  return {
    pages: false,
    intervalMs: 0,
    async send(notification, { nowMs, post }) {
      const { id } = notification
      const body = JSON.stringify(notification)
      const timestamp = String(Math.floor(nowMs / 1000))
      const signature = createHmac('sha256', key).update(`${id}.${timestamp}.${body}`).digest('base64')
      const headers = { 'webhook-id': id, 'webhook-timestamp': timestamp, 'webhook-signature': `v1,${signature}` }
      await post({ url, body, headers })
      return undefined
    },
  }
}
