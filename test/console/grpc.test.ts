import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { get } from 'node:https'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Client, credentials, Metadata, status } from '@grpc/grpc-js'
import { expect, it, onTestFinished, vi } from 'vitest'
import { findOnPath } from '../../io/install.js'
import { Config } from '../../schemas/config/config.js'
import { EnvironmentError } from '../../schemas/errors.js'
import { accessFor } from '../../service/listening.js'
import { type GrpcOptions, serveOtlpGrpc } from '../../streams/ingest/grpc/otlp.js'
import { MAX_BODY_BYTES } from '../../streams/ingest/http/request.js'
import { makeCertificate } from '../cluster/secured.js'
import { exportSpan } from './exporter.js'
import { serveConsole } from './serve.js'

const AUTHORIZATION = 'Bearer a-token-for-these-tests'

async function serve(tls?: GrpcOptions['tls']) {
  const accept = vi.fn<GrpcOptions['accept']>(async () => {})
  const maySend = (authorization?: string) => authorization === AUTHORIZATION
  const { address, close } = await serveOtlpGrpc({
    host: '127.0.0.1',
    port: 0,
    tls,
    accept,
    maySend,
    log: { warn() {} },
  })
  onTestFinished(close)
  return { accept, address, port: address.split(':')[1] }
}

/** The status code of one export of these bytes. */
function codeOf(address: string, bytes: Buffer, { method = 'trace.v1.Trace', authorization = AUTHORIZATION } = {}) {
  const gzip = { 'grpc.default_compression_algorithm': 2, 'grpc.enable_http_proxy': 0 }
  const client = new Client(address, credentials.createInsecure(), gzip)
  const [path, same] = [`/opentelemetry.proto.collector.${method}Service/Export`, (raw: Buffer) => raw]
  return new Promise((resolve) =>
    client.makeUnaryRequest(path, same, same, bytes, Metadata.fromHttp2Headers({ authorization }), (error) =>
      resolve(error?.code ?? status.OK),
    ),
  ).finally(() => client.close())
}

it.each(['none', 'gzip'])("takes spans from OpenTelemetry's exporter, with compression %s", async (compression) => {
  const { address, accept } = await serve()
  await exportSpan({ url: `http://${address}`, compression }, AUTHORIZATION)
  expect(accept.mock.calls).toMatchObject([[[{ operation: 'GET /cart', resource: { service: 'cart' } }]]])
})

it('serves all three signals, and answers each refusal with the code that tells a client whether to retry', async () => {
  const { address, accept } = await serve()
  const empty = Buffer.alloc(0)
  expect(await codeOf(address, empty, { authorization: 'Bearer another' })).toBe(status.UNAUTHENTICATED)
  expect(await codeOf(address, Buffer.from([10, 99, 1]))).toBe(status.INVALID_ARGUMENT)
  expect(await codeOf(address, Buffer.alloc(MAX_BODY_BYTES + 1))).toBe(status.RESOURCE_EXHAUSTED)
  expect(accept).not.toHaveBeenCalled()
  for (const method of ['metrics.v1.Metrics', 'logs.v1.Logs']) {
    expect(await codeOf(address, empty, { method })).toBe(status.OK)
  }
  accept.mockRejectedValue(new EnvironmentError('no broker'))
  expect(await codeOf(address, empty)).toBe(status.UNAVAILABLE)
})

it.skipIf(!findOnPath('openssl'))('with console.tls, both gRPC and HTTP speak TLS (needs openssl)', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'faultline-tls-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  const { certFile, keyFile } = await makeCertificate(folder)
  const { tls } = accessFor(Config.parse({ console: { tls: { certFile, keyFile } } }))
  const { port, accept } = await serve(tls)
  await exportSpan({ url: `https://localhost:${port}`, credentials: credentials.createSsl(tls?.cert) }, AUTHORIZATION)
  expect(accept).toHaveBeenCalledOnce()

  const url = await (await serveConsole({ tls })).server.listen({ host: '127.0.0.1', port: 0 })
  const [response] = await once(get(`${url}/api/incidents`, { ca: tls?.cert, agent: false }), 'response')
  expect(response.resume().statusCode).toBe(200)
})
