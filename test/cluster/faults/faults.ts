import { createHash } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect } from 'vitest'
import { consume } from '../../../streams/kafka/consume.js'
import type { Position } from '../../../streams/pipeline/stage.js'
import { until } from './fleet.js'
import type { Trial } from './trial.js'

export const ROLES = ['summarizer', 'sentinel', 'worker', 'enricher', 'console']
const MAX_OUTAGE_MS = 12_000
const SILENT = { info() {}, warn() {}, error() {} }

/** Whole numbers below a limit, the same for the same seed. */
export function seeded(seed: number) {
  let drawn = 0
  return (limit: number) => createHash('sha256').update(`${seed} ${drawn++}`).digest().readUInt32BE() % limit
}
type Random = ReturnType<typeof seeded>

export interface Fault {
  /** It aims at work that begins only once a window has closed. */
  downstream?: boolean
  /** Runs before the next telemetry is sent, and gives the blow, which falls while that is on its way through. */
  prepare(trial: Trial, random: Random): Promise<() => Promise<void>>
}

const blow = (strike: (trial: Trial, random: Random) => Promise<unknown>, downstream = false): Fault => ({
  downstream,
  prepare: async (trial, random) => async () => void (await strike(trial, random)),
})

const kill = (role: string) =>
  blow(({ fleet }) => fleet.end(role, 'SIGKILL').then(() => fleet.start(role)), role !== 'summarizer')

const crash = (name: 'kafka' | 'temporal' | 'database', maxOutageMs: number) =>
  blow(async ({ servers, kafka, pipeline }, random) => {
    await servers[name].crash()
    await sleep(random(maxOutageMs))
    await servers[name].restart()
    // Or the test's own producer might retry, and send telemetry twice.
    await until(() => kafka.prepare(pipeline))
  }, name !== 'kafka')

/** Writes a stretch of each internal topic again, as a producer does that never heard that it had arrived. */
const repeatMessages = blow(async ({ kafka, pipeline, read }, random) => {
  for (const topic of [pipeline.topics.records, pipeline.topics.summaries]) {
    const messages = await read(topic)
    const partition = messages[random(messages.length || 1)]?.partition
    await kafka.write(messages.filter((message) => message.partition === partition).slice(-1 - random(60)))
  }
})

/** Puts a group's offsets back to an earlier commit, so that it is handed those messages a second time. */
const rewind = (consumer: 'router' | 'summarizer' | 'sentinel'): Fault => ({
  async prepare({ fleet, kafka, pipeline: { groups, otlp, topics } }) {
    const group = groups[consumer]
    const read = { router: Object.values(otlp), summarizer: [topics.records], sentinel: [topics.summaries] }[consumer]
    const earlier: Position[] = (await Promise.all(read.map((topic) => kafka.positions(group, topic)))).flat()
    return async () => {
      const role = consumer === 'sentinel' ? 'sentinel' : 'summarizer'
      const count = fleet.count(role)
      while (fleet.count(role) > 0) expect(await fleet.end(role, 'SIGTERM')).toBe(0)
      const rewinder = consume({
        ...{ kafka, group, topics: read, log: SILENT },
        createStage: ({ commit }) => commit(earlier).then(() => ({ positions: () => [], onBatch: async () => {} })),
      })
      await until(() => expect(rewinder.isReady()).toBe(true))
      await rewinder.stop()
      while (fleet.count(role) < count) fleet.start(role)
    }
  },
})

/** The newcomer takes a moment to start, so it is started first, and the telemetry follows while it joins. */
const addSummarizer: Fault = {
  async prepare({ fleet, kafka, pipeline }) {
    const before = await kafka.memberCount(pipeline.groups.summarizer)
    fleet.start('summarizer')
    await until(async () => expect(await kafka.memberCount(pipeline.groups.summarizer)).toBeGreaterThan(before))
    return async () => {}
  },
}

const remove = (role: string): Fault => ({
  async prepare({ fleet }) {
    if (fleet.count(role) < 2) fleet.start(role)
    await fleet.ready()
    return async () => expect(await fleet.end(role, 'SIGTERM')).toBe(0)
  },
})

export const FAULTS: Record<string, Fault> = {
  ...Object.fromEntries(ROLES.map((role) => [`kill the ${role}`, kill(role)])),
  'restart Kafka': crash('kafka', 1000),
  'restart Temporal': crash('temporal', MAX_OUTAGE_MS),
  'restart the database': crash('database', MAX_OUTAGE_MS),
  'add a summarizer': addSummarizer,
  'remove a summarizer': remove('summarizer'),
  'remove a sentinel': remove('sentinel'),
  'repeat messages': repeatMessages,
  'rewind the router': rewind('router'),
  'rewind the summarizer': rewind('summarizer'),
  'rewind the sentinel': rewind('sentinel'),
}
