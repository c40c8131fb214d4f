import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify'
import { EnvironmentError, InputError } from '../../../schemas/errors.js'
import type { TelemetryRecord } from '../../../schemas/telemetry.js'
import { TooLarge } from '../../compression/bound.js'

/** Both as sent and after decompression. */
export const MAX_BODY_BYTES = 16 * 2 ** 20
export const PROTOBUF = 'application/x-protobuf'

/** Resolves once the records are safe in Kafka, and rejects with an EnvironmentError if they are not. */
export type Accept = (records: TelemetryRecord[]) => Promise<void>

export class Unsupported extends InputError {}

export const mediaType = ({ headers }: FastifyRequest): string =>
  headers['content-type']?.split(';')[0]?.trim().toLowerCase() ?? ''

export const bodyOf = ({ body }: FastifyRequest): Buffer => (body as Buffer | undefined) ?? Buffer.alloc(0)

/** OTLP's clients and Prometheus retry a 503, and never a 4xx. */
function statusOf(error: Error & { statusCode?: number }): number {
  if (error instanceof TooLarge) return 413
  if (error instanceof Unsupported) return 415
  if (error instanceof InputError) return 400
  return error instanceof EnvironmentError ? 503 : (error.statusCode ?? 500)
}

/** Has these routes take any body as bytes, and log and answer whatever they throw. */
export function takeBytes(
  routes: FastifyInstance,
  refuse = (reply: FastifyReply, message: string): FastifyReply => reply.send({ message }),
): void {
  routes.removeAllContentTypeParsers()
  routes.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) => done(null, body))
  routes.setErrorHandler((error: Error, request, reply) => {
    const status = statusOf(error)
    const isTooLong = status === 413 && !(error instanceof TooLarge)
    const message = isTooLong ? `it may hold ${request.routeOptions.bodyLimit / 1024} KiB` : error.message
    request.log.warn({ url: request.url, status, reason: message }, 'refused telemetry')
    return refuse(reply.code(status), message)
  })
}
