import { spawn } from 'node:child_process'
import { join } from 'node:path'
import { expect, it, onTestFinished } from 'vitest'
import { withRecording } from '../../offline/recording.js'
import { Config } from '../../schemas/config/config.js'
import { openStore } from '../../store/store.js'
import { otlpSender } from '../../streams/ingest/sender.js'
import type { KafkaConnection } from '../../streams/kafka/connection.js'
import { consume } from '../../streams/kafka/consume.js'
import { Summarizer } from '../../streams/summarizer/summarizer.js'
import * as release from '../release/fixtures.js'
import { callRoutes, countsByService, ENVIRONMENT } from '../release/observe.mjs'
import { supervise } from './alert-tools.js'
import { eventually, installation, parseLines, SAMPLE } from './installation.js'
import { describeWithCluster, kafkaAddress } from './services.js'

/** The start of the window that the release left half read, and a time after the sample's last fault has opened. */
const [FROM_MS, TO_MS] = [release.STOP_MS - 5000, release.STOP_MS + 105_000]

/** Makes the release's topics again, with each message at its old offset, and its groups' commits. */
async function restoreKafka(kafka: KafkaConnection) {
  const topics = Object.entries(release.TOPICS)
  await kafka.ensureTopics(topics.map(([topic, { length }]) => ({ topic, partitions: length })))
  for (const [topic, partitions] of topics) {
    const fillers = partitions.flatMap(({ firstOffset }, partition) =>
      Array.from({ length: firstOffset }, () => ({ topic, partition, value: Buffer.alloc(0) })),
    )
    await kafka.write([...fillers, ...release.messagesOf(topic)])
  }
  for (const [group, positions] of Object.entries(release.CHECKPOINTS)) {
    const consumer = consume({
      kafka,
      group,
      topics: [...new Set(positions.map(({ topic }) => topic))],
      log: { info() {}, warn() {}, error() {} },
      createStage: async ({ commit }) => commit(positions).then(() => ({ positions: () => [], async onBatch() {} })),
    })
    await eventually(() => expect(consumer.isReady()).toBe(true))
    await consumer.stop()
  }
}

describeWithCluster('an upgrade', () => {
  it('takes over from the release in mid-window and mid-incident, and keeps its routes and subscribers', async () => {
    const { home, kafka, names, read, runWith } = await installation(release.KAFKA_SETTINGS)
    release.restoreSqlite(home)
    await restoreKafka(kafka)
    const { url, incidents } = await runWith({ FAULTLINE__ALERTS__INVESTIGATE: 'false' }, '--window', '10s')
    const subscriber = spawn(process.execPath, [release.fixturePath('subscriber.mjs'), kafkaAddress, 'release'])
    const printed = supervise(subscriber)

    const sender = await otlpSender(kafka, names)
    const offline = new Summarizer({ windowMs: 10_000, limits: Config.parse({}).limits })
    await withRecording([SAMPLE], Config.parse({}), async (recording) => {
      for await (const batch of recording.batches()) {
        const records = batch.filter(({ timeUs }) => timeUs >= FROM_MS * 1000 && timeUs < TO_MS * 1000)
        for (const record of records) offline.add(record)
        await sender.send(records.filter(({ timeUs }) => timeUs >= release.STOP_MS * 1000))
      }
    })
    await sender.mark(TO_MS)

    const [resolved, open] = release.jsonFixture('sqlite.json.gz').incidents
    await eventually(async () => {
      const [latest, continued, earliest] = await incidents()
      expect(latest.causes[0].service).toBe('prices')
      expect(continued).toMatchObject({ incidentId: open.id, resolvedAt: expect.any(String) })
      expect([continued.causes[0].service, earliest.incidentId]).toEqual(['catalog', resolved.id])
    })
    const store = await openStore(join(home, 'faultline.db'))
    onTestFinished(store.close)
    await eventually(async () => expect(await store.windows.latestEndMs(ENVIRONMENT)).toBe(TO_MS))
    const stored = await store.windows.between(ENVIRONMENT, FROM_MS, TO_MS)
    expect(countsByService(stored)).toEqual(countsByService(offline.closeThrough(TO_MS)))

    await eventually(() => {
      const lines = parseLines(printed())
      expect(lines).toContainEqual({ incidentId: open.id, sequence: 1, service: 'catalog', resolved: false })
      expect(lines).toContainEqual(expect.objectContaining({ incidentId: open.id, resolved: true }))
      expect(lines).toContainEqual({ alert: 'Slow', status: 'diagnosed', service: 'catalog' })
    })
    expect(printed()).not.toContain('error')
    for (const [topic, name, id] of [
      ['release.diagnoses', 'Diagnosis', 'incidentId'],
      ['release.enriched-alerts', 'EnrichedAlert', 'alertId'],
    ] as const) {
      for (const { value } of await read(topic))
        expect(release.frozenSchema(name).fromBuffer(value)[id]).toMatch(/^[\w-]+$/)
    }
    expect(await read(names.topics.deadLetters)).toEqual([])
    expect(await callRoutes(url, resolved.id)).toMatchObject(release.jsonFixture('routes.json'))
  })
})
