import { type FastifyBaseLogger, type FastifyInstance, fastify } from 'fastify'
import type { TelemetryRecord } from '../schemas/telemetry.js'
import type { Store } from '../store/store.js'
import { ingestRoutes } from './ingest.js'

const LISTED_INCIDENTS = 200

export interface ConsoleOptions {
  store: Store
  /** Resolves once the records are safe in Kafka, and rejects with an EnvironmentError if they are not. */
  accept(records: TelemetryRecord[]): Promise<void>
  /** The names of the parts that are not ready. */
  waitingFor(): string[]
  log?: FastifyBaseLogger
}

/** Everything that `run` serves over HTTP. */
export function createConsole({ store, accept, waitingFor, log }: ConsoleOptions): FastifyInstance {
  const server = fastify({ loggerInstance: log })
  server.register(ingestRoutes(accept))
  server.get('/readyz', (_request, reply) => {
    const waiting = waitingFor()
    return reply.code(waiting.length > 0 ? 503 : 200).send({ ready: waiting.length === 0, waitingFor: waiting })
  })
  server.get('/api/incidents', () => store.diagnoses.latest(LISTED_INCIDENTS))
  return server
}
