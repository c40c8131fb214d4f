import { promisify } from 'node:util'
import { gunzip } from 'node:zlib'
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify'
import protobuf from 'protobufjs'
import { EnvironmentError, InputError, messageOf } from '../schemas/errors.js'
import type { TelemetryRecord } from '../schemas/telemetry.js'
import { decodeOtlp, type OtlpSignal } from '../streams/sources/otlp/decode.js'

/** Both as sent and after decompression. */
export const MAX_BODY_BYTES = 16 * 2 ** 20
const TOO_LARGE = `a request may hold ${MAX_BODY_BYTES / 2 ** 20} MiB, counted after decompression`
const PROTOBUF = 'application/x-protobuf'
const JSON_TYPE = 'application/json'
const REJECTED_FIELD: Record<OtlpSignal, string> = {
  traces: 'rejectedSpans',
  metrics: 'rejectedDataPoints',
  logs: 'rejectedLogRecords',
}

class Refusal extends Error {
  constructor(
    readonly statusCode: number,
    message: string,
  ) {
    super(message)
  }
}

function mediaType(request: FastifyRequest): string {
  return request.headers['content-type']?.split(';')[0]?.trim().toLowerCase() ?? ''
}

async function readBody(request: FastifyRequest): Promise<Buffer> {
  if (![PROTOBUF, JSON_TYPE].includes(mediaType(request))) {
    throw new Refusal(415, `the Content-Type must be ${PROTOBUF} or ${JSON_TYPE}`)
  }
  const body = (request.body as Buffer | undefined) ?? Buffer.alloc(0)
  const compression = request.headers['content-encoding']?.toLowerCase() || 'identity'
  if (compression === 'identity') return body
  if (compression !== 'gzip') throw new Refusal(415, 'the only Content-Encoding that is read is gzip')
  try {
    return await promisify(gunzip)(body, { maxOutputLength: MAX_BODY_BYTES })
  } catch (error) {
    throw error instanceof RangeError ? new Refusal(413, TOO_LARGE) : new InputError(`bad gzip: ${messageOf(error)}`)
  }
}

/** OTLP answers in the encoding of the request. */
function answer(reply: FastifyReply, json: object, binary: protobuf.Writer): FastifyReply {
  return mediaType(reply.request) === PROTOBUF ? reply.type(PROTOBUF).send(binary.finish()) : reply.send(json)
}

const tag = (field: number, wireType: 0 | 2): number => (field << 3) | wireType

function acknowledge(reply: FastifyReply, signal: OtlpSignal, rejected: string[]): FastifyReply {
  const [errorMessage] = rejected
  const binary = protobuf.Writer.create()
  if (errorMessage === undefined) return answer(reply, {}, binary)
  binary.uint32(tag(1, 2)).fork().uint32(tag(1, 0)).int64(rejected.length)
  binary.uint32(tag(2, 2)).string(errorMessage).ldelim()
  return answer(reply, { partialSuccess: { [REJECTED_FIELD[signal]]: String(rejected.length), errorMessage } }, binary)
}

function refuse(error: Error & { statusCode?: number }, request: FastifyRequest, reply: FastifyReply): FastifyReply {
  // OTLP clients retry a 503 and never a 400.
  const status = error instanceof InputError ? 400 : error instanceof EnvironmentError ? 503 : (error.statusCode ?? 500)
  const message = status === 413 ? TOO_LARGE : error.message
  request.log.warn({ url: request.url, status, reason: message }, 'refused telemetry')
  return answer(reply.code(status), { message }, protobuf.Writer.create().uint32(tag(2, 2)).string(message))
}

/** OTLP/HTTP. A request is acknowledged only once `accept` has resolved. */
export function ingestRoutes(accept: (records: TelemetryRecord[]) => Promise<void>) {
  return async (routes: FastifyInstance): Promise<void> => {
    routes.removeAllContentTypeParsers()
    routes.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) => done(null, body))
    routes.setErrorHandler(refuse)
    for (const signal of Object.keys(REJECTED_FIELD) as OtlpSignal[]) {
      routes.post(`/v1/${signal}`, { bodyLimit: MAX_BODY_BYTES }, async (request, reply) => {
        const encoding = mediaType(request) === PROTOBUF ? 'protobuf' : 'json'
        const { records, rejected } = decodeOtlp(signal, await readBody(request), encoding)
        await accept(records)
        return acknowledge(reply, signal, rejected)
      })
    }
  }
}
