import type { FastifyPluginAsync, FastifyReply, FastifyRequest } from 'fastify'
import protobuf from 'protobufjs'
import { gzip } from '../../compression/gzip.js'
import { decodeOtlp, type OtlpSignal } from '../otlp/decode.js'
import { type Accept, bodyOf, MAX_BODY_BYTES, mediaType, PROTOBUF, takeBytes, Unsupported } from './request.js'

const JSON_TYPE = 'application/json'
const REJECTED_FIELD: Record<OtlpSignal, string> = {
  traces: 'rejectedSpans',
  metrics: 'rejectedDataPoints',
  logs: 'rejectedLogRecords',
}

function readBody(request: FastifyRequest): Buffer {
  if (![PROTOBUF, JSON_TYPE].includes(mediaType(request))) {
    throw new Unsupported(`the Content-Type must be ${PROTOBUF} or ${JSON_TYPE}`)
  }
  const compression = request.headers['content-encoding']?.toLowerCase() || 'identity'
  if (compression === 'identity') return bodyOf(request)
  if (compression !== 'gzip') throw new Unsupported('the only Content-Encoding that is read is gzip')
  return gzip(bodyOf(request), MAX_BODY_BYTES)
}

/** OTLP answers in the encoding of the request. */
function answer(reply: FastifyReply, json: object, binary: protobuf.Writer): FastifyReply {
  return mediaType(reply.request) === PROTOBUF ? reply.type(PROTOBUF).send(binary.finish()) : reply.send(json)
}

const tag = (field: number, wireType: 0 | 2): number => (field << 3) | wireType

/** The answer to an export of any signal, in protobuf. It reports a partial success if items were rejected. */
export function exportResponse(rejected: string[]): protobuf.Writer {
  const binary = protobuf.Writer.create()
  if (rejected[0] === undefined) return binary
  binary.uint32(tag(1, 2)).fork().uint32(tag(1, 0)).int64(rejected.length)
  return binary.uint32(tag(2, 2)).string(rejected[0]).ldelim()
}

function acknowledge(reply: FastifyReply, signal: OtlpSignal, rejected: string[]): FastifyReply {
  const partialSuccess = { [REJECTED_FIELD[signal]]: String(rejected.length), errorMessage: rejected[0] }
  return answer(reply, rejected.length > 0 ? { partialSuccess } : {}, exportResponse(rejected))
}

function refuse(reply: FastifyReply, message: string): FastifyReply {
  return answer(reply, { message }, protobuf.Writer.create().uint32(tag(2, 2)).string(message))
}

export function otlpRoutes(accept: Accept): FastifyPluginAsync {
  return async (routes) => {
    takeBytes(routes, refuse)
    for (const signal of Object.keys(REJECTED_FIELD) as OtlpSignal[]) {
      routes.post(`/v1/${signal}`, { bodyLimit: MAX_BODY_BYTES }, async (request, reply) => {
        const encoding = mediaType(request) === PROTOBUF ? 'protobuf' : 'json'
        const { records, rejected } = decodeOtlp(signal, readBody(request), encoding)
        await accept(records)
        return acknowledge(reply, signal, rejected)
      })
    }
  }
}
