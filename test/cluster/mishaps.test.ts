import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, rmSync, writeFileSync } from 'node:fs'
import { type AddressInfo, connect, createServer, type Socket } from 'node:net'
import { join, resolve } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import kafkajs from 'kafkajs'
import { expect, it, onTestFinished } from 'vitest'
import { findOnPath } from '../../io/install.js'
import { Config } from '../../schemas/config/config.js'
import { otlpSender } from '../../streams/ingest/sender.js'
import { findStalledConsumer } from '../../streams/kafka/progress.js'
import { diagnosisFormat } from '../../streams/pipeline/public-topics.js'
import { counts, exactCounts, START_MS, traffic } from '../pipeline/telemetry.js'
import { testStore } from '../workflows/scenario.js'
import { eventually, installation, SAMPLE } from './installation.js'
import { describeWithCluster, kafkaAddress, temporalAddress } from './services.js'

const HOUR_MS = 3_600_000

async function adminClient() {
  const admin = new kafkajs.Kafka({ brokers: [kafkaAddress], logLevel: kafkajs.logLevel.NOTHING }).admin()
  await admin.connect()
  onTestFinished(() => admin.disconnect())
  return admin
}

/** An installation in which only the sender's marks close windows. */
async function marked(kafkaSettings = {}) {
  const site = await installation({ idleTimeout: '1h', lateness: '0s', partitions: 1, ...kafkaSettings })
  const store = await testStore(join(site.home, 'faultline.db'))
  return {
    ...site,
    store,
    async sendWindow(index: number) {
      const sender = await otlpSender(site.kafka, site.names)
      for (const second of [10 * index, 10 * index + 5]) await sender.send(traffic(second, second + 5))
      await sender.mark(START_MS + 10_000 * (index + 1))
    },
    expectWindows: (count: number) =>
      eventually(async () =>
        expect((await store.windows.between('default', 0, 2 * START_MS)).map(counts)).toEqual(exactCounts(10 * count)),
      ),
  }
}

