// Where a process listens, and who may reach it there.
import { once } from 'node:events'
import { createServer } from 'node:net'
import { type Access, checkExposure } from '../console/access.js'
import { readTokens } from '../console/tokens.js'
import { readTls } from '../io/tls.js'
import type { Config } from '../schemas/config/config.js'
import { EnvironmentError, InputError, messageOf } from '../schemas/errors.js'

const OTLP_PORTS = { http: 4318, grpc: 4317 }

export interface Listening {
  host: string
  port: number
  /** As the user gave it. */
  grpcPort?: number | 'off'
  config: Config
}

export function accessFor({ console: { url, tls } }: Config): Access {
  const { cert, key } = tls ? readTls(tls, 'console.tls') : {}
  return { tokens: readTokens(process.env), url, tls: cert && key && { cert, key } }
}

async function whyTaken(host: string, port: number): Promise<string | undefined> {
  const probe = createServer().listen(port, host)
  const reason = await once(probe, 'listening').then(() => undefined, messageOf)
  if (reason === undefined) await once(probe.close(), 'close')
  return reason
}

/** `remedy` names the flags that choose another address. */
export async function checkPort(host: string, port: number, remedy: string): Promise<void> {
  const reason = await whyTaken(host, port)
  if (reason)
    throw new EnvironmentError(`cannot serve on port ${port} of ${host} (${reason}); choose another with ${remedy}`)
}

/** Fails at once on an address that is unsafe or taken, before the slow parts start. */
export async function checkListening({ host, port, grpcPort, config }: Listening): Promise<void> {
  checkExposure(host, accessFor(config))
  await checkPort(host, port, '--port or --host')
  if (grpcPort && grpcPort === port) throw new InputError('--grpc-port must differ from --port')
  if (typeof grpcPort === 'number') await checkPort(host, grpcPort, '--grpc-port')
}

/**
 * Undefined: no gRPC. Unless a port is given, it is OTLP's usual one, and only while HTTP has its usual one too:
 * whoever moved that probably has a Collector on this machine, which needs both.
 */
export async function chooseGrpcPort(
  { host, port, grpcPort }: Listening,
  warn: (reason: string) => void,
): Promise<number | undefined> {
  if (grpcPort !== undefined) return grpcPort === 'off' ? undefined : grpcPort
  if (port !== OTLP_PORTS.http) return undefined
  const reason = await whyTaken(host, OTLP_PORTS.grpc)
  if (reason) warn(reason)
  return reason ? undefined : OTLP_PORTS.grpc
}
