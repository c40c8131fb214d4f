import { InputError } from '../../schemas/errors.js'
import { startLoad } from './load.js'
import { FAULTS, type FaultName, oneOf, type Ports, SERVICES, type ServiceName } from './names.js'
import { ServiceHandle } from './service/handle.js'

export interface ShopOptions {
  /** The base URL of an OTLP/HTTP receiver, without `/v1/traces`. */
  otlpEndpoint: string
  environment?: string
  requestsPerSecond?: number
  metricIntervalMs?: number
  seed?: number
}

export interface Shop {
  ports: Ports
  /** Resolves once the fault is in effect. */
  setFault(service: ServiceName, fault: FaultName): Promise<void>
  clearFault(service: ServiceName, fault: FaultName): Promise<void>
  /** Ends the load, flushes the telemetry and waits for every process to exit. */
  stop(): Promise<void>
}

const MAX_REQUESTS_PER_SECOND = 200

/** Starts each service in a process of its own, then the load. The processes end when this one does. */
export async function startShop(options: ShopOptions): Promise<Shop> {
  const { environment = 'demo', requestsPerSecond = 10, metricIntervalMs = 5000, seed = 1 } = options
  const otlpEndpoint = options.otlpEndpoint.replace(/\/+$/, '')
  if (!/^https?:\/\//.test(otlpEndpoint) || !URL.canParse(otlpEndpoint)) {
    throw new InputError(`the OTLP endpoint must be an http or https URL, not ${JSON.stringify(options.otlpEndpoint)}`)
  }
  if (!(requestsPerSecond > 0 && requestsPerSecond <= MAX_REQUESTS_PER_SECOND)) {
    throw new InputError(`the rate must be above 0 and at most ${MAX_REQUESTS_PER_SECOND} requests a second`)
  }

  const services = Object.fromEntries(
    SERVICES.map((name) => [name, new ServiceHandle({ name, otlpEndpoint, environment, metricIntervalMs, seed })]),
  ) as Record<ServiceName, ServiceHandle>
  const stopServices = (): Promise<unknown> => Promise.all(SERVICES.map((name) => services[name].stop()))
  const ports = await introduce(services).catch(async (error: unknown) => {
    await stopServices()
    throw error
  })
  const stopLoad = startLoad(ports.storefront, requestsPerSecond, seed)

  const switchFault =
    (on: boolean): Shop['setFault'] =>
    async (service, fault) =>
      services[oneOf(SERVICES, 'service', service)].send({ kind: 'fault', fault: oneOf(FAULTS, 'fault', fault), on })

  return {
    ports,
    setFault: switchFault(true),
    clearFault: switchFault(false),
    async stop() {
      await stopLoad()
      await stopServices()
    },
  }
}

/** Waits until every service listens, then tells each where the others are. */
async function introduce(services: Record<ServiceName, ServiceHandle>): Promise<Ports> {
  const entries = await Promise.all(SERVICES.map(async (name) => [name, (await services[name].ready).port]))
  const ports: Ports = Object.fromEntries(entries)
  await Promise.all(SERVICES.map((name) => services[name].send({ kind: 'ports', ports })))
  return ports
}
