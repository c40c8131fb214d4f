import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest'
import { liveSources } from '../../importers/sources/live.js'
import { Config } from '../../schemas/config/config.js'
import { fillLongMemory } from '../../service/analysis/long-memory.js'
import { Sentinel } from '../../streams/sentinel/sentinel.js'
import { minute, simulate, summarize } from '../analysis/simulation.js'
import { faultline } from '../cli/faultline.js'
import { lasting, toolsOn } from '../tools/scenario.js'
import { testStore } from '../workflows/scenario.js'
import { hasServers, startJaeger, startPrometheus } from './servers.js'
import { serve, serveLoki } from './stand-ins.js'

const RECORDS = simulate({ minutes: 20, load: () => 15, faults: lasting(['errors', 'billing']) })
const ASK = ['--ask', 'what broke between 00:15 and 00:20 on 2024-03-01?', '--json']
const home = mkdtempSync(join(tmpdir(), 'faultline-sources-'))

/** Two days of cAdvisor's figures, scraped every 30 s. `stock` uses a tenth of a core, and from minute 16 a whole one. */
function cadvisor(): string[] {
  const minutes = Array.from({ length: 2 * (2 * 1440 + 20) }, (_, index) => index / 2 - 2 * 1440 + 0.1)
  return ['billing', 'stock', 'stock-db'].flatMap((name) => {
    const labels = `{job="kubelet",namespace="shop",pod="${name}-7d9f8b6c5d-bcdf2",container="main"}`
    const cpu = (at: number) => 6 * (at + 3000) + (name === 'stock' ? 54 * Math.max(0, at - 16) : 0)
    return [
      ...minutes.map((at) => `container_cpu_usage_seconds_total${labels} ${cpu(at)} ${minute(at) / 1000}`),
      ...minutes.map((at) => `container_memory_working_set_bytes${labels} 2e8 ${minute(at) / 1000}`),
    ]
  })
}

describe.runIf(hasServers())('with a real Prometheus and a real Jaeger', () => {
  const servers: Record<string, { url: string; stop(): Promise<void> }> = {}
  beforeAll(async () => {
    servers.prometheus = await startPrometheus(home, cadvisor())
    servers.jaeger = await startJaeger(RECORDS.filter((record) => record.signal === 'span'))
  }, 180_000)
  afterAll(async () => {
    for (const { stop } of Object.values(servers)) await stop()
    rmSync(home, { recursive: true })
  })
  const configOf = (prometheus = {}) =>
    Config.parse({
      sources: { prometheus: { url: servers.prometheus.url, ...prometheus }, jaeger: { url: servers.jaeger.url } },
    })

  test('diagnose finds a cause in Prometheus, and names a Loki that is down', async () => {
    const loki = await serve((_, response) => void response.writeHead(503).end('too many unhealthy instances'))
    const { stdout, code } = await faultline(
      home,
      'diagnose',
      '--prometheus',
      `${servers.prometheus.url}/graph`,
      '--loki',
      loki.url,
      '-n',
      'shop',
      ...ASK,
    )
    expect([code, JSON.parse(stdout)]).toMatchObject([
      0,
      {
        causes: [{ service: 'stock', family: 'cpu' }],
        degraded: [`Loki at ${loki.url} answered 503: too many unhealthy instances`],
      },
    ])
  })

  test('diagnose finds a cause in Jaeger and Loki', async () => {
    const loki = await serveLoki(RECORDS)
    const { stdout } = await faultline(home, 'diagnose', '--jaeger', servers.jaeger.url, '--loki', loki.url, ...ASK)
    const { causes, evidence, degraded } = JSON.parse(stdout)
    expect([causes[0].service, degraded]).toEqual(['billing', []])
    expect(evidence.map(({ modality }) => modality)).toEqual(expect.arrayContaining(['trace', 'log']))
  })

  test('diagnose says so if the address is of another server, or the range is empty', async () => {
    expect(await faultline(home, 'diagnose', '--loki', servers.prometheus.url, ...ASK)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(`Loki at ${servers.prometheus.url} answered 404`),
    })
    expect(await faultline(home, 'diagnose', '--prometheus', servers.prometheus.url)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('has nothing in this range'),
    })
  })

  test('the tools fetch the metrics and the traces that the store lacks', async () => {
    const logs = summarize(RECORDS.filter(({ signal }) => signal === 'log'))
    const { call } = await toolsOn(logs, liveSources(configOf()))
    const cpu = await call('get_series', { service: 'stock', role: 'cpu' })
    expect([cpu.evidence, cpu.degraded]).toMatchObject([
      [{ service: 'stock', baseline: 0.1, observed: 1, unit: 'cores' }],
      [],
    ])
    expect(await call('get_series', { service: 'a"}\\(' })).toMatchObject({
      error: expect.stringMatching(/^nothing is/),
      degraded: [],
    })
    const trace = await call('get_trace', { service: 'billing' })
    expect([trace.evidence[0], trace.degraded]).toMatchObject([{ service: 'billing', role: 'errors' }, []])
    expect(await call('get_trace', { traceId: 'abc' })).toMatchObject({
      error: expect.stringMatching(/not found/),
      degraded: [],
    })
  })

  test("a first start fills the long memory, and leaves no readings to be taken for the sentinel's own", async () => {
    const store = await testStore()
    const [first] = summarize(RECORDS)
    const log = { info: vi.fn(), warn: vi.fn(), error: vi.fn() }
    const fill = (config = configOf({ backfill: '30h' })) =>
      fillLongMemory({ store, config, log, stopping: new AbortController().signal }, first)
    const down = await serve((_, response) => void response.writeHead(502).end())
    await fill(configOf({ url: down.url }))
    expect(log.warn.mock.calls).toMatchObject([
      [{ reason: `Prometheus at ${down.url} answered 502` }, expect.any(String)],
    ])

    await fill()
    await new Sentinel({ store, config: configOf() }).observe(first)
    await fill()
    expect(log.info.mock.calls).toMatchObject([[{ environment: 'prod', hours: 30 }, expect.any(String)]])
    const all = { environment: 'prod', fromMs: 0, toMs: minute(1) }
    expect(await store.series.windows('prod', minute(1), 10)).toHaveLength(1)
    const [, hours] =
      [...(await store.series.rollups(all))].find(([key]) => /\bstock[^-].*container_cpu/.test(key)) ?? []
    expect(hours?.map(({ startMs, median }) => [startMs, median.toFixed(3)])).toEqual(
      Array.from({ length: 30 }, (_, hour) => [minute(60 * (hour - 30)), '0.100']),
    )
  })

  test('past its limit on samples, Prometheus is read in part, and what was left out is named', async () => {
    const [source] = liveSources(configOf({ maxSamples: 400 }))
    const [names, degraded] = [new Set<unknown>(), [] as string[]]
    await source.read(
      { fromMs: minute(-30), toMs: minute(20) },
      {
        add: (records) => names.add('name' in records[0] && records[0].name),
        degrade: (message) => degraded.push(message),
      },
    )
    expect([...names]).toEqual(['container_cpu_usage_seconds_total'])
    expect(degraded).toEqual([expect.stringContaining('container_memory_working_set_bytes')])
  })
})
