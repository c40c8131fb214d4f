import { describe, expect, test } from 'vitest'
import { unusualTogether } from '../../analysis/memory/agreement.js'
import { LongMemory } from '../../analysis/memory/recall.js'
import { recurs } from '../../analysis/memory/recurrence.js'
import { SeriesBuffer } from '../../analysis/memory/series-buffer.js'
import { timeLeft } from '../../analysis/memory/time-left.js'
import type { Signal } from '../../schemas/series.js'
import type { Series } from '../../schemas/series-query.js'

const START_MS = Date.UTC(2025, 0, 6)
const [HOUR, DAY] = [60, 1440]
const at = (minute: number) => START_MS + minute * 60_000
const noise = (minute: number) => ((minute * 7919) % 101) / 101

type Source = Partial<Signal> & { value(minute: number): number | undefined }

function signalOf({ value, ...fields }: Source, index = 0): Signal {
  const meaning = { modality: 'metric', role: 'cpu', scale: 'amount', harmful: 'up', name: '', unit: '' } as const
  return { key: `s${index}`, entity: 'cart', ...meaning, ...fields }
}

function seriesOf(source: Source, minutes: number): Series {
  const readings = Array.from({ length: minutes }, (_, minute) => {
    const value = source.value(minute)
    return value === undefined ? [] : { startMs: at(minute), endMs: at(minute + 1), value, count: 0 }
  })
  return { signal: signalOf(source), readings: readings.flat() }
}

/** The series of one entity after so many minutes. They are sampled twice an hour, and each minute of the last hour. */
async function remember(sources: Source[], minutes: number) {
  const buffer = new SeriesBuffer({ windows: 30 })
  const signals = sources.map(signalOf)
  for (let minute = 0; minute < minutes; minute += minute < minutes - HOUR ? 30 : 1) {
    const window = { startMs: at(minute), endMs: at(minute + 1) }
    const readings = sources.map(({ value }) => ({ ...window, value: value(minute) ?? 0, count: 0 }))
    const observations = readings.map((reading, index) => ({ signal: signals[index], reading }))
    await buffer.append('', { ...window, troubled: [] }, observations)
  }
  const memory = new LongMemory((key) => buffer.rollupsOf('', key))
  const series = buffer.all('')
  return { recalls: series.map((each) => memory.recall(each, at(minutes))), forecast: memory.forecast(series[0]) }
}

const during = (minute: number, from: number, length: number) => minute >= from && minute < from + length
const steady = (isHigh: (minute: number) => boolean): Source => ({
  value: (minute) => (isHigh(minute) ? 90 : 10) + noise(minute),
})

describe('the long memory', () => {
  const highFor = (length: number, end: number) => steady((minute) => minute >= end - length)

  test('is warming up for a day, and then says what is unusual and for how long', async () => {
    const [early] = (await remember([highFor(10, 20 * HOUR)], 20 * HOUR)).recalls
    expect([early.usual, early.beyond, early.score]).toEqual([undefined, undefined, 0])
    const [later] = (await remember([highFor(10, 3 * DAY)], 3 * DAY)).recalls
    expect(later.usual?.median).toBeCloseTo(10.5, 0)
    const summary = 'above its usual peaks of the last 3 days'
    expect(later.beyond).toEqual({ forMs: 10 * 60_000, confirmed: true, summary })
  })

  test('a nightly job is usual at its hour, and not at another', async () => {
    const scoreAt = async (end: number) => {
      const job = steady((minute) => during(minute % DAY, 2 * HOUR, HOUR) || minute >= end - 10)
      return (await remember([job], end)).recalls[0].score
    }
    expect(await scoreAt(5 * DAY + 3 * HOUR)).toBe(0)
    expect(await scoreAt(5 * DAY + 15 * HOUR)).toBeGreaterThan(10)
  })

  test.each([
    ['cpu', 14, false],
    ['cpu', 15, true],
    ['latency', 4, false],
    ['latency', 5, true],
  ])('among many signals, %s alone beyond its range for %i minutes is unusual: %s', async (role, length, isUnusual) => {
    const quiet = Array(9).fill(steady(() => false))
    const raised = { role, value: (minute: number) => (minute >= 26 * HOUR - length ? 30 : 10) + noise(minute) }
    const { recalls } = await remember([raised, ...quiet], 26 * HOUR)
    expect(unusualTogether(recalls)).toEqual(isUnusual ? [recalls[0]] : [])
  })

  test('several signals that agree are unusual at once', async () => {
    const sources = [...Array(2).fill(highFor(2, 26 * HOUR)), ...Array(8).fill(steady(() => false))]
    const { recalls } = await remember(sources, 26 * HOUR)
    expect(
      unusualTogether(recalls)
        .map(({ signal }) => signal.key)
        .sort(),
    ).toEqual(['s0', 's1'])
  })
})

