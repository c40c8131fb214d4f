import { once } from 'node:events'
import { createServer } from 'node:net'
import type { Logger } from 'pino'
import { redactor } from '../../analysis/redaction/redact.js'
import { checkExposure } from '../../console/access.js'
import type { ConsoleContext } from '../../console/context.js'
import { healthRoutes } from '../../console/health.js'
import { apiRoutes } from '../../console/routes/api.js'
import { pageRoutes } from '../../console/routes/pages.js'
import { createConsole } from '../../console/server.js'
import { EnvironmentError, messageOf } from '../../schemas/errors.js'
import type { TelemetryRecord } from '../../schemas/telemetry.js'
import { eventRoutes } from '../../streams/ingest/http/events.js'
import { otlpSender } from '../../streams/ingest/sender.js'
import { metricsOf } from '../metrics.js'
import { confirmedInTime, unreadyParts } from '../probes.js'
import { startReflection } from '../reflection.js'
import type { Role } from './context.js'
import { alertsPlugin } from './enricher.js'

export interface Listening {
  host: string
  port: number
}

export const token = (): string | undefined => process.env.FAULTLINE_TOKEN || undefined

/** Fails at once on an address that is unsafe or taken, before the slow parts start. */
export async function checkListening({ host, port }: Listening): Promise<void> {
  checkExposure(host, token())
  const probe = createServer().listen(port, host)
  try {
    await once(probe, 'listening')
  } catch (error) {
    throw new EnvironmentError(
      `cannot serve on port ${port} of ${host} (${messageOf(error)}); choose another with --port or --host`,
    )
  }
  await once(probe.close(), 'close')
}

export function consoleRole({ host, port }: Listening, log: Logger): Role {
  return async ({ lifetime, pipeline, kafka, temporal, store, readiness }) => {
    const { config, windowMs } = pipeline
    const sender = await otlpSender(kafka, pipeline)
    const redact = redactor(config)
    const accept = (records: TelemetryRecord[]): Promise<void> => confirmedInTime(sender.send(records.map(redact)))
    const waitingFor = (): string[] => unreadyParts(readiness)
    const reflection = {
      store,
      config,
      temporal,
      warn: (reason: string) => log.warn({ reason }, 'could not hand feedback to Temporal'),
    }
    const reflect = async (incidentId: string): Promise<void> => void (await startReflection(reflection, incidentId))
    const context: ConsoleContext = { store, config, windowMs, waitingFor, reflect, now: Date.now }
    const server = createConsole({
      accept,
      waitingFor,
      plugins: [
        healthRoutes(metricsOf({ kafka, pipeline, store, readiness })),
        pageRoutes(context),
        apiRoutes(context),
        eventRoutes(accept, store),
        alertsPlugin({ pipeline, kafka, store }),
      ],
      access: { token: token(), url: config.console.url },
      log: log.child({}, { level: 'warn' }),
    })
    lifetime.defer(() => server.close())
    log.info({ url: await server.listen({ host, port }) }, 'listening')
  }
}
