import { MAX_WEIGHT, NO_DETAIL, type SpanDetail, SpanKind, type SpanRecord } from '../../../schemas/telemetry.js'
import { type Attributes, firstText, NO_ATTRIBUTES } from './attributes.js'
import { withoutLiterals } from './statement.js'
import { isRefusal, STATUS_CODES, statusIn, statusOf } from './status.js'

const NAMED_PEERS = ['peer.service', 'service.peer.name']
const SYSTEMS = ['db.system.name', 'db.system', 'messaging.system']
const HOSTS = ['server.address', 'net.peer.name', 'peer.hostname']
/** Only the host in these is read. */
export const URLS = ['url.full', 'http.url', 'http.host']
const IP_ADDRESSES = ['network.peer.address', 'net.peer.ip']
const STATEMENTS = ['db.query.text', 'db.statement']
const QUEUES = [
  'messaging.destination.template',
  'messaging.destination.name',
  'messaging.destination',
  'messaging.source.name',
]
const ROUTING_KEYS = ['messaging.rabbitmq.destination.routing_key', 'messaging.rabbitmq.routing_key']
const TEMPORARY = ['messaging.destination.temporary', 'messaging.destination.anonymous', 'messaging.temp_destination']
const ERROR_MESSAGES = ['error.message', 'error.msg', 'otel.status_description']
export const EXCEPTION_ATTRIBUTES = ['exception.type', 'exception.message']

/** The attributes that are read of every span. */
export const OUTCOME_ATTRIBUTES = [...STATUS_CODES, ...EXCEPTION_ATTRIBUTES, ...ERROR_MESSAGES, 'error.type']
/** Those that are read only of clients, producers and consumers. */
export const TARGET_ATTRIBUTES = [
  NAMED_PEERS,
  SYSTEMS,
  HOSTS,
  URLS,
  IP_ADDRESSES,
  STATEMENTS,
  QUEUES,
  ROUTING_KEYS,
  TEMPORARY,
  'rpc.service',
].flat()

/** In the order of OTLP's enum. */
export const SPAN_KINDS = SpanKind.options
/** A batch may link to thousands of messages. This many show who its producers are. */
export const MAX_LINKS = 16
const MAX_ERROR_CHARS = 2000

