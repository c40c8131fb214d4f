import { unescape as decode } from 'node:querystring'
import { retryAfterMs } from '../../../schemas/retry-after.js'
import type { SinkRequest } from './sink.js'

export const POST_TIMEOUT_MS = 10_000
const MAX_RETRY_AFTER_MS = 3_600_000
/** These refuse the message itself. Any other answer may change, if only once someone mends the configuration. */
const FINAL_STATUSES = [400, 410, 413, 422]

/** Its message is only a status or an error code: URLs, answers and fetch's own messages can all hold a secret. */
export class DeliveryFailure extends Error {
  constructor(
    reason: string,
    readonly isFinal = false,
    readonly retryAfterMs?: number,
  ) {
    super(reason)
  }
}

/** Rejects with a DeliveryFailure. A redirect is not followed, since it would take the secrets elsewhere. */
export async function post(request: SinkRequest, now: () => number, cutOff: AbortSignal): Promise<unknown> {
  const url = new URL(request.url)
  const headers: Record<string, string> = { 'content-type': 'application/json', ...request.headers }
  if (url.username || url.password) {
    headers.authorization = `Basic ${Buffer.from(`${decode(url.username)}:${decode(url.password)}`).toString('base64')}`
    Object.assign(url, { username: '', password: '' })
  }
  const timeout = AbortSignal.timeout(POST_TIMEOUT_MS)
  const signal = AbortSignal.any([cutOff, timeout])
  const options = { method: 'POST', headers, body: request.body, redirect: 'manual', signal } as const
  const response = await fetch(url, options).catch((error: { cause?: { code?: string } }) => {
    const reason = timeout.aborted ? `no answer in ${POST_TIMEOUT_MS / 1000} s` : error.cause?.code
    throw new DeliveryFailure(reason ?? 'no connection')
  })
  if (response.ok && request.readsAnswer) return response.json().catch(() => undefined)
  await response.body?.cancel().catch(() => {})
  if (response.ok) return undefined
  const waitMs = retryAfterMs(response.headers, now())
  const isFinal = FINAL_STATUSES.includes(response.status)
  throw new DeliveryFailure(`HTTP ${response.status}`, isFinal, waitMs && Math.min(waitMs, MAX_RETRY_AFTER_MS))
}
