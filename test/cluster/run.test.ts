import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { expect, it, onTestFinished } from 'vitest'
import type { TelemetryRecord } from '../../schemas/telemetry.js'
import { FORMAT_HEADER } from '../../schemas/topics.js'
import { openStore } from '../../store/store.js'
import { encodeOtlp } from '../../streams/ingest/otlp/encode.js'
import { otlpSender } from '../../streams/ingest/sender.js'
import { counts, exactCounts, logAt, START_MS, traffic } from '../pipeline/telemetry.js'
import { eventually, findings, installation, parseLines, SAMPLE } from './installation.js'
import { describeWithCluster } from './services.js'

async function storedCounts(home: string) {
  const store = await openStore(join(home, 'faultline.db'))
  onTestFinished(store.close)
  return async () => (await store.windows.between('default', 0, Number.MAX_SAFE_INTEGER)).map(counts)
}

async function post(url: string, records: TelemetryRecord[]) {
  for (const { signal, bytes } of encodeOtlp(records)) {
    const request = { method: 'POST', headers: { 'content-type': 'application/x-protobuf' }, body: bytes }
    expect((await fetch(`${url}/v1/${signal}`, request)).status).toBe(200)
  }
}

describeWithCluster('run', () => {
  it('counts everything exactly once after SIGKILL in mid-window', async () => {
    const { home, kafka, names, run } = await installation({ idleTimeout: '1h', lateness: '0s', sessionTimeout: '4s' })
    const killed = await run('--window', '10s')
    const sender = await otlpSender(kafka, names)
    async function send(fromSecond: number, toSecond: number) {
      for (let second = fromSecond; second < toSecond; second += 5) {
        await sender.send(traffic(second, second + 5))
        await sender.mark(START_MS + (second + 5) * 1000)
      }
    }
    await send(0, 55)
    // It has committed with five windows closed and half of the sixth in memory.
    await eventually(async () => {
      const extents = await kafka.extents(names.topics.records)
      for (const { partition, offset, metadata } of await kafka.positions(
        names.groups.summarizer,
        names.topics.records,
      )) {
        const readThrough = extents.find((extent) => extent.partition === partition)?.high
        expect(JSON.parse(metadata ?? '{}')).toMatchObject({ closedThroughMs: START_MS + 50_000, readThrough })
        expect(offset).toBeGreaterThan(0)
      }
    })
    // This much more is in flight or uncommitted when it dies.
    await send(55, 75)
    await killed.stop('SIGKILL')
    await send(75, 100)
    await run('--window', '10s')
    const stored = await storedCounts(home)
    await eventually(async () => expect((await stored()).length).toBeGreaterThanOrEqual(10))
    expect(await stored()).toEqual(exactCounts(100))
  })

  it('sets aside a poison record and a far-future one, loses nothing else, and answers MCP', async () => {
    const { home, kafka, names, read, run } = await installation({ idleTimeout: '6s', lateness: '1s' })
    const { url } = await run('--window', '10s')
    const poison = Buffer.from([0x0a, 0xff, 0xff])
    await kafka.write([{ topic: names.otlp.traces, partition: 0, value: poison }])
    await post(url, [logAt(Date.UTC(2099, 0))])
    await eventually(async () => expect(await kafka.extents(names.topics.deadLetters)).toMatchObject([{ high: 2 }]))
    // Newest first, and enough to reach every partition.
    for (const second of [25, 20, 15, 10, 5, 0]) await post(url, traffic(second, second + 5))

    const stored = await storedCounts(home)
    await eventually(async () => expect(await stored()).toEqual(exactCounts(30)))
    const client = new Client({ name: 'test', version: '1' })
    await client.connect(new StreamableHTTPClientTransport(new URL('/mcp', url)))
    const { content } = await client.callTool({ name: 'list_entities', arguments: {} }).finally(() => client.close())
    expect(content).toMatchObject([{ text: expect.stringMatching(/^workloads \(\d+\): /m) }])
    const letters = new Map(
      (await read(names.topics.deadLetters)).map((dead) => [dead.headers['faultline-place'], dead]),
    )
    expect(letters.get(`${names.otlp.traces}/0@0`)).toMatchObject({
      value: poison,
      headers: { 'faultline-reason': expect.stringContaining('OTLP') },
    })
    expect(letters.get(`${names.otlp.logs}/0@0`)?.headers['faultline-reason']).toContain('into the future')
  })

  it('publishes the incidents of a recording that is sent to it, and warns of a second copy', async () => {
    const { faultline, names, read, run } = await installation({ idleTimeout: '4s' })
    const offline = parseLines((await faultline('replay', SAMPLE, '--json', '--window', '10s')).stdout)
    expect(offline.length).toBeGreaterThan(0)
    const service = await run('--window', '10s')
    expect(await faultline('send', SAMPLE)).toMatchObject({
      stdout: expect.stringMatching(/^Sent [\d,]+ records/),
      stderr: '',
    })
    await eventually(async () => expect(findings(await service.incidents())).toEqual(findings(offline)))
    expect((await read(names.topics.diagnoses))[0].headers).toEqual({ [FORMAT_HEADER]: 'faultline.Diagnosis/1' })

    await eventually(async () => expect((await faultline('send', SAMPLE)).stderr).toContain('left out as late'))
    await eventually(() => expect(service.logged('left out records whose windows had already closed')).toBeDefined())
    expect(await service.stop('SIGTERM')).toBe(0)
  })

  it('--local keeps what it acknowledged when killed, and leaves no server behind', async () => {
    const { faultline, home, run } = await installation({
      idleTimeout: '5s',
      sessionTimeout: '4s',
    })
    const killed = await run('--local', '--window', '10s')
    await expect(faultline('run', '--local', '--port', '0')).rejects.toMatchObject({
      code: 2,
      stderr: expect.stringContaining('already running'),
    })
    await post(killed.url, traffic(0, 20))
    await killed.stop('SIGKILL')

    // Its broker can start only if the last one has let go of the folder.
    const restarted = await run('--local', '--window', '10s')
    const stored = await storedCounts(home)
    await eventually(async () => expect(await stored()).toEqual(exactCounts(20)))
    expect(await restarted.stop('SIGTERM')).toBe(0)
    expect(existsSync(join(home, 'local.json'))).toBe(false)
  })
})