/** A loopback relay to the shared Temporal server, which can be cut. */
async function temporalRelay() {
  const [host, port] = temporalAddress.split(':')
  const sockets = new Set<Socket>()
  let isCut = false
  const server = createServer((client) => {
    if (isCut) return void client.destroy()
    const upstream = connect(Number(port), host)
    for (const socket of [client, upstream]) sockets.add(socket.on('error', () => {}))
    client.pipe(upstream).pipe(client)
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => void server.close())
  return {
    address: `127.0.0.1:${(server.address() as AddressInfo).port}`,
    cut(value: boolean) {
      isCut = value
      for (const socket of sockets) socket.destroy()
    },
  }
}

describeWithCluster('mishaps', () => {
  it('follows added partitions, makes deleted topics again, reports lost messages, and refuses another window', async () => {
    const { expectWindows, faultline, kafka, names, read, run, sendWindow } = await marked()
    const admin = await adminClient()
    const { deadLetters, diagnoses } = names.topics
    const asReleased = ['retention.ms', 'segment.ms'].map((name) => ({ name, value: String(6 * HOUR_MS) }))
    await admin.createTopics({ topics: [{ topic: deadLetters, configEntries: asReleased }], waitForLeaders: false })
    const service = await run('--roles', 'summarizer,sentinel', '--window', '10s')
    const resource = {
      type: kafkajs.ConfigResourceTypes.TOPIC,
      name: deadLetters,
      configNames: ['retention.ms', 'segment.ms'],
    }
    const { resources } = await admin.describeConfigs({ resources: [resource], includeSynonyms: false })
    const [retentionMs, segmentMs] = resources[0].configEntries.map(({ configValue }) => Number(configValue))
    expect(retentionMs + segmentMs).toBeLessThan(6 * HOUR_MS - 600_000)

    await sendWindow(0)
    await expectWindows(1)

    await admin.createPartitions({ topicPartitions: [{ topic: names.otlp.traces, count: 2 }] })
    await admin.deleteTopics({ topics: [names.otlp.logs] })
    await eventually(async () => {
      expect(await kafka.extents(names.otlp.metrics)).toHaveLength(1)
      expect(service.logged('made a deleted topic again')).toMatchObject({ topic: names.otlp.logs })
      const positions = await kafka.positions(names.groups.router, names.otlp.traces)
      expect(positions.map(({ metadata }) => metadata)).toEqual([expect.any(String), expect.any(String)])
      expect(service.log().filter(({ group }) => group === names.groups.summarizer)).not.toEqual([])
    })
    await sendWindow(1)
    await expectWindows(2)

    process.kill(service.pid, 'SIGSTOP')
    try {
      // The first message ends the fetch that is waiting, and the others are removed unread.
      const message = { topic: names.otlp.metrics, partition: 0, value: Buffer.alloc(0) }
      await kafka.write([message])
      await sleep(1000)
      await kafka.write([message, message, message])
      await admin.deleteTopicRecords({ topic: message.topic, partitions: [{ partition: 0, offset: '-1' }] })
    } finally {
      process.kill(service.pid, 'SIGCONT')
    }
    await eventually(async () => {
      const announced = (await read(diagnoses)).map(diagnosisFormat.read).flatMap(({ missing }) => missing)
      expect(announced).toContain(`The topic ${names.otlp.logs} was deleted, with any messages that had not been read.`)
      expect(announced).toContainEqual(expect.stringMatching(/retention removed unread messages of \S+\.m: [34]\./))
    })

    // Last, because it makes the summarizer rejoin, which would then see a changed topic without logging the change.
    await sendWindow(2)
    await expect(faultline('run', '--roles', 'summarizer', '--window', '5s', '--port', '0')).rejects.toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/a window of 5s, but \S+ is running with 10s/),
    })
    await sendWindow(3)
    await expectWindows(4)
    expect(await service.stop('SIGTERM')).toBe(0)
  })

  it('names the topic that is missing, a partition that is, and the consumer that is not reading', async () => {
    const { kafka, names, prefix } = await installation()
    const pipeline = { ...names, config: Config.parse({}), windowMs: 10_000, mode: 'live' } as const
    await kafka.prepare(pipeline)
    const write = (topic: string, partition = 0) => kafka.write([{ topic, partition, value: Buffer.alloc(0) }])
    await expect(write(`${prefix}.absent`)).rejects.toThrow(`there is no topic ${prefix}.absent`)
    await expect(kafka.extents(`${prefix}.absent`)).rejects.toThrow(`there is no topic ${prefix}.absent`)
    await expect(write(names.topics.summaries, 1)).rejects.toThrow()

    const stalled = () => findStalledConsumer(kafka, pipeline, Date.now() + 1000)
    expect(await stalled()).toBeUndefined()
    const inputs = { sentinel: names.topics.summaries, summarizer: names.topics.records, router: names.otlp.logs }
    for (const [consumer, topic] of Object.entries(inputs)) {
      await write(topic)
      expect(await stalled()).toBe(consumer)
    }
  })

  it('keeps detecting and diagnosing while Temporal is down, and tells it once it is back', async () => {
    const { faultline, runWith, store } = await marked()
    const relay = await temporalRelay()
    const service = await runWith({ FAULTLINE__TEMPORAL__ADDRESS: relay.address }, '--window', '10s')
    relay.cut(true)
    await faultline('send', SAMPLE)
    await eventually(async () =>
      expect((await service.incidents()).map(({ causes }) => causes[0]?.service)).toEqual([
        'prices',
        'catalog',
        'payments',
      ]),
    )
    expect(await store.incidents.due()).toHaveLength(3)
    relay.cut(false)
    await eventually(async () => expect(await store.incidents.due()).toEqual([]))
  })

  it('needs Temporal for its first start, and starts again without it', async () => {
    const { expectWindows, runWith, sendWindow, startWith } = await marked()
    const relay = await temporalRelay()
    const settings = [{ FAULTLINE__TEMPORAL__ADDRESS: relay.address }, '--window', '10s'] as const
    relay.cut(true)
    await expect(startWith(...settings)).rejects.toThrow(/cannot use Temporal/)
    relay.cut(false)
    const first = await runWith(...settings)
    await sendWindow(0)
    await expectWindows(1)
    await first.stop('SIGTERM')

    relay.cut(true)
    const second = await startWith(...settings)
    await sendWindow(1)
    await expectWindows(2)
    expect(second.logged('a connection is down')).toMatchObject({ part: 'temporal' })
    relay.cut(false)
    await second.untilReady()
    expect(await second.stop('SIGTERM')).toBe(0)
  })

  it.skipIf(!findOnPath('prlimit'))(
    'outlasts an analysis that blocks, and is unready while its store is full',
    async () => {
      const { expectWindows, home, kafka, names, runWith, sendWindow } = await marked({ sessionTimeout: '4s' })
      const preload = { NODE_OPTIONS: `--import=${resolve('test/cluster/stall-analysis.mjs')}` }
      const service = await runWith(preload, '--roles', 'summarizer,sentinel,console', '--window', '10s')
      const readiness = async () => (await fetch(`${service.url}/readyz`)).json()
      writeFileSync(join(home, 'stall'), '')
      try {
        await sendWindow(0)
        await eventually(() => expect(existsSync(join(home, 'stalled'))).toBe(true))
        await sleep(5000)
        expect(await kafka.memberCount(names.groups.sentinel)).toBe(1)
        expect(await readiness()).toMatchObject({ ready: true })
        const post = { method: 'POST', headers: { 'content-type': 'application/json' }, body: '{"resourceLogs":[]}' }
        expect((await fetch(`${service.url}/v1/logs`, post)).status).toBe(200)
      } finally {
        rmSync(join(home, 'stall'))
      }
      await expectWindows(1)

      const limitFileSize = (bytes: string) => execFileSync('prlimit', [`--pid=${service.pid}`, `--fsize=${bytes}:`])
      limitFileSize('0')
      await sendWindow(1)
      await eventually(async () => expect((await readiness()).waitingFor).toContain('store'))
      expect(service.logged('a connection is down').reason).toMatch(/cannot write to the store .* full/)
      limitFileSize('unlimited')
      await expectWindows(2)
    },
  )
})
