// All roles in one process, on real Kafka and Temporal: a full baseline of the fleet, and then a fault.
import { readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { sumOf, unique } from '../../../analysis/collections.js'
import { historyWindows } from '../../../analysis/history.js'
import { connect } from '../kafka.js'
import { type Bench, check, type Program, rounded, until } from '../program.js'
import { type Services, startService } from '../service.js'
import { Feed } from './feed.js'
import { StoreFile } from './store-file.js'
import { CULPRIT, serviceName } from './system.js'
import { MINUTE_MS } from './telemetry.js'

const BASELINE_WINDOWS = historyWindows(MINUTE_MS)
/** Rates are taken after this many minutes of telemetry, by when the code is compiled and the signals are listed. */
const SETTLED_MINUTES = 5
/** FLEET_QUICK sends only the first minutes, copies their readings to fill the baseline, and restarts the service. */
const IS_QUICK = Boolean(process.env.FLEET_QUICK)
const HEALTHY_MINUTES = IS_QUICK ? SETTLED_MINUTES + 4 : BASELINE_WINDOWS + 2
const MOST_FAULTY_WINDOWS = 4

function topicBytes({ folder }: Bench, topic: string): number {
  const kafka = join(folder, 'kafka')
  const files = readdirSync(kafka, { recursive: true, encoding: 'utf8' })
  const segments = files.filter((file) => file.includes(`${topic}-`) && file.endsWith('.log'))
  return sumOf(segments, (file) => statSync(join(kafka, file)).size)
}

async function untilIdle(bench: Bench, program: Program): Promise<void> {
  await until(bench, 'the service to catch up', async () => {
    const before = program.cpuSeconds
    await sleep(1500)
    return program.cpuSeconds - before < 0.1
  })
}

async function recordsLeftOut(url: string): Promise<number> {
  const metrics = await (await fetch(`${url}/metrics`)).text()
  const counts = [...metrics.matchAll(/^faultline_(?:late|dropped)_records_total\{.*\} (\d+)$/gm)]
  check('counters of late and dropped records', counts.length, 2)
  return sumOf(counts, ([, count]) => Number(count))
}

export async function measureFleet(bench: Bench, services: Services) {
  const location = join(bench.folder, 'fleet.db')
  // While the feed waits for the service, its silence must not close windows.
  const start = () => startService(bench, services, 'fleet', { kafka: { idleTimeout: '1h' }, store: { location } })
  let service = await start()
  const store = new StoreFile(location)
  bench.lifetime.defer(() => store.close())
  const startMs = (Math.floor(Date.now() / MINUTE_MS) - HEALTHY_MINUTES - MOST_FAULTY_WINDOWS - 2) * MINUTE_MS
  const feed = new Feed(await connect(bench, services.broker), startMs)
  const untilStored = (endMs: number): Promise<void> =>
    until(bench, 'a window', () => endMs <= startMs || store.latestEndMs >= endMs)

  async function sendThrough(minutes: number): Promise<void> {
    while (feed.throughMs < startMs + minutes * MINUTE_MS) {
      await feed.sendMinute()
      await untilStored(feed.throughMs - 2 * MINUTE_MS)
      await feed.mark()
      const { cpuSeconds, peakMegabytes } = service.program
      const sent = (feed.throughMs - startMs) / MINUTE_MS
      console.error(`  minute ${sent} of ${HEALTHY_MINUTES}: ${cpuSeconds} CPU-s, ${Math.round(peakMegabytes)} MB`)
    }
    await untilStored(feed.throughMs - MINUTE_MS)
    await untilIdle(bench, service.program)
  }

  const totals = () => ({
    cpuSeconds: service.program.cpuSeconds,
    store: store.lastingBytes,
    summaries: topicBytes(bench, 'fleet.summaries'),
    records: topicBytes(bench, 'fleet.records'),
  })

  /** From the mark that closes a faulty window to the diagnosis that names the culprit. */
  async function diagnosisMs(): Promise<number> {
    feed.system.isFaulty = true
    for (let window = 0; window <= MOST_FAULTY_WINDOWS; window++) {
      await feed.sendMinute()
      await untilIdle(bench, service.program)
      const closedAtMs = Date.now()
      await feed.mark()
      await untilStored(feed.throughMs - MINUTE_MS)
      await untilIdle(bench, service.program)
      const named = service.heard.find(({ diagnosis }) => diagnosis.causes[0]?.service === serviceName(CULPRIT))
      if (named && window > 0) return named.atMs - closedAtMs
    }
    throw new Error(`no diagnosis named ${serviceName(CULPRIT)}`)
  }

  if (IS_QUICK) {
    await sendThrough(SETTLED_MINUTES - 1)
    await service.stop()
    store.repeatReadings(BASELINE_WINDOWS)
    service = await start()
  }
  await sendThrough(SETTLED_MINUTES)
  const first = totals()
  await sendThrough(HEALTHY_MINUTES)
  const last = totals()
  const fleetFalseIncidents = unique(service.heard.splice(0).map(({ diagnosis }) => diagnosis.incidentId)).length
  const fleetDiagnosisMs = await diagnosisMs()
  check('records that were left out', await recordsLeftOut(service.url), 0)
  const perSecond = (total: keyof typeof first): number =>
    (last[total] - first[total]) / (HEALTHY_MINUTES - SETTLED_MINUTES) / 60
  const gbPerDay = (total: keyof typeof first): number => rounded((perSecond(total) * 86_400) / 1e9)
  return {
    fleetPeakMb: rounded(service.program.peakMegabytes),
    fleetCpuShare: rounded(perSecond('cpuSeconds')),
    fleetDiagnosisMs,
    fleetFalseIncidents,
    fleetStoreGbPerDay: gbPerDay('store'),
    fleetSummariesGbPerDay: gbPerDay('summaries'),
    fleetRecordsGbPerDay: gbPerDay('records'),
  }
}
