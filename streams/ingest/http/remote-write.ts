import type { FastifyPluginAsync, FastifyRequest } from 'fastify'
import { InputError } from '../../../schemas/errors.js'
import { snappy } from '../../compression/snappy.js'
import { remoteWriteDecoder } from '../prometheus/remote-write.js'
import { type Accept, bodyOf, MAX_BODY_BYTES, mediaType, PROTOBUF, takeBytes, Unsupported } from './request.js'

const VERSION_1 = 'prometheus.WriteRequest'

/** A sender of 2.0 names its message in the Content-Type, and takes a 415 as the sign to use 1.0. */
function checkFormat(request: FastifyRequest): void {
  const { 'content-type': type = '', 'content-encoding': compression = 'snappy' } = request.headers
  const message = /;\s*proto="?([^";\s]*)/i.exec(type)?.[1] ?? VERSION_1
  if (mediaType(request) !== PROTOBUF || message !== VERSION_1) {
    throw new Unsupported(`only remote write 1.0 is read: ${PROTOBUF}, with the message ${VERSION_1}`)
  }
  if (compression.toLowerCase() !== 'snappy') throw new Unsupported('the Content-Encoding must be snappy')
}

export function remoteWriteRoutes(accept: Accept): FastifyPluginAsync {
  return async (routes) => {
    takeBytes(routes)
    const decode = remoteWriteDecoder(MAX_BODY_BYTES)
    routes.post('/api/v1/write', { bodyLimit: MAX_BODY_BYTES }, async (request, reply) => {
      checkFormat(request)
      const { records, rejected } = decode(snappy(bodyOf(request), MAX_BODY_BYTES))
      await accept(records)
      // The protocol's way to report a partial write.
      if (rejected.length > 0) throw new InputError(`kept all but ${rejected.length} of the series; ${rejected[0]}`)
      return reply.code(204).send()
    })
  }
}