const HOST = /^(?:\w+:\/\/)?(?:[^/@]*@)?(\[[^\]]*\]|[\da-f]*:[\da-f]*:[\da-f:.]*$|[^/:?#]+)/i
const LOCAL_HOST = /^(localhost|127\.[\d.]+|0\.0\.0\.0|\[?::1\]?)$/i
const DEFAULT_EXCHANGE = /^(|<default>|amq\.default)$/
const TEMPORARY_QUEUE = /^(amq\.gen-|amq\.rabbitmq\.reply-to|spring\.gen-|_INBOX\.|\((temporary|anonymous)\)$)/

/** Reads "CLIENT", "SPAN_KIND_CLIENT" and OTLP's number alike. */
export function spanKindOf(text: string): SpanRecord['kind'] {
  const name = text.toLowerCase().replace(/^span_?kind_?/, '')
  return SPAN_KINDS.find((kind, number) => name === kind || name === String(number)) ?? 'unknown'
}

export const isCaller = (kind: SpanRecord['kind']): boolean => kind === 'client' || kind === 'producer'

/** A status of unknown kind: a word, an HTTP code or a gRPC code. OTLP's 2 for an error is a failure in gRPC too. */
export function failedByStatus(status: string): boolean {
  return /error|fail(?!ed_precondition)/i.test(status) || statusIn(status) >= 500
}

/** The rejection threshold in a trace state's `ot=th:`, in hex; '' if it has none. */
export function thresholdIn(traceState: string): string {
  return /(?:^|,)\s*ot=(?:[^,]*;)?th:([\da-f]{1,14})\s*(?:[;,]|$)/.exec(traceState)?.[1] ?? ''
}

/** Rounded to 64ths, whose sums are exact and so do not depend on their order. */
function weightOf(traceState: string): number {
  const threshold = traceState && thresholdIn(traceState)
  if (!threshold) return 1
  const kept = 1 - Number.parseInt(threshold, 16) / 16 ** threshold.length
  return Math.min(MAX_WEIGHT, Math.round(64 / kept) / 64)
}

/** What a span says of itself outside its attributes. */
export interface SpanReport {
  /** True if it is marked as failed, false if it is marked as OK, and undefined if it is not marked. */
  failed?: boolean | undefined
  /** An HTTP code, where the attributes have none. */
  status?: number
  message?: string
  /** The attributes of its last exception event. */
  exception?: Attributes | undefined
  traceState?: string
}

function errorOf(attributes: Attributes, { exception = NO_ATTRIBUTES, message }: SpanReport): string {
  const thrown = (from: Attributes): string[] => EXCEPTION_ATTRIBUTES.map((key) => firstText(from, [key]))
  // `error.type` is often only the status code again.
  const errorType = firstText(attributes, ['error.type']).replace(/^(\d+|_OTHER)$/, '')
  const accounts = [
    thrown(exception),
    thrown(attributes),
    [errorType, message || firstText(attributes, ERROR_MESSAGES)],
  ]
  const [type = '', text = ''] = accounts.find((parts) => parts.some(Boolean)) ?? []
  const whole = text.startsWith(type) ? text : [type, text].filter(Boolean).join(': ')
  return whole.slice(0, MAX_ERROR_CHARS).replace(/\s+/g, ' ').trim()
}

function queueOf(attributes: Attributes): string {
  const named = firstText(attributes, QUEUES)
  const queue = DEFAULT_EXCHANGE.test(named) ? firstText(attributes, ROUTING_KEYS) : named
  const isTemporary = TEMPORARY.some((key) => firstText(attributes, [key]) === 'true') || TEMPORARY_QUEUE.test(queue)
  return isTemporary ? '' : queue
}

function targetOf(attributes: Attributes): Pick<SpanDetail, 'address' | 'system' | 'statement'> & { peer: string } {
  const hostIn = (keys: string[]): string => HOST.exec(firstText(attributes, keys))?.[1] ?? ''
  const host = hostIn(HOSTS) || hostIn(URLS)
  const address = host || hostIn(IP_ADDRESSES)
  const system = firstText(attributes, SYSTEMS)
  const server = system && (!host || LOCAL_HOST.test(host)) ? system : host
  const peer = firstText(attributes, NAMED_PEERS) || server || firstText(attributes, ['rpc.service']) || address
  return { peer, address, system, statement: system && withoutLiterals(firstText(attributes, STATEMENTS), system) }
}

const NO_TARGET = { peer: '', address: '', system: '', statement: '' }
const DETAILS = Object.keys(NO_DETAIL) as (keyof SpanDetail)[]

/** How a span ended and what it called, by OpenTelemetry's conventions. */
export function spanMeaning(
  kind: SpanRecord['kind'],
  attributes: Attributes,
  report: SpanReport,
): Pick<SpanRecord, 'failed' | 'peer' | 'detail'> {
  const status = statusOf(attributes) || (report.status ?? 0)
  const failed = !isRefusal(status) && (report.failed ?? status >= 500)
  const isAmiss = failed || isRefusal(status)
  const { peer, address, system, statement } = attributes.size && isCaller(kind) ? targetOf(attributes) : NO_TARGET
  const detail: SpanDetail = {
    status: isAmiss ? status : 0,
    error: isAmiss ? errorOf(attributes, report) : '',
    weight: weightOf(report.traceState ?? ''),
    address,
    system,
    statement,
    queue: kind === 'producer' || kind === 'consumer' ? queueOf(attributes) : '',
  }
  return DETAILS.every((key) => detail[key] === NO_DETAIL[key]) ? { failed, peer } : { failed, peer, detail }
}
