// OTLP over gRPC. Messages pass through as bytes, so they meet the same decoder and limits as those of OTLP/HTTP.
import { promisify } from 'node:util'
import {
  type handleUnaryCall,
  Server,
  ServerCredentials,
  ServerInterceptingCall,
  type ServerInterceptor,
  status,
} from '@grpc/grpc-js'
import { EnvironmentError, InputError, messageOf } from '../../../schemas/errors.js'
import { TooLarge } from '../../compression/bound.js'
import type { Log } from '../../pipeline/stage.js'
import { exportResponse } from '../http/otlp.js'
import { type Accept, MAX_BODY_BYTES } from '../http/request.js'
import { decodeOtlp, type OtlpSignal } from '../otlp/decode.js'

const METHODS: Record<OtlpSignal, string> = {
  traces: '/opentelemetry.proto.collector.trace.v1.TraceService/Export',
  metrics: '/opentelemetry.proto.collector.metrics.v1.MetricsService/Export',
  logs: '/opentelemetry.proto.collector.logs.v1.LogsService/Export',
}
/** Longer than a write to Kafka may take, so that only a client that hangs is cut off. */
const STOP_GRACE_MS = 10_000

export interface GrpcOptions {
  host: string
  port: number
  tls?: { cert: Buffer; key: Buffer }
  accept: Accept
  maySend(authorization?: string): boolean
  log: Pick<Log, 'warn'>
}

/** OTLP's clients retry UNAVAILABLE, and none of the others. */
function codeOf(error: unknown): status {
  if (error instanceof TooLarge) return status.RESOURCE_EXHAUSTED
  if (error instanceof InputError) return status.INVALID_ARGUMENT
  return error instanceof EnvironmentError ? status.UNAVAILABLE : status.INTERNAL
}

/** Runs before the message is read. */
function tokenCheck({ maySend }: GrpcOptions): ServerInterceptor {
  const refusal = {
    code: status.UNAUTHENTICATED,
    details: 'give a token that may send as "authorization: Bearer TOKEN"',
  }
  return (_method, call) =>
    new ServerInterceptingCall(call, {
      start: (listen) =>
        listen({
          onReceiveMetadata: (metadata, next) =>
            maySend(metadata.get('authorization')[0]?.toString()) ? next(metadata) : call.sendStatus(refusal),
        }),
    })
}

function exporting(signal: OtlpSignal, { accept, log }: GrpcOptions): handleUnaryCall<Buffer, Buffer> {
  return async ({ request }, answer) => {
    try {
      const { records, rejected } = decodeOtlp(signal, request, 'protobuf')
      await accept(records)
      answer(null, Buffer.from(exportResponse(rejected).finish()))
    } catch (error) {
      const [code, details] = [codeOf(error), messageOf(error)]
      log.warn({ signal, status: status[code], reason: details }, 'refused telemetry')
      answer({ code, details })
    }
  }
}

/** A call is acknowledged only once `accept` has resolved. */
export async function serveOtlpGrpc(options: GrpcOptions): Promise<{ address: string; close(): Promise<void> }> {
  const { tls, host } = options
  // The limit holds after decompression too.
  const server = new Server({ 'grpc.max_receive_message_length': MAX_BODY_BYTES, interceptors: [tokenCheck(options)] })
  const asBytes = (bytes: Buffer): Buffer => bytes
  for (const signal of Object.keys(METHODS) as OtlpSignal[]) {
    server.register(METHODS[signal], exporting(signal, options), asBytes, asBytes, 'unary')
  }
  const credentials = tls
    ? ServerCredentials.createSsl(null, [{ cert_chain: tls.cert, private_key: tls.key }])
    : ServerCredentials.createInsecure()
  const name = host.includes(':') ? `[${host}]` : host
  const port = await promisify(server.bindAsync).call(server, `${name}:${options.port}`, credentials)
  return {
    address: `${name}:${port}`,
    async close() {
      const timer = setTimeout(() => server.forceShutdown(), STOP_GRACE_MS)
      await new Promise((resolve) => server.tryShutdown(resolve))
      clearTimeout(timer)
    },
  }
}
