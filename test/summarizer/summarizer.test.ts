import fc from 'fast-check'
import { expect, test } from 'vitest'
import { groupBy } from '../../analysis/collections.js'
import { mergeSummaries, splitSummary } from '../../analysis/summaries/merge.js'
import { countOf, quantileUs } from '../../analysis/summaries/sketch.js'
import { resourceOf } from '../../schemas/resource.js'
import { summaryCodec } from '../../schemas/summary.js'
import type { MetricRecord, SpanRecord } from '../../schemas/telemetry.js'
import { partitionKey } from '../../streams/router/partition-key.js'
import { Summarizer } from '../../streams/summarizer/summarizer.js'
import { defaults, MINUTE, minute, simulate, summarize } from '../analysis/simulation.js'

const resource = (service: string) => resourceOf({ environment: 'prod', service })
const us = (seconds: number) => minute(0) * 1000 + Math.round(seconds * 1e6)

function span(
  service: string,
  spanId: string,
  parentSpanId: string,
  from: number,
  to: number,
  more: Partial<SpanRecord> = {},
): SpanRecord {
  const identity = { traceId: 't', spanId, parentSpanId, operation: spanId }
  return {
    signal: 'span',
    timeUs: us(to),
    durationUs: us(to) - us(from),
    resource: resource(service),
    ...identity,
    kind: 'unknown',
    failed: false,
    peer: '',
    ...more,
  }
}

function point(second: number, value: number, kind: MetricRecord['kind'] = 'gauge'): MetricRecord {
  return {
    signal: 'metric',
    timeUs: us(second),
    resource: resource('a'),
    name: 'm',
    unit: '',
    labels: '',
    kind,
    value,
    observations: null,
  }
}

test('any order, partitioning and chunking of the records gives the same windows', () => {
  const records = simulate({
    minutes: 2,
    load: () => 6,
    faults: [{ kind: 'errors', target: 'billing', from: 1, to: 2 }],
  })
  const whole = summarize(records, 10_000)
  const shuffled = fc.shuffledSubarray(records, { minLength: records.length })
  const property = fc.property(
    shuffled,
    fc.func(fc.nat(3)),
    fc.integer({ min: 1, max: 40 }),
    (order, partitionOf, maxRows) => {
      const partitions = [...groupBy(order, (record) => partitionOf(partitionKey(record))).values()]
      const parts = partitions
        .flatMap((own) => summarize(own, 10_000))
        .flatMap((partial) => splitSummary(partial, maxRows))
      const sent = parts.map((part) => summaryCodec.decode(summaryCodec.encode(part))).reverse()
      const merged = [...groupBy(sent, (part) => part.startMs).values()].map(mergeSummaries)
      expect(merged.sort((a, b) => a.startMs - b.startMs)).toEqual(whole)
    },
  )
  fc.assert(property, { seed: 7, numRuns: 10 })
})

test('wire time is the caller less the callee, and self time leaves out overlapping children once', () => {
  const [window] = summarize([
    span('a', 'root', '', 0, 1),
    span('a', 'call', 'root', 0.1, 0.6),
    span('b', 'serve', 'call', 0.2, 0.4),
    span('a', 'query', 'root', 0.5, 0.8, { peer: 'db', failed: true }),
  ])
  expect(window?.calls).toMatchObject([
    { service: 'a', callee: 'b', duration: { totalUs: 500_000 }, wire: { totalUs: 300_000 }, unanswered: 0 },
    { service: 'a', callee: 'db', duration: { totalUs: 300_000 }, errors: 1, unanswered: 1 },
  ])
  expect(window?.operations.map(({ operation, self }) => [operation, self.totalUs])).toEqual([
    ['root', 300_000],
    ['serve', 200_000],
  ])
  expect(quantileUs(window?.operations[0]?.duration ?? expect.unreachable(), 0.5) / 1e6).toBeCloseTo(1, 0.8)
})

test('a call whose two sides end in different windows counts once, in the later', () => {
  const windows = summarize([span('a', 'call', 'root', 58, 61), span('b', 'serve', 'call', 58.5, 59)])
  expect(windows.map(({ calls }) => calls.map((call) => call.wire.totalUs))).toEqual([[], [2_500_000]])
})

test('repeated spans and points count once', () => {
  const records = [span('a', 'root', '', 0, 1), point(1, 4), point(2, 6)]
  const [window] = summarize([...records, ...records])
  expect(window?.operations.map(({ duration }) => countOf(duration))).toEqual([1])
  expect(window?.metrics).toMatchObject([{ points: 2, value: 10 }])
})

test('a counter that is reset keeps rising', () => {
  const [window] = summarize([100, 130, 5, 20].map((value, second) => point(second, value, 'cumulative')))
  expect(window?.metrics[0]?.value).toBe(50)
})

test('spans that name each other as parents do not hang it', () => {
  const [window] = summarize([span('a', 'x', 'y', 0, 1), span('b', 'y', 'x', 0, 1), span('a', 'z', 'z', 0, 1)])
  expect(window?.calls).toHaveLength(2)
})

test('late records and limits that bite are counted', () => {
  const summarizer = new Summarizer({
    windowMs: MINUTE,
    limits: { ...defaults.limits, rowsPerWindow: 2 },
  })
  summarizer.closeThrough(minute(1))
  summarizer.add(point(1, 1))
  for (const name of 'abcdef') summarizer.add({ ...point(70, 1), name })
  expect(summarizer.closeThrough(minute(2))).toMatchObject([
    { lateRecords: 1, droppedRecords: 4, metrics: [{ name: 'a' }, { name: 'b' }] },
  ])
})

test('an explosion of labels or of log templates is cut from its own source', () => {
  const summarizer = new Summarizer({ windowMs: MINUTE, limits: { ...defaults.limits, rowsPerWindow: 3 } })
  const line = (service: string, text: string) =>
    ({ signal: 'log', timeUs: us(1), resource: resource(service), severity: 0, text, traceId: '', spanId: '' }) as const
  for (const word of 'abcdef')
    for (const record of [{ ...point(1, 1), labels: word }, line('a', word)]) summarizer.add(record)
  for (const record of [{ ...point(1, 1), name: 'z' }, line('z', 'fine')]) summarizer.add(record)
  const [window] = summarizer.closeThrough(minute(1))
  expect(window?.metrics.map(({ name }) => name)).toEqual(['m', 'm', 'z'])
  expect(window?.logs.map(({ service }) => service)).toEqual(['a', 'a', 'z'])
  expect(window?.droppedRecords).toBe(8)
})

test('a preview holds what has come so far, and closes nothing', () => {
  const summarizer = new Summarizer({ windowMs: MINUTE, limits: defaults.limits })
  summarizer.add(point(10, 1))
  expect(summarizer.preview(minute(0.5))[0]?.metrics).toMatchObject([{ value: 1 }])
  summarizer.add(point(50, 100))
  expect(summarizer.closeThrough(minute(1))[0]?.metrics).toMatchObject([{ value: 101 }])
})
