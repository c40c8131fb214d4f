import { createHash, randomUUID } from 'node:crypto'
import { expect, onTestFailed, onTestFinished } from 'vitest'
import { openRecording } from '../../../importers/recording.js'
import { Config } from '../../../schemas/config/config.js'
import type { Diagnosis } from '../../../schemas/diagnosis.js'
import { resourceOf } from '../../../schemas/resource.js'
import { summaryCodec } from '../../../schemas/summary.js'
import { DEFAULT_ENVIRONMENT, type TelemetryRecord } from '../../../schemas/telemetry.js'
import { topicCodecs } from '../../../schemas/topics.js'
import { otlpSender } from '../../../streams/ingest/sender.js'
import { KafkaConnection } from '../../../streams/kafka/connection.js'
import { readTopic } from '../../../streams/kafka/read-range.js'
import { type Pipeline, pipelineNames } from '../../../streams/pipeline/pipeline.js'
import { temporaryFolder, testStore } from '../../workflows/scenario.js'
import { Fleet, until } from './fleet.js'
import type { Servers } from './servers.js'

const WINDOW_MS = 10_000
/** No divisor of a window, so that faults find windows part full. */
const SLICE_MS = 3000

export interface Slice {
  records: TelemetryRecord[]
  throughMs: number
}

/** Each is watched through another of three partitions. */
export const ENVIRONMENTS = ['demo', 'eu', 'preview']

/** Copies the sample's logs into two more environments, and leaves its metrics to be joined to theirs by their pods. */
function inEnvironments(record: TelemetryRecord): TelemetryRecord[] {
  const { resource } = record
  const moved = (change: object) => ({ ...record, resource: resourceOf({ ...resource, ...change }) })
  if (record.signal === 'metric') return [moved({ environment: DEFAULT_ENVIRONMENT })]
  const others = record.signal === 'log' ? ENVIRONMENTS.slice(1) : []
  const copyIn = (environment: string) =>
    moved({
      environment,
      service: `${environment}-${resource.service}`,
      instance: `${environment}-${resource.instance}`,
    })
  return [record, ...others.map(copyIn)]
}

export async function sampleSlices(): Promise<Slice[]> {
  const recording = await openRecording(['examples/sample/telemetry'], { config: Config.parse({}) })
  const slices: Slice[] = []
  for await (const batch of recording.batches()) {
    for (const record of batch) {
      const throughMs = (Math.floor(record.timeUs / 1000 / SLICE_MS) + 1) * SLICE_MS
      if (slices.at(-1)?.throughMs !== throughMs) slices.push({ records: [], throughMs })
      slices.at(-1).records.push(...inEnvironments(record))
    }
  }
  await recording.close()
  return slices
}

/** A new installation on the servers, set up by environment variables alone. */
export async function startTrial(servers: Servers, sentinelPartitions: number) {
  const prefix = `trial-${randomUUID()}`
  // Only the sender's clock marks close windows. An idle timeout would let an outage make records late, as documented.
  const timing = { lateness: '0s', idleTimeout: '1h', sessionTimeout: '4s' }
  const topics = { traces: `${prefix}.t`, metrics: `${prefix}.m`, logs: `${prefix}.l` }
  const settings = { brokers: [servers.kafka.address], prefix, topics, sentinelPartitions, ...timing }
  const location = await servers.database.place()
  const fleet = new Fleet({
    PATH: process.env.PATH,
    FAULTLINE_HOME: temporaryFolder(),
    FAULTLINE__WINDOW: `${WINDOW_MS}ms`,
    FAULTLINE__KAFKA: JSON.stringify(settings),
    FAULTLINE__TEMPORAL__ADDRESS: servers.temporal.address,
    FAULTLINE__TEMPORAL__TASK_QUEUE: prefix,
    FAULTLINE__STORE__LOCATION: location,
  })
  onTestFinished(() => fleet.endAll('SIGKILL').then(() => {}))
  onTestFailed(() => console.error(fleet.journal.join('\n')))

  const config = Config.parse({ kafka: settings })
  const pipeline: Pipeline = { ...pipelineNames(config.kafka), config, windowMs: WINDOW_MS, mode: 'live' }
  const kafka = await KafkaConnection.open({ ...config.kafka, brokers: settings.brokers })
  onTestFinished(() => kafka.close())
  await kafka.prepare(pipeline)
  const sender = await otlpSender(kafka, pipeline)
  const store = await testStore(location)
  const read = (topic: string) => readTopic(kafka, topic, randomUUID())
  let sentThroughMs = 0

  async function send(slices: Slice[]) {
    for (const { records, throughMs } of slices) {
      await sender.send(records)
      await sender.mark(throughMs)
      sentThroughMs = throughMs
    }
  }

  async function windowsStored() {
    for (const environment of ENVIRONMENTS) {
      expect(await store.windows.latestEndMs(environment)).toBe(Math.floor(sentThroughMs / WINDOW_MS) * WINDOW_MS)
    }
  }

  async function investigationsDone() {
    for (const { id, checkpointsMs, resolvedAtMs } of await store.incidents.all()) {
      const latest = await store.diagnoses.get(id)
      expect(latest && Date.parse(latest.asOf)).toBe(checkpointsMs.at(-1))
      expect(latest?.resolvedAt ? Date.parse(latest.resolvedAt) : null).toBe(resolvedAtMs)
      expect(await store.diagnoses.unpublished(id)).toEqual([])
    }
  }

  /** Once all that was sent has been dealt with: everything that no fault may change. */
  async function outcome(consoleRoles: string) {
    await until(windowsStored)
    await until(investigationsDone)
    await fleet.ready()
    const shown: Diagnosis[] = await fleet.get(consoleRoles, '/api/incidents')
    const published = (await read(pipeline.topics.diagnoses)).map(({ value }) => topicCodecs.diagnosis.decode(value))
    for (const { incidentId, sequence } of shown) {
      const sequences = published.filter((each) => each.incidentId === incidentId).map((each) => each.sequence)
      expect([...new Set(sequences)]).toEqual(Array.from({ length: sequence }, (_, index) => index + 1))
    }
    const windows = []
    for (const { environment } of await store.environments()) {
      windows.push(...(await store.windows.between(environment, 0, sentThroughMs)))
    }
    return {
      withMetrics: [...new Set(windows.filter(({ metrics }) => metrics.length > 0).map((each) => each.environment))],
      windows: windows.map(
        (each) =>
          `${each.environment} ${each.endMs} ${createHash('sha1').update(summaryCodec.encode(each)).digest('hex')}`,
      ),
      incidents: await store.incidents.all(),
      diagnoses: shown.map(({ incidentId, status, startedAt, causes, revisions, degraded }) => ({
        incidentId,
        status,
        startedAt,
        causes,
        revisions,
        degraded,
      })),
      deadLetters: (await read(pipeline.topics.deadLetters)).length,
    }
  }

  return { servers, fleet, kafka, pipeline, read, send, windowsStored, outcome }
}

export type Trial = Awaited<ReturnType<typeof startTrial>>
