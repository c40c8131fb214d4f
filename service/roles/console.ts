import type { Logger } from 'pino'
import { redactor } from '../../analysis/redaction/redact.js'
import type { ConsoleContext } from '../../console/context.js'
import { healthRoutes } from '../../console/health.js'
import { apiRoutes } from '../../console/routes/api.js'
import { pageRoutes } from '../../console/routes/pages.js'
import { createConsole } from '../../console/server.js'
import { permissionsOf } from '../../console/tokens.js'
import { mcpRoute } from '../../mcp/route.js'
import type { TelemetryRecord } from '../../schemas/telemetry.js'
import { eventRoutes } from '../../streams/ingest/http/events.js'
import { otlpSender } from '../../streams/ingest/sender.js'
import { accessFor, chooseGrpcPort, type Listening } from '../listening.js'
import { metricsOf } from '../metrics.js'
import { confirmedInTime, unreadyParts } from '../probes.js'
import { startReflection } from '../reflection.js'
import type { Role } from './context.js'
import { alertsPlugin } from './enricher.js'

export function consoleRole(listening: Listening, log: Logger): Role {
  const { host, port } = listening
  return async ({ lifetime, pipeline, kafka, temporal, store, readiness, analysis }) => {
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
    const access = accessFor(config)
    const server = createConsole({
      accept,
      waitingFor,
      plugins: [
        healthRoutes(metricsOf({ kafka, pipeline, store, readiness })),
        pageRoutes(context),
        apiRoutes(context),
        mcpRoute(async (name, args) => (await analysis()).callTool(name, args)),
        eventRoutes(accept, store),
        alertsPlugin({ pipeline, kafka, store }),
      ],
      access,
      log: log.child({}, { level: 'warn' }),
    })
    lifetime.defer(() => server.close())
    log.info({ url: await server.listen({ host, port }) }, 'listening')

    const grpcPort = await chooseGrpcPort(listening, (reason) =>
      log.warn({ reason }, 'not taking OTLP over gRPC: choose a free port with --grpc-port'),
    )
    if (grpcPort === undefined) return
    const { serveOtlpGrpc } = await import('../../streams/ingest/grpc/otlp.js')
    const maySend = (authorization?: string): boolean =>
      permissionsOf(access.tokens ?? [], authorization).includes('send')
    const grpc = await serveOtlpGrpc({ host, port: grpcPort, tls: access.tls, accept, maySend, log })
    lifetime.defer(grpc.close)
    log.info({ address: grpc.address }, 'taking OTLP over gRPC')
  }
}
