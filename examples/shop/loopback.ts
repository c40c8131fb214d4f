import { once } from 'node:events'
import { Agent, request as httpRequest, type IncomingMessage, type OutgoingHttpHeaders, type Server } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'

export const LOOPBACK = '127.0.0.1'
const REQUEST_TIMEOUT_MS = 5000

// Idle sockets close before the server's 5 s keep-alive ends, or a request could race with the server's close.
const agent = new Agent({ keepAlive: true, timeout: 4000 })

export interface Reply {
  status: number
  body: string
}

/** Listens on a loopback port, by default a free one, and returns it. */
export async function listen(server: Server, port = 0): Promise<number> {
  await once(server.listen(port, LOOPBACK), 'listening')
  return (server.address() as AddressInfo).port
}

export async function request(
  port: number,
  method: string,
  path: string,
  headers: OutgoingHttpHeaders = {},
): Promise<Reply> {
  const signal = AbortSignal.timeout(REQUEST_TIMEOUT_MS)
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    httpRequest({ host: LOOPBACK, port, method, path, headers, agent, signal }, resolve).on('error', reject).end()
  })
  return { status: response.statusCode ?? 0, body: await text(response) }
}
