// A real Prometheus and a real Jaeger on loopback, filled with a test's telemetry.
import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect, vi } from 'vitest'
import { findOnPath, NotInstalledError } from '../../io/install.js'
import type { SpanRecord } from '../../schemas/telemetry.js'
import { freePort } from '../../service/local/service.js'
import { skipOrFail } from '../skipping.js'
import { hex } from './stand-ins.js'

const PATIENCE = { timeout: 60_000, interval: 100 }

export function hasServers(): boolean {
  const missing = ['prometheus', 'promtool', 'jaeger-all-in-one'].filter((name) => !findOnPath(name))
  if (missing.length) skipOrFail(new NotInstalledError(`no ${missing.join(', ')} on the PATH; see .ci/run`))
  return missing.length === 0
}

const address = async () => `127.0.0.1:${await freePort()}`

async function start(program: string, args: string[], readyUrl: string) {
  // Jaeger would otherwise trace its own queries.
  const child = spawn(program, args, { stdio: 'ignore', env: { ...process.env, JAEGER_DISABLED: 'true' } })
  const exited = once(child, 'exit')
  const stop = async () => void (await Promise.all([child.kill('SIGKILL'), exited]))
  await vi
    .waitFor(async () => expect((await fetch(readyUrl)).status).toBe(200), PATIENCE)
    .catch((error) => stop().then(() => Promise.reject(error)))
  return stop
}

/** `samples` are lines of OpenMetrics, each series in time order. */
export async function startPrometheus(folder: string, samples: string[]) {
  const [input, data, config] = ['samples.txt', 'prometheus', 'prometheus.yaml'].map((name) => join(folder, name))
  writeFileSync(input, `${samples.join('\n')}\n# EOF\n`)
  writeFileSync(config, '')
  await promisify(execFile)('promtool', [
    'tsdb',
    'create-blocks-from',
    '--max-block-duration=200h',
    'openmetrics',
    input,
    data,
  ])
  const listen = await address()
  const flags = [`--config.file=${config}`, `--storage.tsdb.path=${data}`, `--web.listen-address=${listen}`]
  return { url: `http://${listen}`, stop: await start('prometheus', flags, `http://${listen}/-/ready`) }
}

const asZipkin = (span: SpanRecord) => ({
  traceId: hex(span.traceId, 32),
  id: hex(span.spanId, 16),
  parentId: hex(span.parentSpanId, 16) || undefined,
  name: span.operation,
  kind: span.kind.toUpperCase(),
  timestamp: span.timeUs - span.durationUs,
  duration: span.durationUs,
  localEndpoint: { serviceName: span.resource.service },
  tags: { ...(span.peer && { 'peer.service': span.peer }), ...(span.failed && { error: 'true' }) },
})

export async function startJaeger(spans: SpanRecord[]) {
  const [query, zipkin, collector, grpc] = [await address(), await address(), await address(), await address()]
  const unused = ['admin.http.', 'collector.http-server.', 'http-server.']
  const overUdp = ['jaeger-binary', 'jaeger-compact', 'zipkin-compact'].map((name) => `processor.${name}.server-`)
  const flags = [
    `--query.http-server.host-port=${query}`,
    `--query.grpc-server.host-port=${grpc}`,
    `--collector.zipkin.host-port=${zipkin}`,
    `--collector.grpc-server.host-port=${collector}`,
    `--collector.queue-size=${spans.length}`,
    ...[...unused, ...overUdp].map((prefix) => `--${prefix}host-port=127.0.0.1:0`),
  ]
  const url = `http://${query}`
  const stop = await start('jaeger-all-in-one', flags, `${url}/api/services`)
  const headers = { 'content-type': 'application/json' }
  await fetch(`http://${zipkin}/api/v2/spans`, { method: 'POST', headers, body: JSON.stringify(spans.map(asZipkin)) })
  const isStored = async () => {
    const { data } = await (await fetch(`${url}/api/traces?service=edge&start=1&limit=100000`)).json()
    expect(data.flatMap((trace: { spans: unknown[] }) => trace.spans)).toHaveLength(spans.length)
  }
  await vi.waitFor(isStored, PATIENCE).catch((error) => stop().then(() => Promise.reject(error)))
  return { url, stop }
}
