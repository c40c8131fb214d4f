import type { FaultName, Ports, ServiceName } from '../names.js'

/** A service process's one argument, as JSON. */
export interface ServiceSettings {
  name: ServiceName
  otlpEndpoint: string
  environment: string
  metricIntervalMs: number
  seed: number
}

/** What the shop tells a service process. */
export type Order = { kind: 'ports'; ports: Ports } | { kind: 'fault'; fault: FaultName; on: boolean }

/** Sent once the service listens, and again after each order is carried out. */
export interface Ready {
  port: number
}
