import { expect, test } from 'vitest'
import { Config } from '../../schemas/config/config.js'
import { resourceOf } from '../../schemas/resource.js'
import type { TelemetryRecord } from '../../schemas/telemetry.js'
import { Summarizer } from '../../streams/summarizer/summarizer.js'
import { counts, exactCounts, gaugeAt, logAt, START_MS, traffic, WINDOW_MS } from '../pipeline/telemetry.js'

const summarizerWith = (limits: object) =>
  new Summarizer({ windowMs: WINDOW_MS, limits: Config.parse({ limits }).limits })
const from = (record: TelemetryRecord, change: object) => ({
  ...record,
  resource: resourceOf({ ...record.resource, ...change }),
})
const word = (n: number) => n.toString(26).replace(/\d/g, (digit) => 'qrstuvwxyz'[digit])
const [span] = traffic(0, 1).filter(({ signal }) => signal === 'span')

const FLOODS = {
  'spans from another environment': (n) => from({ ...span, traceId: `${n}` }, { environment: 'staging' }),
  'spans from another service': (n) => from({ ...span, traceId: `${n}` }, { service: 'loud' }),
  'new services in another environment': (n) => from(span, { environment: 'staging', service: `loud-${n}` }),
  series: (n) => from(gaugeAt(START_MS, `m${n}`), { service: 'loud' }),
  templates: (n) => from(logAt(START_MS, word(n)), { service: 'loud' }),
}

test.each(Object.entries(FLOODS))('a flood of %s is cut, and nobody else is', (_, flood) => {
  const summarizer = summarizerWith({ pendingBytes: 2_000_000 })
  const [first, ...rest] = traffic(0, 10).map((record) => from(record, { environment: 'prod' }))
  summarizer.add(first)
  for (let n = 0; n < 40_000; n++) summarizer.add(flood(n))
  for (const record of rest) summarizer.add(record)
  const windows = summarizer.closeThrough(START_MS + WINDOW_MS)
  const prod = windows.find(({ environment }) => environment === 'prod')
  const own = (rows) => rows.filter(({ service }) => service !== 'loud')
  const tables = Object.fromEntries(['operations', 'logs', 'metrics'].map((table) => [table, own(prod[table])]))
  const flooded = windows.filter(({ droppedRecords }) => droppedRecords > 0)
  expect([counts({ ...prod, ...tables }), own(prod.lateSenders), flooded.length > 0]).toEqual([
    exactCounts(10)[0],
    [],
    true,
  ])
})

test('what a closed window held is free again', () => {
  const summarizer = summarizerWith({ pendingRecords: 1000 })
  const dropped = [0, 60].map((second) => {
    for (let n = 0; n < 1500; n++) summarizer.add(gaugeAt(START_MS + second * 1000 + n))
    return summarizer.closeThrough(START_MS + (second + 10) * 1000)[0].lateSenders
  })
  expect(dropped).toEqual(
    Array(2).fill([{ service: 'back', namespace: '', reason: 'dropped', records: 500, offsetMs: 0 }]),
  )
})

test('lines of a known template take no room', () => {
  const summarizer = summarizerWith({ pendingRecords: 10 })
  for (let n = 0; n < 1000; n++) summarizer.add(logAt(START_MS + n))
  expect(summarizer.closeThrough(START_MS + WINDOW_MS)).toMatchObject([{ droppedRecords: 0, logs: [{ count: 1000 }] }])
})

test('a late sender and one from the future are named, even in an environment that has nothing else', () => {
  const summarizer = summarizerWith({})
  summarizer.closeThrough(START_MS)
  summarizer.clockMs = START_MS + 5000
  summarizer.add(logAt(START_MS - 595_000))
  summarizer.addFuture(resourceOf({ service: 'early' }), 3, 400_000)
  expect(summarizer.closeThrough(START_MS + WINDOW_MS)).toMatchObject([
    {
      startMs: START_MS,
      lateRecords: 1,
      placements: [],
      lateSenders: [
        { service: 'early', reason: 'future', records: 3, offsetMs: 400_000 },
        { service: 'front', reason: 'late', records: 1, offsetMs: 600_000 },
      ],
    },
  ])
  expect(summarizer.closeThrough(START_MS + 2 * WINDOW_MS)).toEqual([])
})
