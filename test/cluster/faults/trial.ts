import { createHash, randomUUID } from 'node:crypto'
import { expect, onTestFailed, onTestFinished } from 'vitest'
import { openRecording } from '../../../importers/recording.js'
import { Config } from '../../../schemas/config/config.js'
import type { Diagnosis } from '../../../schemas/diagnosis.js'
import { summaryCodec } from '../../../schemas/summary.js'
import type { TelemetryRecord } from '../../../schemas/telemetry.js'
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

export async function sampleSlices(): Promise<Slice[]> {
  const recording = await openRecording(['examples/sample/telemetry'], { config: Config.parse({}) })
  const slices: Slice[] = []
  for await (const batch of recording.batches()) {
    for (const record of batch) {
      const throughMs = (Math.floor(record.timeUs / 1000 / SLICE_MS) + 1) * SLICE_MS
      if (slices.at(-1)?.throughMs !== throughMs) slices.push({ records: [], throughMs })
      slices.at(-1).records.push(record)
    }
  }
  await recording.close()
  return slices
}

/** A new installation on the servers, set up by environment variables alone. */
export async function startTrial(servers: Servers) {
  const prefix = `trial-${randomUUID()}`
  // Only the sender's clock marks close windows. An idle timeout would let an outage make records late, as documented.
  const timing = { lateness: '0s', idleTimeout: '1h', sessionTimeout: '4s' }
  const topics = { traces: `${prefix}.t`, metrics: `${prefix}.m`, logs: `${prefix}.l` }
  const settings = { brokers: [servers.kafka.address], prefix, topics, ...timing }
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
    const [extent] = await store.environments()
    expect(extent?.latestEndMs).toBe(Math.floor(sentThroughMs / WINDOW_MS) * WINDOW_MS)
    return extent.environment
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
    const environment = await until(windowsStored)
    await until(investigationsDone)
    await fleet.ready()
    const shown: Diagnosis[] = await fleet.get(consoleRoles, '/api/incidents')
    const published = (await read(pipeline.topics.diagnoses)).map(({ value }) => topicCodecs.diagnosis.decode(value))
    for (const { incidentId, sequence } of shown) {
      const sequences = published.filter((each) => each.incidentId === incidentId).map((each) => each.sequence)
      expect([...new Set(sequences)]).toEqual(Array.from({ length: sequence }, (_, index) => index + 1))
    }
    const windows = await store.windows.between(environment, 0, sentThroughMs)
    return {
      windows: windows.map(
        (each) => `${each.endMs} ${createHash('sha1').update(summaryCodec.encode(each)).digest('hex')}`,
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
