import { expect, it } from 'vitest'
import { buildCaseFile } from '../../activities/evidence/case-file.js'
import { Config } from '../../schemas/config/config.js'
import type { WindowSummary } from '../../schemas/summary.js'
import type { TelemetryRecord } from '../../schemas/telemetry.js'
import { topicCodecs } from '../../schemas/topics.js'
import { avroMessage, deadLetterTo, readAvro } from '../../streams/pipeline/messages.js'
import { pipelineNames } from '../../streams/pipeline/pipeline.js'
import { PartitionSummarizer } from '../../streams/summarizer/partition-summarizer.js'
import { telemetryOf } from '../analysis/simulation.js'
import { routeAll } from './routed.js'
import { counts, exactCounts, gaugeAt, logAt, START_MS, traffic, WINDOW_MS } from './telemetry.js'

const RAW = { topic: 'raw', partition: 0 }
const TARGET = { topic: 'records', partition: 0 }

/** Sends each list of records as one message, and each number as a mark at that second. */
function summarize(limits: object, ...inputs: (TelemetryRecord[] | number)[]) {
  const config = Config.parse({ limits })
  const pipeline = { ...pipelineNames(config.kafka), config, windowMs: WINDOW_MS, mode: 'replay' } as const
  const deadLetter = deadLetterTo('dead', { info() {}, warn() {}, error() {} })
  const summarizer = new PartitionSummarizer({ ...TARGET, offset: 0, metadata: null }, [RAW], pipeline, deadLetter)
  const arriving = (message, offset: number) => ({ ...message, offset, arrivedAtMs: START_MS })
  const routed = inputs.flatMap((input, offset) => {
    const source = { ...RAW, epochMs: 1, offset: 2 * offset }
    if (Array.isArray(input)) return routeAll(input, source, [TARGET])
    const mark = {
      source,
      clockMs: 0,
      reachedAtMs: 0,
      promisedMs: START_MS + input * 1000,
      idleAtMs: null,
      readThroughMs: 0,
    }
    return [avroMessage(TARGET, topicCodecs.marks, { marks: [mark] })]
  })
  const windows: WindowSummary[] = routed
    .flatMap((message, offset) => summarizer.read(arriving(message, offset)))
    .map((message) => readAvro(arriving(message, 0), 'partial', 'progress'))
    .flatMap((read) => (read.kind === 'partial' ? [read.value.summary] : []))
  const scope = { environment: 'default', fromMs: START_MS + WINDOW_MS, toMs: START_MS + 2 * WINDOW_MS }
  return {
    windows,
    degraded: buildCaseFile(scope, telemetryOf(windows)).degraded,
  }
}

const explosion = Array.from({ length: 500 }, (_, user) => ({
  ...gaugeAt(START_MS + 15_000),
  labels: `user="${user}"`,
}))

it('counts records that are out of order as if they were in order', () => {
  const { windows, degraded } = summarize({}, traffic(15, 20).reverse(), traffic(0, 15).reverse(), 20)
  expect(windows.map(counts)).toEqual(exactCounts(20))
  expect(degraded).toEqual([])
})

it('leaves out a late record, and says so in the diagnosis', () => {
  const { windows, degraded } = summarize({}, traffic(0, 20), 10, [logAt(START_MS)], 20)
  const [first, second] = exactCounts(20)
  expect(windows.map(counts)).toEqual([first, { ...second, late: 1 }])
  expect(degraded).toEqual([expect.stringContaining('windows had closed')])
})

it('cuts a label explosion at the limit, keeps the spans and logs, and says so in the diagnosis', () => {
  const { windows, degraded } = summarize({ rowsPerWindow: 100 }, traffic(0, 20), explosion, 20)
  expect([windows[1].metrics.length, windows[1].droppedRecords]).toEqual([100, 401])
  expect(counts(windows[1])).toMatchObject({ operations: 200, logs: 100 })
  expect(degraded).toEqual([expect.stringContaining('401')])
})

it('takes a fall in a cumulative sum for a reset, and adds up a delta sum', () => {
  const readings = (name: string, kind: 'cumulative' | 'delta', values: number[]) =>
    values.map((value, second) => ({ ...gaugeAt(START_MS + second * 1000, name), kind, value }))
  const { windows } = summarize(
    {},
    readings('a', 'cumulative', [100, 110, 3, 8]),
    readings('b', 'delta', [10, 3, 5]),
    20,
  )
  expect(windows[0].metrics.map(({ value }) => value)).toEqual([18, 18])
})
