import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { mkdtemp, readFile, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { gunzipSync } from 'node:zlib'
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest'
// The built shop, because its services run as JavaScript in processes of their own.
import { type Receiver, SIGNALS, startReceiver } from '../../dist/examples/shop/recorder/receiver.js'
import { record } from '../../dist/examples/shop/recorder/record.js'
import { type Shop, startShop } from '../../dist/examples/shop/shop.js'
import { decodeOtlp } from '../../streams/ingest/otlp/decode.js'

const MAIN = 'dist/examples/shop/main.js'
const INSTRUMENTED = ['cart', 'catalog', 'checkout', 'payments', 'storefront']

const eventually = (check) => vi.waitFor(check, { timeout: 40_000, interval: 100 })
const servicesOf = (records) => [...new Set(records.map((record) => record.resource.service))].sort()

describe('a running shop', () => {
  const received = { traces: [], metrics: [], logs: [] }
  const spansOf = (service) => received.traces.filter((span) => span.resource.service === service)
  let receiver: Receiver
  let shop: Shop

  beforeAll(async () => {
    receiver = await startReceiver((signal, bytes) => received[signal].push(...decodeOtlp(signal, bytes).records))
    shop = await startShop({ otlpEndpoint: receiver.endpoint, requestsPerSecond: 20, metricIntervalMs: 500 })
  }, 60_000)

  afterAll(async () => {
    await shop?.stop()
    receiver?.close()
  })

  it('exports all three signals from every service but prices', async () => {
    await eventually(() => {
      for (const signal of SIGNALS) expect(servicesOf(received[signal])).toEqual(INSTRUMENTED)
    })
  })

  it('links logs to spans, and spans to their callers in other processes', async () => {
    await eventually(() => {
      const line = received.logs.find((log) => log.text.startsWith('Charged order'))
      const spanById = new Map(received.traces.map((span) => [span.spanId, span]))
      const chain = []
      for (let span = spanById.get(line.spanId); span; span = spanById.get(span.parentSpanId)) {
        chain.push(`${span.resource.service} ${span.kind}`)
      }
      expect(chain.join(', ')).toBe(
        'payments server, checkout client, checkout server, storefront client, storefront server',
      )
    })
  })

  it('fails requests while the errors fault is on, and recovers', async () => {
    expect(spansOf('payments').filter((span) => span.failed)).toEqual([])
    await shop.setFault('payments', 'errors')
    await eventually(() => {
      expect(servicesOf(received.traces.filter((span) => span.failed))).toEqual(['checkout', 'payments', 'storefront'])
    })
    await shop.clearFault('payments', 'errors')
    const seen = spansOf('payments').length
    await eventually(() => {
      const latest = spansOf('payments').slice(seen).slice(-12)
      expect(latest.map((span) => span.failed)).toEqual(Array(12).fill(false))
    })
  })

  it("shows a slow prices service in its caller's client spans", async () => {
    await shop.setFault('prices', 'slow')
    onTestFinished(() => shop.clearFault('prices', 'slow'))
    await eventually(() => {
      const calls = spansOf('catalog').filter((span) => span.peer === 'prices')
      expect(calls.slice(-10).filter((span) => span.durationUs > 240_000)).toHaveLength(10)
    })
  })

  it('burns CPU in the service that has the cpu fault', async () => {
    const userSeconds = (service) =>
      received.metrics.findLast(
        (point) =>
          point.resource.service === service && point.name === 'process.cpu.time' && point.labels.includes('user'),
      ).value
    await shop.setFault('cart', 'cpu')
    onTestFinished(() => shop.clearFault('cart', 'cpu'))
    // The storefront serves every request, so a healthy cart never overtakes it.
    await eventually(() => expect(userSeconds('cart')).toBeGreaterThan(userSeconds('storefront') + 0.5))
  })
})

describe('the command line', () => {
  async function launch() {
    const receiver = await startReceiver(() => {})
    const child = spawn(process.execPath, [MAIN, '--otlp', receiver.endpoint])
    onTestFinished(() => {
      child.kill('SIGKILL')
      receiver.close()
    })
    // The services share their parent's stderr, so it closes only when the last of them is gone.
    const allGone = once(child, 'close')
    const [banner] = await once(child.stdout, 'data')
    return { child, allGone, faultsUrl: /http:\S+\/faults/.exec(String(banner))[0] }
  }

  it('switches faults over HTTP and stops cleanly', async () => {
    const { child, allGone, faultsUrl } = await launch()
    const ask = async (method, path) => {
      const response = await fetch(`${faultsUrl}/${path}`, { method })
      return `${response.status} ${await response.text()}`
    }
    expect(await ask('PUT', 'cart/slow')).toBe('200 slow in cart: on\n')
    expect(await ask('DELETE', 'cart/slow')).toBe('200 slow in cart: off\n')
    expect(await ask('PUT', 'basket/slow')).toMatch(/^404 unknown service "basket"; choose from storefront/)
    child.kill('SIGTERM')
    expect(await allGone).toEqual([0, null])
  })

  it('leaves no service behind when it is killed', async () => {
    const { child, allGone } = await launch()
    child.kill('SIGKILL')
    expect(await allGone).toEqual([null, 'SIGKILL'])
  })

  it('refuses an endpoint that is no URL', () => {
    const { status, stderr } = spawnSync(process.execPath, [MAIN, '--otlp', 'nowhere'], { encoding: 'utf8' })
    expect([status, stderr]).toEqual([2, 'shop: the OTLP endpoint must be an http or https URL, not "nowhere"\n'])
  })
})

it('records length-prefixed exports and labels the fault that it switched on', async () => {
  const folder = await mkdtemp(join(tmpdir(), 'shop-'))
  onTestFinished(() => rm(folder, { recursive: true }))
  const steps = [{ durationMs: 100 }, { durationMs: 5000, inject: { service: 'cart', fault: 'errors' } }]
  await record(folder, { warmUpMs: 0, steps }, () => {})

  const spans = []
  let rest = gunzipSync(await readFile(join(folder, 'telemetry/traces.binpb.gz')))
  while (rest.length > 0) {
    const end = 4 + rest.readUInt32BE()
    spans.push(...decodeOtlp('traces', rest.subarray(4, end)).records)
    rest = rest.subarray(end)
  }
  expect(servicesOf(spans)).toContain('storefront')
  const label = JSON.parse(await readFile(join(folder, 'labels.jsonl'), 'utf8'))
  const quiet = JSON.parse(await readFile(join(folder, 'quiet.jsonl'), 'utf8'))
  expect(label).toMatchObject({ id: 'cart-errors', component: 'cart', family: 'code' })
  expect(quiet.to <= label.start).toBe(true)
})