describe('recent recurrence', () => {
  const job = steady((minute) => minute % 15 < 2)

  test('a job on a clock is known from its third run', () => {
    expect(recurs(seriesOf(job, 16))).toBeUndefined()
    expect(recurs(seriesOf(job, 31))).toEqual({ kind: 'clock', times: 2, summary: 'does this about every 15 minutes' })
  })

  test('irregular bursts are known, but not one that is far higher or longer', () => {
    const bursts = (minute: number) => [5, 12, 40].includes(minute) || minute >= 50
    expect(recurs(seriesOf(steady(bursts), 51))).toMatchObject({ kind: 'bursts', times: 3 })
    expect(recurs(seriesOf(steady(bursts), 55))).toBeUndefined()
    expect(recurs(seriesOf({ value: (minute) => (minute === 45 ? 150 : job.value(minute)) }, 46))).toBeUndefined()
    expect(recurs(seriesOf({ sparse: true, value: (minute) => (bursts(minute) ? 3 : undefined) }, 51))?.times).toBe(3)
  })

  test('waits end at a cap only if some did before, and none goes past it', () => {
    const waits = (before: number, now: number) =>
      seriesOf({ unit: 'ms', value: (minute) => (minute < 20 ? before : now) }, 60)
    expect(recurs(waits(4000, 55_000), waits(60_000, 60_100))).toMatchObject({ kind: 'cap', times: 20 })
    expect(recurs(waits(4000, 55_000), waits(20_000, 60_000))).toBeUndefined()
    expect(recurs(waits(4000, 55_000), waits(60_000, 90_000))).toBeUndefined()
  })
})

describe('the time left', () => {
  const minutesLeft = (value: (minute: number) => number, minutes: number, fields = {}) => {
    const forecast = timeLeft(seriesOf({ exhaustedAt: 1, value, ...fields }, minutes), [])
    return forecast && Math.round(forecast.leftMs / 60_000)
  }

  test('is forecast for a disk that fills, and for a heap that leaks between collections', () => {
    expect(minutesLeft((minute) => 8e9 * (1 - minute / 85), 46, { exhaustedAt: 0, harmful: 'down' })).toBe(40)
    expect(minutesLeft((minute) => 0.2 + minute / 300 + (minute % 5) / 50, 116)).toBe(125)
  })

  test.each<[string, (minute: number) => number]>([
    ['a sawtooth', (minute) => 0.3 + (minute % 50) / 90],
    ['a plateau', (minute) => Math.min(0.9, 0.3 + minute / 120)],
    ['a cache that warms', (minute) => 0.9 - 0.8 * Math.exp(-minute / 20)],
    ['noise', (minute) => 0.8 + noise(minute) / 10],
    ['a step', (minute) => (minute < 85 ? 0.3 : 0.9)],
  ])('is not forecast for %s', (_, value) => {
    for (let minutes = 85; minutes < 130; minutes++) expect(minutesLeft(value, minutes)).toBeUndefined()
  })

  test('rests on rollups for a slow fill, unless that takes days more or the disk is cleaned every night', async () => {
    const forecast = async (value: (minute: number) => number) =>
      (await remember([{ role: 'disk', exhaustedAt: 1, value }], 3 * DAY - HOUR)).forecast?.summary
    expect(await forecast((minute) => minute / (3.5 * DAY))).toBe('and runs out in about 13 hours at this rate')
    expect(await forecast((minute) => minute / (6 * DAY))).toBeUndefined()
    expect(await forecast((minute) => 0.2 + (0.7 * (minute % DAY)) / DAY)).toBeUndefined()
  })
})
