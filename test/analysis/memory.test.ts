import { describe, expect, test } from 'vitest'
import { hasSettled, unusualTogether } from '../../analysis/memory/agreement.js'
import { LongMemory, type Recall, recall } from '../../analysis/memory/recall.js'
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

/** Watches one entity, and returns the minutes at which its incidents opened and ended. */
async function watch(sources: Source[], minutes: number, step = 5) {
  const buffer = new SeriesBuffer({ windows: 30 })
  const memory = new LongMemory((key) => buffer.rollupsOf('', key))
  const signals = sources.map(signalOf)
  const [opened, ended]: number[][] = [[], []]
  let recalls: Recall[] = []
  let lastUnusualMs: number | undefined
  for (let minute = 0; minute < minutes; minute += step) {
    const window = { startMs: at(minute), endMs: at(minute + 1) }
    const observations = sources.flatMap((source, index) => {
      const value = source.value(minute)
      return value === undefined ? [] : { signal: signals[index], reading: { ...window, value, count: 0 } }
    })
    await buffer.append('', { ...window, troubled: lastUnusualMs ? ['cart'] : [] }, observations)
    recalls = buffer.all('').map((series) => memory.recall(series, window.endMs))
    if (unusualTogether(recalls, window.endMs).length) {
      if (!lastUnusualMs) opened.push(minute)
      lastUnusualMs = window.endMs
    } else if (lastUnusualMs && hasSettled(recalls, lastUnusualMs, window.endMs)) {
      ended.push(minute)
      lastUnusualMs = undefined
    }
  }
  return { opened, ended, recalls, buffer }
}

const during = (minute: number, from: number, length: number) => minute >= from && minute < from + length
const steady = (isHigh: (minute: number) => boolean, fields: Partial<Signal> = {}): Source => ({
  ...fields,
  value: (minute) => (isHigh(minute) ? 90 : 10) + noise(minute),
})

describe('the long memory', () => {
  test('is warming up for a day, and then says what is unusual and since when', async () => {
    const source = steady((minute) => during(minute, 20 * HOUR, 10) || minute >= 3 * DAY)
    expect((await watch([source], 20 * HOUR + 10)).recalls).toMatchObject([{ ready: false, score: 0 }])
    const { recalls, buffer } = await watch([steady((minute) => minute >= 3 * DAY)], 3 * DAY + 11)
    const summary = 'above its usual peaks of the last 3 days'
    expect(recalls[0].beyond).toMatchObject({ direction: 'up', sinceMs: at(3 * DAY), confirmed: true, summary })
    expect(recall(buffer.all('')[0], buffer.rollupsOf('', 's0'), at(3 * DAY + 11))).toEqual(recalls[0])
  })

  test('a nightly job is usual at its hour, and not at another', async () => {
    const job = steady((minute) => during(minute % DAY, 2 * HOUR, 20) || during(minute, 5 * DAY + 14 * HOUR, 20))
    const quiet = Array(20).fill(steady(() => false))
    expect((await watch([...Array(4).fill(job), ...quiet], 6 * DAY)).opened).toEqual([5 * DAY + 14 * HOUR])
  })

  test('a new nightly job becomes usual within a week, but nightly errors never do', async () => {
    const nightly = (minute: number) => minute > 3 * DAY && during(minute % DAY, 2 * HOUR, 20)
    expect((await watch([steady(nightly)], 14 * DAY)).opened.at(-1)).toBeLessThan(10 * DAY)
    expect((await watch([steady(nightly, { role: 'errors' })], 14 * DAY)).opened).toHaveLength(11)
  })

  test('an incident does not hide the next, and a lasting shift becomes the new normal', async () => {
    const twice = steady((minute) => during(minute, 5 * DAY, 4 * HOUR) || during(minute, 6.5 * DAY, HOUR))
    expect((await watch([twice], 7 * DAY)).opened).toEqual([5 * DAY, 6.5 * DAY])
    const { opened, ended, recalls } = await watch([steady((minute) => minute >= 5 * DAY)], 6 * DAY)
    expect(opened).toEqual([5 * DAY])
    expect(ended[0]).toBeGreaterThan(5.5 * DAY)
    expect(recalls[0].beyond).toBeUndefined()
  })

  test('hourly traffic that falls at noon to its level at night has vanished', async () => {
    const noon = 4.5 * DAY
    const daily = (minute: number) => 55 - 45 * Math.cos((2 * Math.PI * minute) / DAY) + noise(minute)
    const traffic = {
      role: 'traffic',
      harmful: 'both',
      value: (minute) => (minute === noon ? 10 : daily(minute)),
    } as Source
    expect(await watch([traffic], 6 * DAY, HOUR)).toMatchObject({ opened: [noon], ended: [noon + 3 * HOUR] })
  })

  test('among many signals, one must stay out for minutes, and sooner if callers feel it', async () => {
    const quiet = Array(9).fill(steady(() => false))
    const opens = async (role: string, length: number) => {
      const one = steady((minute) => during(minute, 26 * HOUR, length), { role })
      return (await watch([one, ...quiet], 27 * HOUR, 1)).opened.map((minute) => minute - 26 * HOUR)
    }
    expect([await opens('cpu', 10), await opens('cpu', 20), await opens('latency', 10)]).toEqual([[], [14], [4]])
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
    const forecast = timeLeft(seriesOf({ exhaustedAt: 1, value, ...fields }, minutes), [], at(minutes))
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

  test('rests on rollups for a slow fill, unless the disk is cleaned every night', async () => {
    const forecast = async (value: (minute: number) => number) => {
      const { buffer } = await watch([{ exhaustedAt: 1, value }], 3 * DAY - HOUR)
      return timeLeft(buffer.all('')[0], buffer.rollupsOf('', 's0'), at(3 * DAY - HOUR))?.summary
    }
    expect(await forecast((minute) => minute / (6 * DAY))).toBe('runs out in about 3 days at this rate')
    expect(await forecast((minute) => 0.2 + (0.7 * (minute % DAY)) / DAY)).toBeUndefined()
  })
})
