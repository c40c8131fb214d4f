import { once } from 'node:events'
import { createServer } from 'node:net'
import type { Logger } from 'pino'
import { createConsole } from '../../console/server.js'
import { EnvironmentError, messageOf } from '../../schemas/errors.js'
import type { TelemetryRecord } from '../../schemas/telemetry.js'
import { otlpSender } from '../../streams/pipeline/sender.js'
import { redactor } from '../../streams/summaries/redact.js'
import { LOOPBACK } from '../local/service.js'
import type { Role } from './roles.js'

/** Under the 10 s after which OpenTelemetry's exporters give up on a request. */
const ACCEPT_TIMEOUT_MS = 8000

/** Fails at once on a port that is taken, before the slow parts start. */
export async function checkPortIsFree(port: number): Promise<void> {
  const probe = createServer().listen(port, LOOPBACK)
  try {
    await once(probe, 'listening')
  } catch (error) {
    throw new EnvironmentError(`cannot serve on port ${port} (${messageOf(error)}); choose another with --port`)
  }
  await once(probe.close(), 'close')
}

export function consoleRole(port: number, log: Logger): Role {
  return async ({ lifetime, pipeline, kafka, store, readiness }) => {
    const sender = await otlpSender(kafka, pipeline)
    const redact = redactor(pipeline.config)
    const accept = (records: TelemetryRecord[]): Promise<void> =>
      new Promise((resolve, reject) => {
        const sending = sender.send(records.map(redact))
        const timer = setTimeout(() => reject(new EnvironmentError('Kafka did not answer in time')), ACCEPT_TIMEOUT_MS)
        sending.then(resolve, reject).finally(() => clearTimeout(timer))
      })
    const waitingFor = (): string[] => [...readiness].filter(([, isReady]) => !isReady()).map(([name]) => name)
    const server = createConsole({ store, accept, waitingFor, log: log.child({}, { level: 'warn' }) })
    lifetime.defer(() => server.close())
    log.info({ url: await server.listen({ host: LOOPBACK, port }) }, 'listening')
  }
}
