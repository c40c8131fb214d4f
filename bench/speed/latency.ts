// A whole `faultline run` on real Kafka and Temporal: how long a diagnosis takes to come out.
import { setTimeout as sleep } from 'node:timers/promises'
import { entry, groupBy } from '../../analysis/collections.js'
import { startShop } from '../../examples/shop/shop.js'
import { openRecording } from '../../importers/recording.js'
import type { Config } from '../../schemas/config/config.js'
import type { TelemetryRecord } from '../../schemas/telemetry.js'
import { otlpSender } from '../../streams/ingest/sender.js'
import { KafkaConnection } from '../../streams/kafka/connection.js'
import { pipelineNames } from '../../streams/pipeline/pipeline.js'
import { type Bench, rounded, until } from './program.js'
import { type Services, startService } from './service.js'
import { LAP_MS, SAMPLE } from './workload.js'

const WINDOW_MS = 10_000
const SHORT_WINDOWS = { window: `${WINDOW_MS}ms` }
const LAPS = 3
/** The wall time that each window of the recording is given. */
const PACE_MS = 700
const MIN_DIAGNOSES = 20
const SHOP_BASELINE_MS = 90_000
/** Until then, V8 is still compacting what the start left behind. */
const SETTLE_MS = 120_000
const IDLE_MS = 60_000

async function sampleByWindow(config: Config): Promise<Map<number, TelemetryRecord[]>> {
  const recording = await openRecording([SAMPLE], { config })
  const once: TelemetryRecord[] = []
  for await (const batch of recording.batches()) once.push(...batch)
  await recording.close()
  const firstShiftMs = Date.now() - (LAPS + 1) * LAP_MS - recording.fromMs
  const records = Array.from({ length: LAPS }, (_, lap) => Math.round(firstShiftMs + lap * LAP_MS) * 1000).flatMap(
    (shiftUs) => once.map((record) => ({ ...record, timeUs: record.timeUs + shiftUs })),
  )
  return groupBy(records, ({ timeUs }) => (Math.floor(timeUs / 1000 / WINDOW_MS) + 1) * WINDOW_MS)
}

/** From sending the mark that closes a window, to reading from Kafka the diagnosis that rests on it. */
export async function measureLatency(bench: Bench, services: Services) {
  const { program, heard, config } = await startService(bench, services, 'latency', SHORT_WINDOWS)
  const kafka = await KafkaConnection.open({ ...config.kafka, brokers: [services.broker] })
  bench.lifetime.defer(() => kafka.close())
  const sender = await otlpSender(kafka, pipelineNames(config.kafka))
  const closedAtMs = new Map<number, number>()
  for (const [endMs, records] of await sampleByWindow(config)) {
    await sender.send(records)
    closedAtMs.set(endMs, Date.now())
    await sender.mark(endMs + config.kafka.lateness)
    await bench.lifetime.during(sleep(PACE_MS))
  }
  await bench.lifetime.during(sleep(10_000))
  await program.stop()
  // A resolve repeats the time of the last revision.
  const delays = new Map<string, number>()
  for (const { diagnosis, atMs } of heard) {
    const sinceMs = closedAtMs.get(Date.parse(diagnosis.asOf))
    if (sinceMs) entry(delays, diagnosis.incidentId + diagnosis.asOf, () => atMs - sinceMs)
  }
  const sorted = [...delays.values()].sort((a, b) => a - b)
  if (sorted.length < MIN_DIAGNOSES) throw new Error(`only ${sorted.length} diagnoses came`)
  return {
    closeToDiagnosisP95Ms: sorted[Math.ceil(sorted.length * 0.95) - 1],
    closeToDiagnosisP50Ms: sorted[sorted.length >> 1],
    diagnosesTimed: sorted.length,
  }
}

/** The service at rest, and then with the live shop, in which payments begin to fail. */
export async function measureShop(bench: Bench, services: Services) {
  const { program, url, heard } = await startService(bench, services, 'shop', SHORT_WINDOWS)
  await bench.lifetime.during(sleep(SETTLE_MS))
  const before = program.cpuSeconds
  await bench.lifetime.during(sleep(IDLE_MS))
  const idlePercent = rounded((100 * (program.cpuSeconds - before)) / (IDLE_MS / 1000))
  const shop = await startShop({ otlpEndpoint: url })
  bench.lifetime.defer(shop.stop)
  await bench.lifetime.during(sleep(SHOP_BASELINE_MS))
  await shop.setFault('payments', 'errors')
  const faultAtMs = Date.now()
  await until(bench, 'the diagnosis', () => heard.some(({ diagnosis }) => diagnosis.causes[0]?.service === 'payments'))
  return { idlePercent, faultToDiagnosisSeconds: rounded((Date.now() - faultAtMs) / 1000) }
}
