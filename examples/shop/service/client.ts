import { context, propagation, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api'
import { LOOPBACK, request } from '../loopback.js'
import type { ServiceName } from '../names.js'

/** A call to another service failed; the caller answers 502. */
export class UpstreamError extends Error {}

/** Calls another service inside a client span, passing the W3C trace context, and returns the reply's body. */
export function callService(service: ServiceName, port: number, method: string, path: string): Promise<string> {
  // Services go by name, as they would behind a cluster's DNS; only the socket knows that all are on loopback.
  const host = `${service}:${port}`
  const attributes = {
    'http.request.method': method,
    'url.full': `http://${host}${path}`,
    'server.address': service,
    'server.port': port,
    'network.peer.address': LOOPBACK,
  }
  return trace.getTracer('shop').startActiveSpan(method, { kind: SpanKind.CLIENT, attributes }, async (span) => {
    function fail(errorType: string): never {
      span.setAttribute('error.type', errorType).setStatus({ code: SpanStatusCode.ERROR })
      throw new UpstreamError(`call to ${service} failed with ${errorType}`)
    }
    const headers = { host }
    propagation.inject(context.active(), headers)
    try {
      const reply = await request(port, method, path, headers).catch((error: NodeJS.ErrnoException) =>
        fail(error.code ?? error.name),
      )
      span.setAttribute('http.response.status_code', reply.status)
      return reply.status < 400 ? reply.body : fail(String(reply.status))
    } finally {
      span.end()
    }
  })
}
