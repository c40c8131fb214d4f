import { createServer } from 'node:http'
import { buffer } from 'node:stream/consumers'
import { gunzipSync } from 'node:zlib'
import { LOOPBACK, listen } from '../loopback.js'

export const SIGNALS = ['traces', 'metrics', 'logs'] as const
export type Signal = (typeof SIGNALS)[number]

export interface Receiver {
  endpoint: string
  close(): void
}

/** An OTLP/HTTP receiver on loopback that hands over each export request's bytes without decoding them. */
export async function startReceiver(onExport: (signal: Signal, bytes: Buffer) => void): Promise<Receiver> {
  const server = createServer((request, response) => {
    const signal = SIGNALS.find((name) => request.url === `/v1/${name}`)
    if (!signal) return void response.writeHead(404).end()
    buffer(request)
      .then((body) => onExport(signal, request.headers['content-encoding'] === 'gzip' ? gunzipSync(body) : body))
      .then(
        () => response.writeHead(200, { 'content-type': 'application/x-protobuf' }).end(),
        () => response.writeHead(400).end(),
      )
  })
  return { endpoint: `http://${LOOPBACK}:${await listen(server)}`, close: () => server.close() }
}
