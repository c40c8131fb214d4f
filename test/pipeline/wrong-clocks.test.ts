// A healthy system in which one sender's telemetry is misdated or late, from OTLP bytes to the published diagnoses.
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { createActivities } from '../../activities/activities.js'
import { groupBy } from '../../analysis/collections.js'
import { Config } from '../../schemas/config/config.js'
import type { Diagnosis } from '../../schemas/diagnosis.js'
import type { TelemetryRecord } from '../../schemas/telemetry.js'
import { createAnalysis } from '../../service/analysis/analysis.js'
import { encodeOtlp } from '../../streams/ingest/otlp/encode.js'
import { type Pipeline, pipelineNames } from '../../streams/pipeline/pipeline.js'
import {
  type Assignment,
  type Outgoing,
  partitionName,
  partitionsOf,
  type Stage,
} from '../../streams/pipeline/stage.js'
import { routerStage } from '../../streams/router/router-stage.js'
import { summarizerStage } from '../../streams/summarizer/summarizer-stage.js'
import { catchUp } from '../../workflows/investigate.js'
import { MINUTE, minute, simulate } from '../analysis/simulation.js'
import { testStore } from '../workflows/scenario.js'

const [FROM, MINUTES] = [12, 18]
const BATCH_MS = 10_000
const config = Config.parse({})
const pipeline: Pipeline = { ...pipelineNames(config.kafka), config, windowMs: MINUTE, mode: 'live' }
const log = { info() {}, warn() {}, error() {} }
const healthy = simulate({ minutes: MINUTES, seed: 2 })

/** The three stages, joined by queues in place of Kafka. Each OTLP topic has two partitions. */
async function startStages() {
  const store = await testStore()
  const published: Diagnosis[] = []
  const publish = async (diagnosis: Diagnosis) => void published.push(diagnosis)
  const otlp = Object.values(pipeline.otlp)
  const partitionCount = async (topic: string) => (otlp.includes(topic) ? 2 : 1)
  const stages = new Map<string, Stage>()
  const offsets = new Map<string, number>()
  async function write(messages: Outgoing[]) {
    for (const message of messages) {
      const offset = offsets.get(partitionName(message)) ?? 0
      offsets.set(partitionName(message), offset + 1)
      const incoming = { headers: {}, ...message, offset, arrivedAtMs: Date.now() }
      await stages.get(message.topic)?.onBatch({ ...message, messages: [incoming], behind: false })
    }
  }
  function assignment(topics: string[]): Assignment {
    const partitions = topics.flatMap((topic) => partitionsOf(topic, otlp.includes(topic) ? 2 : 1))
    return {
      ...{ partitionCount, write, skipTo() {}, holdBack() {}, async commit() {}, async heartbeat() {} },
      positions: partitions.map((partition) => ({ ...partition, offset: 0, metadata: null })),
      offsetsAt: async () => new Map(),
      caughtUp: async () => partitions,
    }
  }
  const { records, summaries } = pipeline.topics
  const analysis = createAnalysis({ pipeline, store, log, publish })
  stages.set(summaries, await analysis.sentinelStage(assignment([summaries]), { onWindow() {} }))
  stages.set(records, await summarizerStage(pipeline, assignment([records]), log))
  const router = await routerStage(pipeline, assignment(otlp), log)
  for (const topic of otlp) stages.set(topic, router)
  return { store, published, write, router, activities: createActivities({ store, config, publish }) }
}

/**
 * From minute FROM on, the sender's clock is off and its exports are delayed. It is alone on its partitions.
 * With no sender, all are off from the start.
 */
async function watch(sender: string | undefined, { clockMs = 0, delayMs = 0 }) {
  vi.useFakeTimers({ toFake: ['Date'], now: minute(0) })
  onTestFinished(() => void vi.useRealTimers())
  const { store, published, write, router, activities } = await startStages()
  const isAffected = ({ resource, timeUs }: TelemetryRecord) =>
    !sender || (resource.service === sender && timeUs >= minute(FROM) * 1000)
  const batches = groupBy(healthy, (record) => {
    return Math.ceil((record.timeUs / 1000 + (isAffected(record) ? delayMs : 0)) / BATCH_MS) * BATCH_MS
  })
  for (let nowMs = minute(0); nowMs <= minute(MINUTES); nowMs += BATCH_MS) {
    vi.setSystemTime(nowMs)
    const sent = (batches.get(nowMs) ?? []).map((record) =>
      isAffected(record) ? { ...record, timeUs: record.timeUs + clockMs * 1000 } : record,
    )
    for (const [partition, records] of groupBy(sent, ({ resource }) => Number(resource.service === sender))) {
      for (const { signal, bytes } of encodeOtlp(records))
        await write([{ topic: pipeline.otlp[signal], partition, value: Buffer.from(bytes) }])
    }
    await router.onTick()
  }
  for (const { id } of await store.incidents.all()) await catchUp(activities, id)
  return { published, throughMs: await store.windows.latestEndMs('prod') }
}

describe('in a healthy system', () => {
  it.each([
    ['billing', 'has a clock ten minutes behind', { clockMs: -10 * MINUTE }, /clock that is behind/],
    ['orders', 'has a clock ten minutes ahead', { clockMs: 10 * MINUTE }, /clock is ahead/],
    ['orders', 'has a clock three minutes ahead', { clockMs: 3 * MINUTE }, /clock is ahead/],
    ['edge', 'has a clock 75 s ahead', { clockMs: 75_000 }, /clock is ahead/],
    ['index', 'sends three minutes late', { delayMs: 3 * MINUTE }, /s late/],
  ])('%s %s: it is named, no neighbour is, and windows go on closing', async (sender, _, trouble, wording) => {
    const { published, throughMs } = await watch(sender, trouble)
    expect(throughMs).toBeGreaterThanOrEqual(minute(MINUTES - 2))
    expect(published.at(-1)?.causes[0]).toMatchObject({ service: sender, reason: 'telemetry-missing' })
    expect(JSON.stringify(published.at(-1).evidence)).toMatch(wording)
    const likely = published.flatMap(({ causes }) => causes).filter(({ confidence }) => confidence > 0.1)
    expect(likely.filter(({ service }) => service !== sender)).toEqual([])
  })

  it("nobody is named if it is Faultline's own clock that is a minute behind", async () => {
    expect((await watch(undefined, { clockMs: MINUTE })).published).toEqual([])
  })

  it('a callee is not named when its caller is half a minute behind, which parts their spans', async () => {
    expect((await watch('edge', { clockMs: -30_000 })).published).toEqual([])
  })

  it('spans that are held for 30 s, as tail sampling does, are on time', async () => {
    expect((await watch('billing', { delayMs: 30_000 })).published).toEqual([])
  })
})
