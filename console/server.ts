import { type FastifyBaseLogger, type FastifyInstance, type FastifyPluginAsync, fastify } from 'fastify'
import type { TelemetryRecord } from '../schemas/telemetry.js'
import { ingestRoutes } from '../streams/ingest/http/routes.js'
import { type Access, accessGuard } from './access.js'
import { contentPolicy, LIVE_SCRIPT } from './pages/document.js'
import { sendRefusal } from './routes/replies.js'

const HEADERS = {
  'content-security-policy': `${contentPolicy(LIVE_SCRIPT)}; frame-ancestors 'none'`,
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-store',
}

export interface ConsoleOptions {
  /** Resolves once the records are safe in Kafka, and rejects with an EnvironmentError if they are not. Unset: no ingest. */
  accept?(records: TelemetryRecord[]): Promise<void>
  /** The names of the parts that are not ready. */
  waitingFor(): string[]
  /** More routes. The guard covers them all. */
  plugins?: FastifyPluginAsync[]
  access?: Access
  log?: FastifyBaseLogger
}

/** Everything that `run` serves over HTTP. */
export function createConsole({ accept, waitingFor, plugins = [], access = {}, log }: ConsoleOptions): FastifyInstance {
  const server = fastify({
    loggerInstance: log,
    https: access.tls ?? null,
    routerOptions: { ignoreTrailingSlash: true, maxParamLength: 2000 },
  })
  server.setNotFoundHandler(({ method, url }, reply) =>
    sendRefusal(reply.code(404), `nothing answers ${method} ${url.split('?')[0]}`),
  )
  server.addHook('onRequest', async (_request, reply) => void reply.headers(HEADERS))
  server.addHook('onRequest', accessGuard(access))
  if (accept) server.register(ingestRoutes(accept))
  for (const plugin of plugins) server.register(plugin)
  server.get('/readyz', (_request, reply) => {
    const waiting = waitingFor()
    return reply.code(waiting.length > 0 ? 503 : 200).send({ ready: waiting.length === 0, waitingFor: waiting })
  })
  return server
}
