// Loopback servers that refuse what Slack and PagerDuty document that they refuse.
import { once } from 'node:events'
import { createServer, type IncomingHttpHeaders } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'
import { onTestFinished } from 'vitest'
import { z } from 'zod'

export interface Received {
  path: string
  headers: IncomingHttpHeaders
  body: string
}
type Answer = { status: number; headers?: Record<string, string>; json?: object } | 'never'

export async function receiver(answer: (request: Received) => Answer = () => ({ status: 200 })) {
  const requests: (Received & { status?: number })[] = []
  const server = createServer(async (incoming, response) => {
    const request = { path: incoming.url ?? '', headers: incoming.headers, body: await text(incoming) }
    const given = answer(request)
    requests.push({ ...request, status: given === 'never' ? undefined : given.status })
    // Echoing the request shows whether an answer can carry a secret into a log.
    if (given !== 'never')
      response
        .writeHead(given.status, given.headers)
        .end(given.json ? JSON.stringify(given.json) : request.path + request.body)
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  const close = () => server.close().closeAllConnections()
  onTestFinished(close)
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    close,
    accepted: () => requests.filter(({ status = 500 }) => status < 300).map(({ body }) => JSON.parse(body)),
  }
}

function enforcing(contract: z.ZodType, limit: { calls: number; perMs: number; bytes: number }, now: () => number) {
  const timesMs: number[] = []
  return receiver(({ body }) => {
    if (timesMs.filter((timeMs) => timeMs > now() - limit.perMs).length >= limit.calls) {
      return { status: 429, headers: { 'retry-after': String(limit.perMs / 1000) } }
    }
    timesMs.push(now())
    return {
      status: Buffer.byteLength(body) <= limit.bytes && contract.safeParse(JSON.parse(body)).success ? 200 : 400,
    }
  })
}

const slackText = (types: string[], max: number) => z.object({ type: z.enum(types), text: z.string().min(1).max(max) })
const SlackMessage = z.object({
  text: z.string().max(40_000),
  blocks: z
    .array(
      z.union([
        z.object({ type: z.literal('header'), text: slackText(['plain_text'], 150) }),
        z.object({ type: z.literal('section'), text: slackText(['plain_text', 'mrkdwn'], 3000) }),
      ]),
    )
    .max(50),
})

export const slack = (now: () => number) => enforcing(SlackMessage, { calls: 1, perMs: 1000, bytes: 2 ** 20 }, now)

export const BOT_TOKEN = 'a-bot-token'

/** chat.postMessage and chat.update, for one channel. `messages` is what its members see, by timestamp. */
export async function slackApi(now: () => number) {
  const messages = new Map<string, Record<string, unknown>>()
  const calls: { path: string; atMs: number }[] = []
  const server = await receiver(({ path, headers, body }) => {
    const refuse = (error: string) => ({ status: 200, json: { ok: false, error } })
    const isUpdate = path === '/chat.update'
    const [limit, perMs] = isUpdate ? [50, 60_000] : [1, 1000]
    if (calls.filter((call) => call.path === path && call.atMs > now() - perMs).length >= limit) {
      return { status: 429, headers: { 'retry-after': String(perMs / 1000) } }
    }
    calls.push({ path, atMs: now() })
    const message = JSON.parse(body)
    if (headers.authorization !== `Bearer ${BOT_TOKEN}`) return refuse('invalid_auth')
    // A message is posted to a channel's name or id, and updated by its id only.
    if (message.channel !== 'C1' && (isUpdate || message.channel !== '#ops')) return refuse('channel_not_found')
    if (!SlackMessage.safeParse(message).success) return refuse('invalid_blocks')
    if (isUpdate && !messages.has(message.ts)) return refuse('message_not_found')
    const ts = isUpdate ? message.ts : `${calls.length}.0`
    messages.set(ts, message)
    return { status: 200, json: { ok: true, channel: 'C1', ts } }
  })
  return { ...server, messages }
}

export const ROUTING_KEY = 'k'.repeat(32)
const keys = { routing_key: z.literal(ROUTING_KEY), dedup_key: z.string().max(255) }
const PagerDutyEvent = z.union([
  z.object({ ...keys, event_action: z.literal('resolve') }),
  z.object({
    ...keys,
    event_action: z.literal('trigger'),
    payload: z.object({
      summary: z.string().min(1).max(1024),
      source: z.string().min(1),
      severity: z.enum(['critical', 'error', 'warning', 'info']),
      timestamp: z.iso.datetime().optional(),
    }),
  }),
])

export const pagerDuty = (now: () => number) =>
  enforcing(PagerDutyEvent, { calls: 120, perMs: 60_000, bytes: 512_000 }, now)
