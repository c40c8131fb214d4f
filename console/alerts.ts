import type { FastifyPluginAsync } from 'fastify'
import type { Alert } from '../schemas/alert.js'
import { EnvironmentError, InputError } from '../schemas/errors.js'
import type { Store } from '../store/store.js'
import { readAlerts } from '../streams/enricher/receive.js'
import { statusCodeOf } from './routes/requests.js'

const MAX_BODY_BYTES = 8 * 2 ** 20
const LISTED_ALERTS = 500

/** Alertmanager's webhook, which is acknowledged only once `accept` has resolved, and the enriched alerts. */
export function alertRoutes(store: Store, accept: (alerts: Alert[]) => Promise<void>): FastifyPluginAsync {
  return async (routes) => {
    routes.removeAllContentTypeParsers()
    routes.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) => done(null, body))
    routes.setErrorHandler((error: Error, request, reply) => {
      // Alertmanager retries a 5xx, and not a 429.
      const status = error instanceof EnvironmentError ? 503 : statusCodeOf(error)
      const message = status === 413 ? `a request may hold ${MAX_BODY_BYTES / 2 ** 20} MiB` : error.message
      request.log.warn({ status, reason: message }, 'refused alerts')
      return reply.code(status).send({ message })
    })
    routes.post<{ Body?: Buffer }>('/api/alerts', { bodyLimit: MAX_BODY_BYTES }, async ({ body }) => {
      const { alerts, rejected } = readAlerts(body ?? Buffer.alloc(0))
      await accept(alerts)
      if (rejected.length === 0) return { accepted: alerts.length }
      throw new InputError(`${rejected[0]} (${rejected.length} refused, ${alerts.length} accepted)`)
    })
    routes.get<{ Querystring: { incident?: unknown } }>('/api/alerts', ({ query: { incident } }) =>
      store.alerts.enriched(LISTED_ALERTS, incident === undefined ? undefined : String(incident)),
    )
  }
}
