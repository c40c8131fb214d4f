import type { SpanRecord } from '../../../schemas/telemetry.js'
import { type Attributes, firstText } from './attributes.js'

const HTTP_STATUS = ['http.response.status_code', 'http.status_code']
const GRPC_STATUS = ['rpc.response.status_code', 'rpc.grpc.status_code']
/** The gRPC codes that OpenTelemetry counts as the server's failure, as opposed to the caller's mistake. */
const GRPC_FAILURE = /^(2|4|12|13|14|15|UNKNOWN|DEADLINE_EXCEEDED|UNIMPLEMENTED|INTERNAL|UNAVAILABLE|DATA_LOSS)$/i
export const STATUS_CODES = [...HTTP_STATUS, ...GRPC_STATUS]
export const PEERS = [
  'peer.service',
  'service.peer.name',
  'db.system.name',
  'db.system',
  'messaging.system',
  'server.address',
  'net.peer.name',
  'peer.hostname',
]
const ADDRESSES = ['url.full', 'http.url', 'http.host']
const LAST_RESORTS = ['rpc.service', 'network.peer.address', 'net.peer.ip']
/** Read only where none of `PEERS` has a value. */
export const FALLBACK_PEERS = [...ADDRESSES, ...LAST_RESORTS]

/** The only attributes of a span that are read, so a decoder may skip the rest. */
export const SPAN_ATTRIBUTES = new Set([...STATUS_CODES, ...PEERS, ...FALLBACK_PEERS])

/** In the order of OTLP's enum. */
export const SPAN_KINDS = ['unknown', 'internal', 'server', 'client', 'producer', 'consumer'] as const

/** Reads "CLIENT", "SPAN_KIND_CLIENT" and OTLP's number alike. */
export function spanKindOf(text: string): SpanRecord['kind'] {
  const name = text.toLowerCase().replace(/^span_?kind_?/, '')
  return SPAN_KINDS.find((kind, number) => name === kind || name === String(number)) ?? 'unknown'
}

export function failedByCode(attributes: Attributes): boolean {
  return Number(firstText(attributes, HTTP_STATUS)) >= 500 || GRPC_FAILURE.test(firstText(attributes, GRPC_STATUS))
}

export const isCaller = (kind: SpanRecord['kind']): boolean => kind === 'client' || kind === 'producer'

export function peerOf(kind: SpanRecord['kind'], attributes: Attributes): string {
  if (!isCaller(kind)) return ''
  return (
    firstText(attributes, PEERS) ||
    /^(?:\w+:\/\/)?(?:[^/@]*@)?(\[[^\]]*\]|[^/:?#]+)/.exec(firstText(attributes, ADDRESSES))?.[1] ||
    firstText(attributes, LAST_RESORTS)
  )
}

/** A status of unknown kind: a word, an HTTP code or a gRPC code. OTLP's 2 for an error is a failure in gRPC too. */
export function failedByStatus(status: string): boolean {
  return /error|fail|^5\d\d$/i.test(status) || GRPC_FAILURE.test(status)
}
