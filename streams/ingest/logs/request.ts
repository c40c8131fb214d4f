import { createHash } from 'node:crypto'
import { NO_DETAIL, type Resource, type SpanRecord } from '../../../schemas/telemetry.js'

/** A request that a server logged. What the line does not say is '' or NaN. */
export interface Request {
  method: string
  /** Without the host and the query. */
  path: string
  /** 0 for a request that got no answer. */
  status: number
  durationUs: number
  /** The service or host that a proxy passed it to. */
  upstream: string
  upstreamUs: number
  /** The proxy's code for how it ended, such as Envoy's UF. */
  flags: string
}

export type TimeUnit = 'ns' | 'us' | 'ms' | 's'

const UNIT_US: Record<string, number> = { ns: 1e-3, us: 1, µs: 1, μs: 1, ms: 1e3, s: 1e6 }
const MAX_DURATION_US = 7 * 86_400e6
const PATH_SEGMENTS = 3

/** A number with its own unit, or else in the given one. nginx lists one for each attempt, and they are added up. */
export function durationUsOf(text: string | undefined, unit: TimeUnit): number {
  const attempts = (text ?? '').split(/, | : /).flatMap((attempt) => {
    const [, number, own = unit] = /^\+?(\d+(?:\.\d+)?(?:e-\d+)?) ?([nuµμm]?s)?$/.exec(attempt) ?? []
    return number ? Number(number) * (UNIT_US[own] ?? Number.NaN) : []
  })
  const total = attempts.length ? Math.round(attempts.reduce((sum, us) => sum + us)) : Number.NaN
  return total <= MAX_DURATION_US ? total : Number.NaN
}

/** How proxies spell an upstream. The first that fits gives its name. */
const UPSTREAMS = [
  // None, a local socket, or the application beside an Istio sidecar.
  /^(?:-?|_|unix:.*|inbound\|.*|InboundPassthrough.*|(?:Passthrough|BlackHole)Cluster|upstream-default-backend|.*@internal)()$/,
  // Istio: outbound|8080|v1|cart.shop.svc.cluster.local
  /^outbound\|\d*\|[^|]*\|([^;]+)/,
  // AWS: arn:aws:elasticloadbalancing:…:targetgroup/cart/73e2d6bc
  /:targetgroup\/([^/]+)/,
  // A URL or an address.
  /^(?:\w+:\/\/)?(\[[^\]]+\]|[^/:]+):\d+(?:\/|$)|^\w+:\/\/([^/]+)/,
  // Traefik and ingress-nginx: cart@docker, default-cart-8080@kubernetes, default-cart-http
  /^(?:default-)?(.+?)(?:-(?:\d{2,5}|https?|grpc))?(?:@\w+)?$/,
]

/** The first of these that names something. Of several attempts, the last one answered. */
export function upstreamOf(...spellings: (string | undefined)[]): string {
  for (const spelling of spellings) {
    if (!spelling || spelling === '-') continue
    const last = spelling.split(/, | : /).at(-1) ?? ''
    for (const pattern of UPSTREAMS) {
      const match = pattern.exec(last)
      if (match) return /^(localhost|127\.[\d.]+|\[::1\])$/.test(match[1] ?? '') ? '' : (match[1] ?? match[2] ?? '')
    }
  }
  return ''
}

export function pathOf(target: string): string {
  return target.replace(/^\w+:\/\/[^/?#]*\/?/, '/').replace(/[?#].*/s, '')
}

/** NaN if it is no status. Envoy writes 0 and HAProxy -1 for a request that got no answer. */
export function statusOf(text: string): number {
  return /^([1-5]\d\d|0{1,3}|-1)(\.0+)?$/.test(text) ? Math.max(0, Number(text)) : Number.NaN
}

export const hasFailed = ({ status }: Request): boolean => status >= 500 || status === 0

/** The text of a line that has only fields, much as the common format would write it. */
export function describeRequest({ method, path, status, flags, upstream }: Request): string {
  const request = [method, path].filter(Boolean).join(' ') || 'request'
  return [`"${request}" ${status}`, flags, upstream && `to ${upstream}`].filter(Boolean).join(' ')
}

/** Paths that were not found are left out, since scanners make up any number of them. */
export function operationOf({ method, path, status }: Request): string {
  const route = status === 404 ? '' : path.split('/', PATH_SEGMENTS + 1).join('/')
  return [method, route].filter(Boolean).join(' ') || 'request'
}

/**
 * A server span for the request, and under it a client span where it names an upstream. Their ids come from the line
 * and from `ordinal`, which tells equal lines apart, so a line that is read twice gives the same spans.
 */
export function requestSpans(request: Request, resource: Resource, timeUs: number, ordinal: number): SpanRecord[] {
  const { status, upstream, upstreamUs, flags } = request
  const ids = createHash('sha256')
    .update(JSON.stringify([resource, timeUs, ordinal, request]))
    .digest('hex')
  const failed = hasFailed(request)
  const detail = { ...NO_DETAIL, status: status >= 400 ? status : 0, error: failed ? flags : '', fromLog: true }
  const server: SpanRecord = {
    signal: 'span',
    timeUs,
    resource,
    durationUs: request.durationUs || upstreamUs || 0,
    traceId: ids.slice(0, 32),
    spanId: ids.slice(32, 48),
    parentSpanId: '',
    operation: operationOf(request),
    kind: 'server',
    failed,
    peer: '',
    detail,
  }
  if (!upstream || upstream === resource.service) return [server]
  const client: SpanRecord = {
    ...server,
    durationUs: Number.isNaN(upstreamUs) ? server.durationUs : Math.min(upstreamUs, server.durationUs),
    spanId: ids.slice(48),
    parentSpanId: server.spanId,
    kind: 'client',
    peer: upstream,
    detail: { ...detail, address: upstream },
  }
  return [server, client]
}
