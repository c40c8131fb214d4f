import { createHash, timingSafeEqual } from 'node:crypto'
import { BlockList, isIPv6 } from 'node:net'
import type { FastifyReply, FastifyRequest } from 'fastify'
import { InputError } from '../schemas/errors.js'

const MIN_TOKEN_CHARACTERS = 16
/** An orchestrator's probes carry no token, and these tell nothing of the telemetry. */
const PROBES = ['/readyz', '/healthz']

const loopback = new BlockList()
loopback.addSubnet('127.0.0.0', 8)
loopback.addAddress('::1', 'ipv6')

export interface Access {
  token?: string
  /** Where people reach the console, if not where it listens. */
  url?: string
}

const isLoopback = (host: string): boolean =>
  host === 'localhost' || loopback.check(host, isIPv6(host) ? 'ipv6' : 'ipv4')

/** Throws unless it is safe to listen on `host` with this token, or with none. */
export function checkExposure(host: string, token: string | undefined): void {
  if (token === undefined && !isLoopback(host)) {
    throw new InputError(
      `other machines can reach --host ${host}, so it needs a token: set FAULTLINE_TOKEN to a secret`,
    )
  }
  if (token !== undefined && (token.length < MIN_TOKEN_CHARACTERS || /[^!-~]/.test(token))) {
    throw new InputError(`FAULTLINE_TOKEN needs at least ${MIN_TOKEN_CHARACTERS} ASCII characters, and no spaces`)
  }
}

/** A bearer token, or the password of basic authentication, which is how a browser asks for it. */
function presentedToken({ headers }: FastifyRequest): string {
  const [, scheme, credentials = ''] = /^(bearer|basic) +(\S+)$/i.exec(headers.authorization ?? '') ?? []
  if (scheme?.toLowerCase() !== 'basic') return credentials
  const pair = Buffer.from(credentials, 'base64').toString()
  return pair.slice(pair.indexOf(':') + 1)
}

const digest = (text: string): Buffer => createHash('sha256').update(text).digest()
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

/** Runs before every route, and before any body is read. */
export function accessGuard(access: Access) {
  return async (request: FastifyRequest, reply: FastifyReply): Promise<FastifyReply | undefined> => {
    if (PROBES.includes(request.routeOptions.url ?? '')) return undefined
    if (!['GET', 'HEAD'].includes(request.method) && isFromAnotherSite(request, access)) {
      return reply.code(403).send({ message: 'a page of another site may not post here' })
    }
    if (access.token === undefined) {
      if (isOwnName(request, access)) return undefined
      return reply.code(403).send({ message: 'to serve under this host name, set console.url or FAULTLINE_TOKEN' })
    }
    if (timingSafeEqual(digest(presentedToken(request)), digest(access.token))) return undefined
    reply.code(401).header('www-authenticate', 'Basic realm="Faultline"')
    return reply.send({ message: 'give the token as "Authorization: Bearer TOKEN", or in a browser as the password' })
  }
}
