import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { incidentPath, titleOf } from '../../console/pages/parts.js'
import type { EnvironmentStatus, Status } from '../../console/status.js'
import type { FaultName, ServiceName } from '../../examples/shop/names.js'
import { startShop } from '../../examples/shop/shop.js'
import { plain, warn } from '../../io/terminal.js'
import type { EnrichedAlert } from '../../schemas/alert.js'
import type { Diagnosis } from '../../schemas/diagnosis.js'
import { messageOf } from '../../schemas/errors.js'
import { Interrupted, type Lifetime, withLifetime } from '../lifetime.js'
import { checkPort } from '../listening.js'
import { LOOPBACK } from '../local/service.js'
import { startInstallation } from './installation.js'

const POLL_MS = 500
const WINDOWS_BEFORE_ERRORS = 6
const METRIC_INTERVAL_MS = 2500
/** Long enough to look round while the incident is open, and then see it resolve. */
const FAULT_MS = 120_000

export interface DemoOptions {
  fault: FaultName
  service: ServiceName
  port?: number
}

/** Asks the API until `pick` finds something. A failed request is asked again: if Faultline has died, the lifetime ends. */
async function awaitAnswer<Answer, Found>(
  url: string,
  signal: AbortSignal,
  pick: (answer: Answer) => Found | undefined,
  request?: RequestInit,
): Promise<Found> {
  for (; ; await sleep(POLL_MS, undefined, { signal })) {
    const response = await fetch(url, request).catch(() => undefined)
    const found = response?.ok ? pick((await response.json()) as Answer) : undefined
    if (found) return found
  }
}

/** Stands in for the team's Alertmanager, which would notice the trouble only where customers feel it. */
async function showEnrichment(url: string, signal: AbortSignal): Promise<void> {
  const alert = {
    status: 'firing',
    labels: { alertname: 'CustomersAffected', service: 'storefront', environment: 'demo' },
    annotations: { summary: 'The demo sent this alert, as Alertmanager would.' },
    startsAt: new Date().toISOString(),
  }
  const post = {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ version: '4', alerts: [alert] }),
  }
  await awaitAnswer(`${url}/api/alerts`, signal, ({ accepted }: { accepted: number }) => accepted, post)
  const { summary } = await awaitAnswer(`${url}/api/alerts`, signal, (alerts: EnrichedAlert[]) =>
    alerts.find(({ status }) => status !== 'investigating'),
  )
  console.log(plain(`An alert about storefront was enriched (${url}/api/alerts): ${summary}`))
}

async function play({ fault, service, port }: DemoOptions, home: string, lifetime: Lifetime): Promise<never> {
  const signal = lifetime.ending
  signal.addEventListener('abort', () => console.error('Stopping.'))
  console.error(`Starting Kafka, Temporal and Faultline in ${home}. The first time, this installs Kafka and Temporal.`)
  const url = await startInstallation(lifetime, home, port)
  const shop = await startShop({ otlpEndpoint: url, metricIntervalMs: METRIC_INTERVAL_MS })
  lifetime.defer(shop.stop)
  console.log(`The console is at ${url}`)

  async function story(): Promise<never> {
    // Failing requests are plain harm, which the sentinel reports while it is still warming up.
    const wantedWindows = ({ needed }: EnvironmentStatus['baseline']): number =>
      fault === 'errors' ? WINDOWS_BEFORE_ERRORS : needed
    const wait = fault === 'errors' ? '40 seconds' : 'four minutes'
    console.error(
      `The shop is running, and Faultline needs about ${wait} to learn what is normal. Ctrl-C stops it all.`,
    )
    await awaitAnswer(`${url}/api/status`, signal, ({ environments }: Status) =>
      environments.find(({ baseline }) => baseline.windows >= wantedWindows(baseline)),
    )
    await shop.setFault(service, fault)
    const faultAtMs = Date.now()
    console.error(`Switched on the "${fault}" fault in ${service}. Faultline has not been told.`)
    const diagnosis = await awaitAnswer(`${url}/api/incidents`, signal, (incidents: Diagnosis[]) =>
      incidents.find(({ asOf }) => Date.parse(asOf) > faultAtMs),
    )
    console.log(plain(`Faultline found "${titleOf(diagnosis)}": ${url}${incidentPath(diagnosis.incidentId)}`))
    await showEnrichment(url, signal)
    await sleep(FAULT_MS, undefined, { signal })
    await shop.clearFault(service, fault)
    console.error('Switched the fault off, so the incident will resolve. Ctrl-C stops the demo.')
    return new Promise<never>(() => {})
  }
  return lifetime.during(story())
}

/** Returns once a signal has stopped it. After a failure its folder stays, since the message points to a log there. */
export async function demo(options: DemoOptions): Promise<void> {
  await checkPort(LOOPBACK, options.port ?? 0, '--port')
  const home = await mkdtemp(join(tmpdir(), 'faultline-demo-'))
  try {
    await withLifetime(
      (lifetime) => play(options, home, lifetime),
      (error) => warn(`a part did not stop cleanly: ${messageOf(error)}`),
    )
  } catch (error) {
    if (!(error instanceof Interrupted)) throw error
    await rm(home, { recursive: true, force: true })
  }
}
