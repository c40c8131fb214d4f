import { randomUUID } from 'node:crypto'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import kafkajs from 'kafkajs'
import { expect, it, onTestFinished } from 'vitest'
import type { TelemetryRecord } from '../../schemas/telemetry.js'
import { topicCodecs } from '../../schemas/topics.js'
import { openStore } from '../../store/store.js'
import { encodeOtlp } from '../../streams/ingest/otlp/encode.js'
import { MAX_BATCH_BYTES } from '../../streams/kafka/batches.js'
import { otlpTopicSpecs } from '../../streams/pipeline/pipeline.js'
import { logAt, START_MS, traffic } from '../pipeline/telemetry.js'
import { eventually, findings, installation, parseLines, SAMPLE } from './installation.js'
import { describeWithCluster, kafkaAddress } from './services.js'

const MINUTE_MS = 60_000
type Installation = Awaited<ReturnType<typeof installation>>

function configure({ home }: Installation, settings: object) {
  const path = join(home, 'config.yaml')
  writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, 'utf8')), ...settings }))
}

/** Writes records as if they had come when they happened. */
async function retain({ kafka, names }: Installation, records: TelemetryRecord[]) {
  const timestamp = String(Math.ceil(records[records.length - 1].timeUs / 1000))
  const stamped = encodeOtlp(records).map(({ signal, bytes }) => {
    return { topic: names.otlp[signal], partition: 0, value: Buffer.from(bytes), timestamp }
  })
  await kafka.write(stamped)
}

/** Ten seconds of traffic from this time, in which every request to back fails or none does. */
function tenSeconds(fromMs: number, failing = false): TelemetryRecord[] {
  return traffic(0, 10).map((record) => ({
    ...record,
    timeUs: record.timeUs + (fromMs - START_MS) * 1000,
    ...('traceId' in record && { traceId: fromMs.toString(16) + record.traceId.slice(11) }),
    ...(record.signal === 'span' && { failed: failing }),
  }))
}

async function writeBomb(topic: string) {
  const { GZIP } = kafkajs.CompressionTypes
  const reading = kafkajs.CompressionCodecs[GZIP]
  kafkajs.CompressionCodecs[GZIP] = () => ({ ...reading(), compress: ({ buffer }) => gzipSync(buffer) })
  const client = new kafkajs.Kafka({ clientId: randomUUID(), brokers: [kafkaAddress], logLevel: 0 })
  const producer = client.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner })
  await producer.connect()
  await producer.send({ topic, compression: GZIP, messages: [{ partition: 0, value: Buffer.alloc(MAX_BATCH_BYTES) }] })
  await producer.disconnect()
}

describeWithCluster('live input', () => {
  it('warms up without announcing old faults, gets past a bomb, and says when it is blind', async () => {
    const site = await installation({ partitions: 1, idleTimeout: '1s', lateness: '0s' })
    const { kafka, names, read } = site
    configure(site, { live: { warmUp: '1h', blindAfter: '2s' } })
    await kafka.ensureTopics(otlpTopicSpecs(names, 1))
    const nowMs = Math.floor(Date.now() / MINUTE_MS) * MINUTE_MS
    const pastMs = nowMs - 30 * MINUTE_MS
    await retain(site, tenSeconds(nowMs - 120 * MINUTE_MS))
    for (let step = 0; step < 12; step++) await retain(site, tenSeconds(pastMs + step * 10_000, step >= 6 && step < 9))
    await writeBomb(names.otlp.logs)
    const service = await site.run('--window', '5s')
    const store = await openStore(join(site.home, 'faultline.db'))
    onTestFinished(store.close)
    await eventually(async () => expect(await store.windows.latestEndMs('default')).toBe(pastMs + 120_000))
    expect(await store.windows.between('default', 0, pastMs)).toEqual([])
    expect(await store.incidents.all()).toMatchObject([{ suspects: ['back'] }])
    expect((await read(names.topics.deadLetters))[0].headers['faultline-reason']).toContain('64 MiB')

    const arrive = () => retain(site, [logAt(Date.now())])
    await eventually(async () => {
      await arrive()
      expect(await store.sightings.get('default')).toBeDefined()
    })
    await eventually(async () => expect(await service.incidents()).toMatchObject([{ kind: 'blind' }]))
    await arrive()
    await eventually(async () => expect((await kafka.extents(names.topics.diagnoses))[0].high).toBeGreaterThan(1))
    const published = (await read(names.topics.diagnoses)).map(({ value }) => topicCodecs.diagnosis.decode(value))
    expect(published.slice(0, 2)).toMatchObject([
      { kind: 'blind', sequence: 1 },
      { kind: 'blind', sequence: 2, resolvedAt: expect.any(String) },
    ])
  })

  it('replays a range of the topics as it would the files, and leaves Kafka as it was', async () => {
    const { faultline, kafka, names, prefix } = await installation()
    const offline = parseLines((await faultline('replay', SAMPLE, '--json', '--window', '10s')).stdout)
    const range = ['--from', offline[1].startedAt, '--to', offline[2].startedAt, '--json', '--window', '10s']
    await expect(faultline('replay', '--topics', ...range)).rejects.toMatchObject({
      code: 2,
      stderr: expect.stringContaining(names.otlp.traces),
    })
    await faultline('send', SAMPLE)
    const replayed = parseLines((await faultline('replay', '--topics', ...range)).stdout)
    expect(findings(replayed)).toEqual(findings([offline[1]]))
    expect((await kafka.topics()).filter((topic) => topic.startsWith(prefix)).sort()).toEqual(
      Object.values(names.otlp).sort(),
    )
    const positions = await kafka.positions(names.groups.router, names.otlp.traces)
    expect(positions.map(({ offset }) => offset)).toEqual([0, 0, 0, 0])
  })
})
