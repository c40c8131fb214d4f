import { redactor } from '../../analysis/redaction/redact.js'
import { type ClockMark, topicCodecs } from '../../schemas/topics.js'
import type { OtlpSignal } from '../ingest/otlp/decode.js'
import { avroMessage, deadLetterTo } from '../pipeline/messages.js'
import type { Pipeline } from '../pipeline/pipeline.js'
import {
  type Assignment,
  inSlices,
  type Log,
  type Outgoing,
  partitionName,
  partitionsOf,
  type Stage,
} from '../pipeline/stage.js'
import { startingPositions } from '../pipeline/warm-up.js'
import type { OwnClock } from './own-clock.js'
import { Source } from './source.js'

/** Summarizers hold whatever is ahead of the slowest source, so a source further ahead than this waits in Kafka. */
const MAX_LEAD_WINDOWS = 2

/** Reads the OTLP topics, and writes redacted records to the partitions where their traces and series meet. */
export async function routerStage(
  pipeline: Pipeline,
  assignment: Assignment,
  log: Log,
  ownClock?: OwnClock,
): Promise<Stage> {
  const { config, mode, otlp, topics, windowMs } = pipeline
  const targets = partitionsOf(topics.records, await assignment.partitionCount(topics.records))
  const options = {
    mode,
    targets,
    ownClock,
    redact: redactor(config),
    deadLetter: deadLetterTo(topics.deadLetters, log),
  }
  const sources = new Map<string, Source>()
  for (const [signal, topic] of Object.entries(otlp) as [OtlpSignal, string][]) {
    for (const start of await startingPositions(pipeline, assignment, topic)) {
      sources.set(partitionName(start), new Source(start, { ...options, signal, now: Date.now }))
    }
  }
  const positions = () => [...sources.values()].map((source) => source.position)
  // A new source's epoch must be safe before any message carries it, or a restart would not repeat it.
  await assignment.commit(positions())
  assignment.skipTo(positions())

  const toEveryTarget = (marks: ClockMark[]): Outgoing[] =>
    marks.length > 0 ? targets.map((target) => avroMessage(target, topicCodecs.marks, { marks })) : []

  const backlogged = new Set<Source>()
  function pauseFastPartitions(): void {
    const limitMs = Math.min(...[...backlogged].map((source) => source.clockMs)) + MAX_LEAD_WINDOWS * windowMs
    assignment.holdBack([...sources.values()].filter((source) => source.clockMs > limitMs).map((s) => s.position))
  }

  let wasBehind = false
  return {
    positions,
    async onBatch(batch) {
      const source = sources.get(partitionName(batch))
      if (!source) return
      const slices = inSlices(batch.messages)
      for (const slice of slices) {
        const outgoing = source.read(slice, batch.behind || slice !== slices.at(-1))
        await assignment.write([...outgoing, ...toEveryTarget([source.mark()])])
        await assignment.heartbeat()
      }
      if (batch.behind) backlogged.add(source)
      else backlogged.delete(source)
      pauseFastPartitions()
    },
    async onTick() {
      if (mode === 'replay') return
      const askedAtMs = Date.now()
      const isBehind = ownClock?.isBehind(askedAtMs) ?? false
      if (isBehind && !wasBehind)
        log.error({}, "all telemetry is dated in the future and is set aside: check this machine's clock")
      wasBehind = isBehind
      const marks: ClockMark[] = []
      const isSilent = (source: Source): boolean => source.silentForMs >= config.kafka.idleTimeout
      const mayChange = backlogged.size > 0 || [...sources.values()].some(isSilent)
      for (const partition of mayChange ? await assignment.caughtUp() : []) {
        const source = sources.get(partitionName(partition))
        if (!source) continue
        backlogged.delete(source)
        if (isSilent(source)) marks.push(source.mark(askedAtMs))
      }
      pauseFastPartitions()
      await assignment.write(toEveryTarget(marks))
    },
  }
}
