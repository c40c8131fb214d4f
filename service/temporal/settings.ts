import type { TLSConfig } from '@temporalio/client'
import { readTls } from '../../io/tls.js'
import type { Tls } from '../../schemas/config/tls.js'
import { EnvironmentError, messageOf } from '../../schemas/errors.js'

export interface TemporalSettings {
  address: string
  tls?: Tls
  apiKey?: string
  namespace: string
  taskQueue: string
  /** Put before each incident's id, so that replays and installations that share a namespace stay apart. */
  workflowIdPrefix: string
}

/** For the client's connection and the worker's alike. An API key never travels in the clear. */
export function connectionOptions({ address, tls, apiKey }: TemporalSettings): {
  address: string
  tls?: TLSConfig
  apiKey?: string
} {
  if (!tls && !apiKey) return { address }
  const { ca, cert, key, servername } = readTls(tls ?? {}, 'temporal.tls')
  const clientCertPair = cert && key && { crt: cert, key }
  return { address, apiKey, tls: { serverRootCACertificate: ca, serverNameOverride: servername, clientCertPair } }
}

export function unreachable({ address, namespace }: TemporalSettings, cause: unknown): EnvironmentError {
  const reason = messageOf(cause).split('\n')[0]
  return new EnvironmentError(`cannot use Temporal at ${address} (namespace ${namespace}): ${reason}`, { cause })
}
