import { createServer, type IncomingMessage } from 'node:http'
import { InputError, messageOf } from '../../schemas/errors.js'
import { LOOPBACK, listen, type Reply } from './loopback.js'
import { FAULTS, oneOf, SERVICES } from './names.js'
import type { Shop } from './shop.js'

/** Serves `PUT` (on) and `DELETE` (off) at /faults/SERVICE/FAULT on loopback. Port 0 picks a free one. */
export async function startControl(shop: Shop, port: number): Promise<{ url: string; close(): void }> {
  const server = createServer(async (request, response) => {
    const { status, body } = await switchFault(shop, request).catch((error: unknown) => ({
      status: error instanceof InputError ? 404 : 503,
      body: messageOf(error),
    }))
    response.writeHead(status, { 'content-type': 'text/plain' }).end(`${body}\n`)
  })
  const boundPort = await listen(server, port).catch((error: unknown) => {
    throw new InputError(`cannot use control port ${port}: ${messageOf(error)}`)
  })
  return { url: `http://${LOOPBACK}:${boundPort}`, close: () => server.close().closeAllConnections() }
}

async function switchFault(shop: Shop, { method, url = '' }: IncomingMessage): Promise<Reply> {
  const [, serviceName, faultName] = /^\/faults\/([^/]+)\/([^/]+)$/.exec(url) ?? []
  if (!serviceName || !faultName || (method !== 'PUT' && method !== 'DELETE')) {
    throw new InputError('use PUT or DELETE on /faults/SERVICE/FAULT')
  }
  const service = oneOf(SERVICES, 'service', serviceName)
  const fault = oneOf(FAULTS, 'fault', faultName)
  await (method === 'PUT' ? shop.setFault(service, fault) : shop.clearFault(service, fault))
  return { status: 200, body: `${fault} in ${service}: ${method === 'PUT' ? 'on' : 'off'}` }
}
