import { expect, onTestFinished, test } from 'vitest'
import { ClusterUpdate } from '../../schemas/cluster-state.js'
import { Config } from '../../schemas/config/config.js'
import { resourceOf } from '../../schemas/resource.js'
import type { TelemetryRecord } from '../../schemas/telemetry.js'
import { openStore } from '../../store/store.js'
import { clusterMarker } from '../../streams/cluster/marker.js'
import { ClusterReporter } from '../../streams/cluster/reporter.js'
import { updateMessages } from '../../streams/cluster/updates.js'
import { MAX_MESSAGE_BYTES } from '../../streams/pipeline/messages.js'
import { Summarizer } from '../../streams/summarizer/summarizer.js'
import { app, crashing, NOW, object, parsed, podOf, type Raw } from './objects.js'
import { cart } from './scenes.js'

const config = Config.parse({})
const at = (seconds: number) => NOW + seconds * 1000

function update(seconds: number, changed: Raw[], rest: Partial<ClusterUpdate> = {}): ClusterUpdate {
  return {
    environment: 'default',
    atMs: at(seconds),
    changed: changed.map(parsed),
    deleted: [],
    sync: { fromMs: at(1), listed: [] },
    ...rest,
  }
}

function windowOf(minute: number, ...records: TelemetryRecord[]) {
  const summarizer = new Summarizer({ windowMs: 60_000, limits: config.limits })
  for (const record of [clusterMarker('default', at(60 * minute + 1), 1), ...records]) summarizer.add(record)
  return summarizer.closeThrough(at(60 * minute + 60))[0] ?? expect.fail()
}

async function storeWith(...updates: ClusterUpdate[]) {
  const store = await openStore(':memory:')
  onTestFinished(store.close)
  const reporter = new ClusterReporter(store, config)
  for (const each of updates) await reporter.add(each)
  return { store, reporter }
}

const selecting = (name: string, seconds: number) =>
  cart({
    service: { metadata: { updatedAt: new Date(at(seconds)).toISOString() }, spec: { selector: { app: name } } },
  }).slice(-1)

test('a window gets the state at its end, whatever has come since and across a restart', async () => {
  const { store, reporter } = await storeWith(
    update(1, cart()),
    update(110, selecting('kart', 105)),
    update(170, []),
    update(230, selecting('cart', 225)),
  )
  const faults = []
  for (const minute of [0, 1, 2, 3, 9]) {
    const window = await reporter.complete(windowOf(minute))
    expect(await new ClusterReporter(store, config).complete(windowOf(minute))).toEqual(window)
    expect([window.metrics, window.placements]).toEqual([[], []])
    faults.push(window.cluster?.faults.map(({ reason, confidence }) => `${reason} ${confidence}`))
  }
  // Too new to be sure of, settled, mended, and at last unknown, since the watch has gone silent.
  expect(faults).toEqual([[], ['service-selector 0.5'], ['service-selector 0.88'], [], undefined])
})

test("a crash is explained by an earlier window's log, under the pod's name", async () => {
  const { store, reporter } = await storeWith(update(1, cart(crashing())), update(170, []))
  const resource = resourceOf({ service: 'basket-api', instance: podOf('cart'), namespace: 'shop' })
  const text = 'FATAL: password authentication failed for user "cart"'
  await store.windows.put(
    windowOf(0, { signal: 'log', timeUs: at(5) * 1000, resource, severity: 21, text, traceId: '', spanId: '' }),
  )
  expect((await reporter.complete(windowOf(2))).cluster?.faults).toMatchObject([
    { component: 'cart', reason: 'credentials-rejected' },
  ])
})

test('the store gives objects by kind, namespace, name and time, and forgets what a new full listing lacks', async () => {
  const deleted = [{ kind: 'Service' as const, namespace: 'shop', name: 'cart' }]
  const relisted = { sync: { fromMs: at(30), listed: [] } }
  const { store } = await storeWith(
    update(1, [...cart(), ...app('mail', { namespace: 'post' })]),
    update(20, [], { deleted }),
    update(30, app('search'), relisted),
    update(40, app('unfinished'), { sync: undefined }),
  )
  const services = async (query: object) =>
    (await store.cluster.find('default', { kind: 'Service', ...query })).map(({ metadata }) => metadata.name)
  expect(await services({ atMs: at(10) })).toEqual(['mail', 'cart'])
  expect(await services({ atMs: at(10), namespace: 'shop', name: 'cart' })).toEqual(['cart'])
  expect(await services({ atMs: at(25) })).toEqual(['mail'])
  await store.cluster.prune('default', at(35))
  expect([await services({ atMs: at(10) }), await services({})]).toEqual([[], ['search']])
})

test('a large update is cut into messages that Kafka takes, of which the last completes it', () => {
  const big = (name: string, chars: number) =>
    JSON.stringify(parsed(object('ConfigMap', name, { data: { a: 'é'.repeat(chars) } })))
  const changed = [...Array.from({ length: 20 }, (_, index) => big(`map-${index}`, 50_000)), big('huge', 500_000)]
  const deleted = Array.from({ length: 2500 }, (_, index) => ({
    kind: 'Pod' as const,
    namespace: 'shop',
    name: `pod-${index}`,
  }))
  const oversized: number[] = []
  const messages = [
    ...updateMessages({ ...update(1, []), changed, deleted }, { topic: 'topic', partition: 0 }, (bytes) =>
      oversized.push(bytes),
    ),
  ]
  const parts = messages.map(({ value }) => ClusterUpdate.parse(JSON.parse(value.toString())))
  expect(Math.max(...messages.map(({ value }) => value.length))).toBeLessThan(MAX_MESSAGE_BYTES)
  expect([
    parts.flatMap((part) => part.changed).length,
    parts.flatMap((part) => part.deleted),
    oversized.length,
  ]).toEqual([20, deleted, 1])
  expect(parts.findIndex(({ sync }) => sync)).toBe(parts.length - 1)
})
