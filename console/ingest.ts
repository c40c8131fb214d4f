import type { FastifyPluginAsync } from 'fastify'
import { otlpRoutes } from './ingest/otlp.js'
import { remoteWriteRoutes } from './ingest/remote-write.js'
import type { Accept } from './ingest/request.js'

/** Telemetry over HTTP. A request is acknowledged only once `accept` has resolved. */
export function ingestRoutes(accept: Accept): FastifyPluginAsync {
  return async (routes) => {
    for (const plugin of [otlpRoutes(accept), remoteWriteRoutes(accept)]) routes.register(plugin)
  }
}
