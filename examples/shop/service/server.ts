import { createServer, type Server } from 'node:http'
import {
  type Attributes,
  metrics,
  propagation,
  ROOT_CONTEXT,
  type Span,
  SpanKind,
  SpanStatusCode,
  trace,
} from '@opentelemetry/api'
import type { Reply } from '../loopback.js'
import { UpstreamError } from './client.js'
import type { Faults } from './faults.js'
import { log } from './log.js'

/** Handlers by method and path, such as `GET /product`. Each returns the reply's body. */
export type Routes = Record<string, (query: URLSearchParams) => Promise<string>>

// The boundaries that the HTTP semantic conventions advise.
const DURATION_BUCKETS_S = [0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10]

/** Serves the routes, with a server span and request metrics for each request. */
export function createService(routes: Routes, faults: Faults): Server {
  const tracer = trace.getTracer('shop')
  const meter = metrics.getMeter('shop')
  const requests = meter.createCounter('shop.requests', { unit: '{request}' })
  const duration = meter.createHistogram('http.server.request.duration', {
    unit: 's',
    advice: { explicitBucketBoundaries: DURATION_BUCKETS_S },
  })

  return createServer((request, response) => {
    const startedMs = performance.now()
    const [path, query] = (request.url ?? '').split('?')
    const name = `${request.method} ${path}`
    const handler = routes[name]
    if (!handler) return void response.writeHead(404).end()

    const route = { 'http.request.method': request.method, 'http.route': path, 'url.scheme': 'http' }
    const options = { kind: SpanKind.SERVER, attributes: { ...route, 'url.path': path, 'url.query': query } }
    tracer.startActiveSpan(name, options, propagation.extract(ROOT_CONTEXT, request.headers), async (span) => {
      const { status, body } = await faults
        .disturb()
        .then(() => handler(new URLSearchParams(query)))
        .then(
          (body) => ({ status: 200, body }),
          (error: Error) => reportFailure(span, name, error),
        )
      const outcome: Attributes = { 'http.response.status_code': status }
      if (status >= 500) outcome['error.type'] = String(status)
      requests.add(1, { ...route, ...outcome })
      duration.record((performance.now() - startedMs) / 1000, { ...route, ...outcome })
      span.setAttributes(outcome).end()
      response.writeHead(status).end(body)
    })
  })
}

function reportFailure(span: Span, operation: string, error: Error): Reply {
  span.setStatus({ code: SpanStatusCode.ERROR })
  if (error instanceof UpstreamError) {
    log('ERROR', `${operation} aborted: ${error.message}`)
    return { status: 502, body: 'Bad Gateway' }
  }
  // The stack is left out, because it holds the machine's paths.
  span.recordException({ name: error.name, message: error.message })
  log('ERROR', `Unhandled ${error.name} in ${operation}: ${error.message}`)
  return { status: 500, body: 'Internal Server Error' }
}
