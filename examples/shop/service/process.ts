// The entry point of each service's process.
import { setTimeout as sleep } from 'node:timers/promises'
import { listen } from '../loopback.js'
import type { Ports } from '../names.js'
import { seededRandom } from '../random.js'
import { callService } from './client.js'
import { Faults } from './faults.js'
import type { Order, Ready, ServiceSettings } from './messages.js'
import { shopRoutes } from './routes.js'
import { createService } from './server.js'
import { startTelemetry } from './telemetry.js'

const FLUSH_TIMEOUT_MS = 3000

const settings: ServiceSettings = JSON.parse(process.argv[2] ?? '')
// Without the SDK, the OpenTelemetry API does nothing.
const stopTelemetry = settings.name === 'prices' ? undefined : startTelemetry(settings)
const random = seededRandom(`${settings.seed}/${settings.name}`)
const faults = new Faults(random)
let ports: Ports
const routes = shopRoutes((service, method, path) => callService(service, ports[service], method, path), random)
const ready: Ready = { port: await listen(createService(routes[settings.name], faults)) }

function reportReady(): void {
  process.send?.(ready, undefined, undefined, (error) => error && exit())
}

async function exit(): Promise<void> {
  await Promise.race([stopTelemetry?.(), sleep(FLUSH_TIMEOUT_MS)])
  process.exit()
}

process.on('message', (order: Order) => {
  if (order.kind === 'ports') ports = order.ports
  else faults.set(order.fault, order.on)
  reportReady()
})
// The channel closes however the parent ends, SIGKILL included.
process.on('disconnect', exit)
// Ctrl-C reaches the whole process group; leave it to the parent to stop the load first.
process.on('SIGINT', () => {})
reportReady()
