import { expect, test } from 'vitest'
import { Glance, latestOf, withoutWindows } from '../../analysis/memory/framed-series.js'
import { SeriesBuffer } from '../../analysis/memory/series-buffer.js'
import type { Observation, Signal } from '../../schemas/series.js'
import type { Series, SeriesStore } from '../../schemas/series-query.js'
import { testStore } from '../workflows/scenario.js'

const environment = 'prod'
const at = (step: number) => Date.UTC(2025, 0, 6) + step * 60_000
const windowAt = (step: number) => ({ startMs: at(step), endMs: at(step + 1) })
const range = (from: number, to: number) => ({ environment, fromMs: at(from), toMs: at(to) })
const pods = [{ instance: 'cart-1', value: 0.1, count: 2 }]

function observe(step: number, key: string, modality: Signal['modality'] = 'trace', details = {}): Observation {
  const signal = {
    key,
    entity: 'cart',
    modality,
    role: 'whole',
    scale: 'amount',
    harmful: 'up',
    name: '',
    unit: '',
  } as const
  return { signal, reading: { ...windowAt(step), value: step / 3, count: step, ...details } }
}

async function fill(store: SeriesStore, from: number, to: number, othersIn = (_: number): string[] => []) {
  for (let step = from; step < to; step++) {
    await store.append(environment, windowAt(step), [
      observe(step, 'a', 'trace', { pods, traceId: `trace ${step}`, sample: 'slow' }),
      observe(step, 'b', 'event', { pods }),
      ...othersIn(step).map((key) => observe(step, key)),
    ])
  }
}

const unpacked = (all: readonly Series[] = []) => all.map(({ signal, readings }) => ({ key: signal.key, readings }))

test('among very many signals, only recent readings and events have details, from the store as from memory', async () => {
  const many = Array.from({ length: 19_998 }, (_, n) => `many ${n}`)
  const [buffer, { series }] = [new SeriesBuffer(), await testStore()]
  for (const each of [buffer, series]) await fill(each, 0, 35, (step) => (step === 0 ? many : []))
  const stored = await series.read(range(0, 35))
  const [traced, placed] = stored
  expect(stored).toHaveLength(20_000)
  expect(traced.readings.map(({ traceId }) => traceId).slice(4, 6)).toEqual([undefined, 'trace 5'])
  expect(traced.readings[4]).toStrictEqual({ ...windowAt(4), value: 4 / 3, count: 4 })
  expect(placed.readings[0].pods).toEqual(pods)
  expect(unpacked(buffer.readWhole(range(0, 35))?.slice(0, 3))).toEqual(unpacked(stored.slice(0, 3)))
  expect(unpacked(buffer.all(environment).slice(0, 3))).toEqual(unpacked(stored.slice(0, 3)))
  // A narrow query has all its details, and only the store still holds them.
  expect(buffer.readWhole({ ...range(0, 35), keys: ['a'] })).toBeUndefined()
  expect((await series.read({ ...range(0, 35), keys: ['a'] }))[0].readings[0].traceId).toBe('trace 0')
})

test('a store reads from a buffer only what that holds and the store has too', async () => {
  const [buffer, store] = [new SeriesBuffer({ windows: 60, spareWindows: 2 }), await testStore()]
  await fill(store.series, 0, 69)
  await fill(buffer, 0, 70, () => ['only in the buffer'])
  store.readThrough(environment, buffer, at(69))
  const count = async (from: number, to: number) => (await store.series.read(range(from, to))).length
  expect([await count(8, 69), await count(7, 69), await count(8, 70)]).toEqual([3, 2, 2])
  expect(buffer.all(environment)[0].readings).toHaveLength(60)
})

test("a new signal that takes a forgotten one's slot has none of its readings, and an earlier answer stays", async () => {
  const buffer = new SeriesBuffer({ windows: 1 })
  const others = (step: number) => (step === 0 ? ['gone'] : step === 62 ? ['new'] : [])
  await fill(buffer, 0, 2, others)
  const earlier = await buffer.read(range(0, 2))
  await fill(buffer, 2, 63, others)
  const endsOf = (all: readonly Series[]) =>
    unpacked(all.slice(2)).map(({ key, readings }) => [key, readings.map(({ endMs }) => endMs)])
  expect(endsOf(buffer.all(environment))).toEqual([['new', [at(63)]]])
  expect(endsOf(earlier)).toEqual([['gone', [at(1)]]])
})

test('after a restart, new signals take only slots that no loaded signal has', async () => {
  const [unbroken, restarted] = [new SeriesBuffer({ windows: 60 }), new SeriesBuffer({ windows: 60 })]
  const { series } = await testStore()
  const others = (step: number) => (step === 0 ? ['a gone'] : step === 65 ? ['new', 'newer'] : [])
  for (const each of [unbroken, series]) await fill(each, 0, 65, others)
  await restarted.load(environment, series)
  for (const each of [unbroken, restarted]) await fill(each, 65, 66, others)
  expect(unpacked(restarted.all(environment))).toEqual(unpacked(unbroken.all(environment)))
  expect(restarted.all(environment)).toHaveLength(4)
})

test('a glance, the latest readings and a series without some windows agree with the unpacked readings', async () => {
  const buffer = new SeriesBuffer()
  await fill(buffer, 0, 6, (step) => (step % 4 === 1 ? ['sparse'] : []))
  const glance = new Glance()
  const framed = buffer.all(environment)
  for (const series of framed) {
    const { length, startsMs, endsMs, values, lastCount } = glance.at(series)
    expect(Array.from({ length }, (_, at) => [startsMs[at], endsMs[at], values[at]])).toEqual(
      series.readings.map(({ startMs, endMs, value }) => [startMs, endMs, value]),
    )
    expect(lastCount).toBe(series.readings.at(-1).count)
    expect(latestOf(series, 2)).toEqual(series.readings.slice(-2))
  }
  const left = new Set([at(2), at(6)])
  const plain = framed.map(({ signal, readings }) => ({ signal, readings }))
  expect(unpacked(withoutWindows(framed, left))).toEqual(unpacked(withoutWindows(plain, left)))
  expect(withoutWindows(framed, left).map(({ readings }) => readings.length)).toEqual([4, 4])
})
