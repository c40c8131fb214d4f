// Loopback servers written from the API documentation of Loki and Tempo.
import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { onTestFinished } from 'vitest'
import { groupBy } from '../../analysis/collections.js'
import type { SpanRecord, TelemetryRecord } from '../../schemas/telemetry.js'

type Handler = (url: URL, response: ServerResponse, request: IncomingMessage) => unknown

/** What the handler returns is sent as JSON. */
export async function serve(handler: Handler) {
  const requests: { url: URL; headers: IncomingMessage['headers'] }[] = []
  const server = createServer((request, response) => {
    const url = new URL(request.url ?? '', 'http://stand-in')
    requests.push({ url, headers: request.headers })
    const answer = handler(url, response, request)
    if (answer !== undefined) response.end(JSON.stringify(answer))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close().closeAllConnections())
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests }
}

export const hex = (id: string, digits: number) => id && createHash('sha256').update(id).digest('hex').slice(0, digits)

const STRING = String.raw`"(?:[^"\\]|\\.)*"`
const LOGQL = new RegExp(String.raw`^\{((?:\w+=~?${STRING},?)+)\}((?: \|~ ${STRING})*)$`)

export function serveLoki(records: TelemetryRecord[]) {
  const lines = records
    .filter((record) => record.signal === 'log')
    .sort((a, b) => a.timeUs - b.timeUs)
    .map(({ timeUs, text, resource }) => ({
      ns: BigInt(timeUs) * 1000n,
      text,
      labels: { app: resource.service, pod: resource.instance } as Record<string, string>,
    }))
  return serve(({ pathname, searchParams: query }, response) => {
    if (pathname === '/loki/api/v1/labels') return { status: 'success', data: ['app', 'pod'] }
    const [, selector, filters] = LOGQL.exec(query.get('query') ?? '') ?? []
    const limit = Number(query.get('limit'))
    if (!selector || limit > 5000) return void response.writeHead(400).end('parse error')
    const matchers = [...selector.matchAll(new RegExp(`(\\w+)=(~?)(${STRING})`, 'g'))].map(
      ([, label, isRegex, text]) => {
        const value = JSON.parse(text)
        const pattern = new RegExp(`^(?:${isRegex ? value : ''})$`)
        return (labels: Record<string, string>) =>
          isRegex ? pattern.test(labels[label] ?? '') : labels[label] === value
      },
    )
    const patterns = (filters.match(new RegExp(STRING, 'g')) ?? []).map(
      (text) => new RegExp(JSON.parse(text).replace('(?i)', ''), 'i'),
    )
    const [start, end] = [BigInt(query.get('start') ?? 0), BigInt(query.get('end') ?? 0)]
    const found = lines.filter(
      ({ ns, text, labels }) =>
        ns >= start && ns < end && matchers.every((fits) => fits(labels)) && patterns.every((each) => each.test(text)),
    )
    const page = (query.get('direction') === 'forward' ? found : found.reverse()).slice(0, limit)
    const result = [...groupBy(page, ({ labels }) => labels.pod).values()].map((same) => ({
      stream: same[0].labels,
      values: same.map(({ ns, text }) => [`${ns}`, text]),
    }))
    return { status: 'success', data: { resultType: 'streams', result } }
  })
}

export function serveTempo(records: TelemetryRecord[]) {
  const spans = records.filter((record) => record.signal === 'span')
  const traces = groupBy(spans, ({ traceId }) => `0${hex(traceId, 31)}`)
  const base64 = (id: string) => Buffer.from(id, 'hex').toString('base64')
  const attribute = (key: string, stringValue: string) => ({ key, value: { stringValue } })
  const batchOf = (traceId: string, span: SpanRecord) => ({
    resource: { attributes: [attribute('service.name', span.resource.service)] },
    scopeSpans: [
      {
        spans: [
          {
            traceId: base64(traceId),
            spanId: base64(hex(span.spanId, 16)),
            parentSpanId: base64(hex(span.parentSpanId, 16)),
            name: span.operation,
            kind: `SPAN_KIND_${span.kind.toUpperCase()}`,
            startTimeUnixNano: `${span.timeUs - span.durationUs}000`,
            endTimeUnixNano: `${span.timeUs}000`,
            attributes: span.peer ? [attribute('peer.service', span.peer)] : [],
            status: span.failed ? { code: 'STATUS_CODE_ERROR' } : {},
          },
        ],
      },
    ],
  })
  return serve(({ pathname, searchParams: query }, response) => {
    if (pathname === '/api/v2/search/tag/resource.service.name/values') {
      const names = new Set(spans.map(({ resource }) => resource.service))
      return { tagValues: [...names].map((value) => ({ type: 'string', value })) }
    }
    if (pathname === '/api/search') {
      const [, service, failed] =
        /^\{ resource\.service\.name = (".*")( && status = error)? \}$/.exec(query.get('q') ?? '') ?? []
      const fits = ({ resource, timeUs, failed: hasFailed }: SpanRecord) =>
        resource.service === JSON.parse(service) &&
        (!failed || hasFailed) &&
        timeUs >= 1e6 * Number(query.get('start')) &&
        timeUs <= 1e6 * Number(query.get('end'))
      const found = [...traces].filter(([, own]) => own.some(fits)).slice(0, Number(query.get('limit')))
      return found.length ? { traces: found.map(([id]) => ({ traceID: id.replace(/^0+/, '') })) } : { metrics: {} }
    }
    const id = pathname.replace('/api/traces/', '').padStart(32, '0')
    const own = traces.get(id)
    return own ? { batches: own.map((span) => batchOf(id, span)) } : void response.writeHead(404).end()
  })
}
