import { expect, test } from 'vitest'
import { SeriesBuffer } from '../../analysis/memory/series-buffer.js'
import type { Observation, Signal } from '../../schemas/series.js'
import { DAY_MS, HOUR_MS, type Series, type SeriesStore } from '../../schemas/series-query.js'
import { testStore } from '../workflows/scenario.js'
import type { Engine } from './contract.js'

const START_MS = Date.UTC(2025, 0, 6)
const STEP_MS = 600_000
const at = (step: number) => START_MS + step * STEP_MS
const windowAt = (step: number) => ({ startMs: at(step), endMs: at(step + 1) })
const environment = 'prod'
const ALWAYS = { environment, fromMs: -Infinity, toMs: Infinity }

function observe(step: number, key: string, value: number, fields: Partial<Signal> = {}, details = {}): Observation {
  const meaning = { modality: 'metric', role: 'cpu', scale: 'amount', harmful: 'up', name: key, unit: '' } as const
  return {
    signal: { key, entity: 'cart', ...meaning, ...fields },
    reading: { ...windowAt(step), value, count: step, ...details },
  }
}

/** Has a gap, a sparse signal, a limit that changes, odd text, and more signals than one block holds. */
async function fill(store: SeriesStore, from = 0, to = 27) {
  for (let step = from; step < to; step++) {
    if (step >= 15 && step < 23) continue
    const pods = [{ instance: 'cart-1', value: 0.1, count: 1.5 }]
    const observations = [
      observe(step, 'cpu', step / 3, { exhaustedAt: step < 8 ? 2 : 4 }, { pods }),
      observe(step, 'call', 1e-9 * step, { entity: 'db', caller: 'cart' }),
      observe(step, `long\0${'é'.repeat(5000)}`, -step, { entity: 'x\0y' }, { sample: 'a\0"b', atMs: at(step) + 1 }),
      ...(step % 6 === 1 ? [observe(step, 'errors', 5, { sparse: true }), observe(step, 'errors', 9)] : []),
      ...Array.from({ length: step < 2 ? 1100 : 0 }, (_, n) => observe(step, `many${n}`, n, { entity: `e${n}` })),
    ]
    await store.append(environment, { ...windowAt(step), troubled: step % 8 ? [] : ['db'] }, observations, { step })
  }
}

const unpacked = (all: readonly Series[]) => all.map(({ signal, readings }) => ({ signal, readings }))

export function seriesContract({ place }: Engine) {
  test('series come back exactly as from memory, whatever is asked', async () => {
    const [location, buffer] = [await place(), new SeriesBuffer()]
    await fill(buffer)
    await fill((await testStore(location)).series, 0, 9)
    await fill((await testStore(location)).series, 4)
    const { series } = await testStore(location)
    const filters = [
      {},
      { keys: ['cpu', 'many1099', 'absent'] },
      { entities: ['cart'] },
      { keys: [] },
      { environment: 'other' },
    ]
    for (const range of [ALWAYS, { environment, fromMs: at(1), toMs: at(7) }]) {
      for (const filter of filters) {
        const query = { ...range, ...filter }
        expect(unpacked(await series.read(query))).toEqual(unpacked(await buffer.read(query)))
        if ('entities' in filter) continue
        expect(await series.rollups({ ...range, ...filter })).toEqual(await buffer.rollups({ ...range, ...filter }))
      }
    }
    expect(await series.windows(environment, at(24), 3)).toEqual([windowAt(13), windowAt(14), windowAt(23)])
    expect(await series.checkpoint(environment)).toEqual({ throughMs: at(27), state: { step: 26 } })

    const early = await series.read({ environment, fromMs: at(5), toMs: at(7), entities: ['cart'] })
    expect(early.map(({ signal, readings }) => [signal.key, signal.exhaustedAt, readings.length])).toEqual([
      ['call', undefined, 2],
      ['cpu', 2, 2],
    ])
    const rollups = await series.rollups(ALWAYS)
    expect(rollups.get('errors')?.[0]).toEqual({
      startMs: at(0),
      readings: 6,
      min: 0,
      max: 5,
      median: 0,
      low: 0,
      high: 0,
      troubled: false,
    })
    expect(rollups.get('call')?.map(({ readings, troubled }) => [readings, troubled])).toEqual([
      [6, true],
      [6, true],
      [3, false],
      [1, false],
    ])
  })

  test('a buffer that is loaded from the store goes on as if it had never stopped', async () => {
    const { series } = await testStore(await place())
    const [unbroken, restarted] = [new SeriesBuffer({ windows: 2 }), new SeriesBuffer({ windows: 2 })]
    await fill(unbroken, 0, 10)
    await fill(series, 0, 10)
    await restarted.load(environment, series)
    for (const to of [10, 27]) {
      await fill(unbroken, 10, to)
      await fill(restarted, 10, to)
      expect(unpacked(restarted.all(environment))).toEqual(unpacked(unbroken.all(environment)))
      expect(restarted.recentWindows(environment)).toEqual(unbroken.recentWindows(environment))
      expect(await restarted.rollups(ALWAYS)).toEqual(await unbroken.rollups(ALWAYS))
      expect(await restarted.checkpoint(environment)).toEqual(await unbroken.checkpoint(environment))
    }
    expect(restarted.get(environment, 'cpu')?.readings).toHaveLength(3)
  })

  test('signals keep their readings after a rollback, and when two writers take turns', async () => {
    const location = await place()
    const [mine, theirs] = [await testStore(location), await testStore(location)]
    await mine.series.append(environment, windowAt(0), [observe(0, 'a', 1)], 'first')
    const failing = mine.atomically(async ({ series }) => {
      await series.append(environment, windowAt(1), [observe(1, 'b', 0)], 'undone')
      throw new Error('disk full')
    })
    await expect(failing).rejects.toThrow('disk full')
    await mine.series.append(environment, windowAt(1), [observe(1, 'b', 2)])
    await theirs.series.append(environment, windowAt(2), [observe(2, 'c', 3)])
    await mine.series.append(environment, windowAt(3), [observe(3, 'd', 4)])
    const read = await theirs.series.read(ALWAYS)
    expect(read.map(({ signal, readings }) => `${signal.key}=${readings.map(({ value }) => value)}`)).toEqual([
      'a=1',
      'b=2',
      'c=3',
      'd=4',
    ])
    expect(await theirs.series.checkpoint(environment)).toEqual({ throughMs: at(4), state: 'first' })
  })

  test('retention keeps 360 windows and two weeks of rollups, and a signal that it removed can return', async () => {
    const store = await testStore(await place(), { retention: { windows: HOUR_MS, incidents: HOUR_MS } })
    const later = (20 * DAY_MS) / STEP_MS
    const append = (step: number, key: string) =>
      store.series.append(environment, windowAt(step), [observe(step, key, 1)])
    await append(0, 'gone')
    await append(later / 2, 'old')
    for (let step = later; step < later + 361; step++) await append(step, 'busy')
    await store.prune(environment, at(later + 361))
    await append(later + 361, 'gone')
    const read = await store.series.read(ALWAYS)
    expect(read.map(({ signal, readings }) => [signal.key, readings.length])).toEqual([
      ['busy', 360],
      ['gone', 1],
    ])
    expect([...(await store.series.rollups(ALWAYS)).keys()].sort()).toEqual(['busy', 'old'])
  })
}
