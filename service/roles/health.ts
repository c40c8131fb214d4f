import type { Logger } from 'pino'
import { healthRoutes } from '../../console/health.js'
import { createConsole } from '../../console/server.js'
import { accessFor, type Listening } from '../listening.js'
import { metricsOf } from '../metrics.js'
import { unreadyParts } from '../probes.js'
import type { Role } from './context.js'

/** What a process without the console serves in its place: /healthz, /readyz and /metrics. */
export function healthRole({ host, port, config }: Listening, log: Logger): Role {
  return async (context) => {
    const server = createConsole({
      waitingFor: () => unreadyParts(context.readiness),
      plugins: [healthRoutes(metricsOf(context))],
      access: accessFor(config),
    })
    context.lifetime.defer(() => server.close())
    log.info({ url: await server.listen({ host, port }) }, 'listening')
  }
}
