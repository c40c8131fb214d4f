import type { FastifyPluginAsync } from 'fastify'
import { otlpRoutes } from './otlp.js'
import { remoteWriteRoutes } from './remote-write.js'
import type { Accept } from './request.js'

/** Telemetry over HTTP. A request is acknowledged only once `accept` has resolved. */
export function ingestRoutes(accept: Accept): FastifyPluginAsync {
  return async (routes) => {
    for (const plugin of [otlpRoutes(accept), remoteWriteRoutes(accept)]) routes.register(plugin)
  }
}
