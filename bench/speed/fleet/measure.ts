// All roles in one process, on real Kafka and Temporal: a full baseline of the fleet, and then a fault.
import { readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import Database from 'libsql'
import { sumOf, unique } from '../../../analysis/collections.js'
import { historyWindows } from '../../../analysis/history.js'
import { CLOCK_HEADER } from '../../../schemas/topics.js'
import { connect, type Rig, SNAPPY } from '../kafka.js'
import { type Bench, check, type Program, rounded, until } from '../program.js'
import { type Services, startService } from '../service.js'
import { type Item, requestsOf } from './protobuf.js'
import { CULPRIT, System, serviceName } from './system.js'
import { linesIn, MINUTE_MS, metricsIn, replacePods, TICK_MS, tracesIn } from './telemetry.js'

/** FLEET_WINDOWS gives a quicker run with a shorter baseline, which needs less memory. */
const BASELINE_WINDOWS = Number(process.env.FLEET_WINDOWS ?? historyWindows(MINUTE_MS) + 2)
/** Rates are taken once the store has begun to thin its windows. A short run only waits for the code to be compiled. */
const FIRST_WINDOWS = BASELINE_WINDOWS > 30 ? 22 : 3
const MOST_FAULTY_WINDOWS = 4
const PARTITIONS = 4
const TOPICS = { traces: 'fleet-spans', metrics: 'fleet-metrics', logs: 'fleet-logs' }

/** Sends the fleet's telemetry a minute at a time, dated in the past so that it can run faster than real time. */
class Feed {
  readonly system: System
  private turn = 0

  constructor(
    private readonly rig: Rig,
    public throughMs: number,
  ) {
    this.system = new System(throughMs)
  }

  async sendMinute(): Promise<void> {
    const { system } = this
    for (const endMs = this.throughMs + MINUTE_MS; this.throughMs < endMs; this.throughMs += TICK_MS) {
      replacePods(system, this.throughMs)
      const { spans, requests } = tracesIn(system, this.throughMs)
      await this.send(TOPICS.traces, spans)
      await this.send(TOPICS.logs, linesIn(system, this.throughMs, requests))
      await this.send(TOPICS.metrics, metricsIn(system, this.throughMs))
    }
  }

  /** Closes the window before the one that was sent last, since `kafka.lateness` holds that one open. */
  async mark(): Promise<void> {
    const mark = { value: Buffer.alloc(0), headers: { [CLOCK_HEADER]: String(this.throughMs) } }
    const messages = Array.from({ length: PARTITIONS }, (_, partition) => ({ ...mark, partition }))
    await this.rig.producer.sendBatch({ topicMessages: Object.values(TOPICS).map((topic) => ({ topic, messages })) })
  }

  private async send(topic: string, items: Item[]): Promise<void> {
    const messages = [...requestsOf(items)].map((value) => ({ value, partition: this.turn++ % PARTITIONS }))
    await this.rig.producer.send({ topic, messages, compression: SNAPPY })
  }
}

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
  const settings = { kafka: { idleTimeout: '1h' }, store: { location } }
  const { program, url, heard } = await startService(bench, services, 'fleet', settings)
  const store = new Database(location, { timeout: 10_000 })
  bench.lifetime.defer(() => void store.close())
  const ask = (query: string): number => (store.prepare(query).raw().get() as number[])[0] ?? 0
  const startMs = (Math.floor(Date.now() / MINUTE_MS) - BASELINE_WINDOWS - MOST_FAULTY_WINDOWS - 2) * MINUTE_MS
  const feed = new Feed(await connect(bench, services.broker), startMs)
  const untilStored = (endMs: number): Promise<void> =>
    until(bench, 'a window', () => endMs <= startMs || ask('select max(end_ms) from windows') >= endMs)

  async function totalsAfter(windows: number) {
    while (feed.throughMs < startMs + windows * MINUTE_MS) {
      await feed.sendMinute()
      await untilStored(feed.throughMs - 2 * MINUTE_MS)
      await feed.mark()
      const sent = (feed.throughMs - startMs) / MINUTE_MS
      console.error(
        `  ${sent} of ${BASELINE_WINDOWS} minutes: ${program.cpuSeconds} CPU-s, ${Math.round(program.peakMegabytes)} MB`,
      )
    }
    await untilStored(feed.throughMs - MINUTE_MS)
    await untilIdle(bench, program)
    return {
      cpuSeconds: program.cpuSeconds,
      store: (ask('pragma page_count') - ask('pragma freelist_count')) * ask('pragma page_size'),
      summaries: topicBytes(bench, 'fleet.summaries'),
      records: topicBytes(bench, 'fleet.records'),
    }
  }

  /** From the mark that closes a faulty window to the diagnosis that names the culprit. */
  async function diagnosisMs(): Promise<number> {
    feed.system.isFaulty = true
    for (let window = 0; window <= MOST_FAULTY_WINDOWS; window++) {
      await feed.sendMinute()
      await untilIdle(bench, program)
      const closedAtMs = Date.now()
      await feed.mark()
      await untilStored(feed.throughMs - MINUTE_MS)
      await untilIdle(bench, program)
      const named = heard.find(({ diagnosis }) => diagnosis.causes[0]?.service === serviceName(CULPRIT))
      if (named && window > 0) return named.atMs - closedAtMs
    }
    throw new Error(`no diagnosis named ${serviceName(CULPRIT)}`)
  }

  const first = await totalsAfter(FIRST_WINDOWS)
  const last = await totalsAfter(BASELINE_WINDOWS)
  const falseIncidents = unique(heard.splice(0).map(({ diagnosis }) => diagnosis.incidentId)).length
  const fleetDiagnosisMs = await diagnosisMs()
  check('records that were left out', await recordsLeftOut(url), 0)
  const perSecond = (total: keyof typeof first): number =>
    (last[total] - first[total]) / (BASELINE_WINDOWS - FIRST_WINDOWS) / 60
  const gbPerDay = (total: keyof typeof first): number => rounded((perSecond(total) * 86_400) / 1e9)
  return {
    fleetWindows: BASELINE_WINDOWS,
    fleetPeakMb: rounded(program.peakMegabytes),
    fleetCpuShare: rounded(perSecond('cpuSeconds')),
    fleetDiagnosisMs,
    fleetFalseIncidents: falseIncidents,
    fleetStoreGbPerDay: gbPerDay('store'),
    fleetSummariesGbPerDay: gbPerDay('summaries'),
    fleetRecordsGbPerDay: gbPerDay('records'),
  }
}
