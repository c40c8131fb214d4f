import { BlockList, isIPv6 } from 'node:net'
import type { FastifyReply, FastifyRequest } from 'fastify'
import { InputError } from '../schemas/errors.js'
import { sendRefusal } from './routes/replies.js'
import { type Permission, permissionsOf, type Token } from './tokens.js'

/** An orchestrator's probes carry no token, and these tell nothing of the telemetry. */
const PROBES = ['/readyz', '/healthz']
/** Any other route that changes something takes the permission to act. */
const SENDING_ROUTES = /^\/(v1\/\w+|api\/(v1\/write|events|alerts))$/

const loopback = new BlockList()
loopback.addSubnet('127.0.0.0', 8)
loopback.addAddress('::1', 'ipv6')

export interface Access {
  tokens?: Token[]
  /** Where people reach the console, if not where it listens. */
  url?: string
  tls?: { cert: Buffer; key: Buffer }
}

const isLoopback = (host: string): boolean =>
  host === 'localhost' || loopback.check(host, isIPv6(host) ? 'ipv6' : 'ipv4')

/** Throws unless it is safe to listen on `host`. */
export function checkExposure(host: string, { tokens = [] }: Access): void {
  if (tokens.length > 0 || isLoopback(host)) return
  throw new InputError(`other machines can reach --host ${host}, so it needs a token: set FAULTLINE_TOKEN to a secret`)
}

const parsed = (url = ''): URL | undefined => (URL.canParse(url) ? new URL(url) : undefined)

/** A site that points its own name at this machine (DNS rebinding) still sends that name. */
function isOwnName({ headers }: FastifyRequest, { url }: Access): boolean {
  const name = parsed(`http://${headers.host ?? ''}`)?.hostname
  return name !== undefined && (isLoopback(name.replace(/^\[|\]$/g, '')) || name === parsed(url)?.hostname)
}

/** Browsers say where a request comes from. Other clients send neither header, and act for nobody else. */
function isFromAnotherSite({ headers }: FastifyRequest, { url }: Access): boolean {
  if (headers['sec-fetch-site']) return headers['sec-fetch-site'] !== 'same-origin'
  if (headers.origin === undefined) return false
  const host = parsed(headers.origin)?.host
  return host === undefined || (host !== headers.host && host !== parsed(url)?.host)
}

const isFetch = (method: string): boolean => ['GET', 'HEAD'].includes(method)

function permissionFor({ method, routeOptions: { url = '' } }: FastifyRequest): Permission {
  if (isFetch(method) || url === '/mcp') return 'read'
  return SENDING_ROUTES.test(url) ? 'send' : 'act'
}

/** Runs before every route, and before any body is read. */
export function accessGuard(access: Access) {
  const { tokens = [] } = access
  return async (request: FastifyRequest, reply: FastifyReply): Promise<FastifyReply | undefined> => {
    if (PROBES.includes(request.routeOptions.url ?? '')) return undefined
    const needed = permissionFor(request)
    const refuse = (status: number, message: string): FastifyReply => sendRefusal(reply.code(status), message)
    if (!isFetch(request.method) && isFromAnotherSite(request, access)) {
      return refuse(403, 'a page of another site may not post here')
    }
    if (tokens.length === 0 && !isOwnName(request, access)) {
      return refuse(403, 'to serve under this host name, set console.url or FAULTLINE_TOKEN')
    }
    const granted = permissionsOf(tokens, request.headers.authorization)
    if (granted.includes(needed)) return undefined
    reply.header('www-authenticate', 'Basic realm="Faultline"')
    if (granted.length > 0) {
      // Only a 401 makes a browser ask for another token.
      return refuse(
        request.headers['sec-fetch-mode'] === 'navigate' ? 401 : 403,
        `this token may not ${needed}: that takes FAULTLINE_${needed.toUpperCase()}_TOKEN or FAULTLINE_TOKEN`,
      )
    }
    return refuse(401, 'give the token as "Authorization: Bearer TOKEN", or in a browser as the password')
  }
}
