import type { FastifyPluginAsync } from 'fastify'

export interface MetricsSource {
  contentType: string
  metrics(): Promise<string>
}

/** /healthz says only that the process answers: restarting it would not bring a broker back. */
export function healthRoutes(source: MetricsSource): FastifyPluginAsync {
  return async (server) => {
    server.get('/healthz', () => ({ healthy: true }))
    server.get('/metrics', async (_request, reply) => reply.type(source.contentType).send(await source.metrics()))
  }
}
