import { randomBytes } from 'node:crypto'
import { historyWindows } from '../analysis/history.js'
import type { Recording } from '../importers/recording.js'
import { RetainedTelemetry } from '../importers/retained-topics.js'
import { terminalProgress } from '../io/progress.js'
import { counted, warn } from '../io/terminal.js'
import { clockTime } from '../io/time-text.js'
import { loadKnownGood } from '../offline/known-good.js'
import { configFor, type RecordingFlags } from '../offline/options.js'
import type { Analysis } from '../offline/windows.js'
import { DEFAULT_LIVE_WINDOW_MS } from '../schemas/config/analysis.js'
import type { Config } from '../schemas/config/config.js'
import type { Diagnosis } from '../schemas/diagnosis.js'
import { InputError } from '../schemas/errors.js'
import { parseRange, type TimeRange } from '../schemas/exact-time.js'
import { withRecordingStore } from '../store/open.js'
import type { OtlpSignal } from '../streams/ingest/otlp/decode.js'
import { KafkaConnection } from '../streams/kafka/connection.js'
import { readRange } from '../streams/kafka/read-range.js'
import type { Incoming } from '../streams/pipeline/stage.js'
import { MAX_SKEW_MS } from '../streams/router/source-clock.js'
import { findKafka } from './addresses.js'

async function gather(config: Config, range: TimeRange, onProgress: (text: string) => void): Promise<Recording> {
  const signals = new Map(Object.entries(config.kafka.topics).map(([signal, topic]) => [topic, signal as OtlpSignal]))
  const telemetry = new RetainedTelemetry(config, range)
  function onMessage(message: Incoming): boolean {
    onProgress(`Reading the topics: ${telemetry.records.toLocaleString('en')} records`)
    return telemetry.add(signals.get(message.topic) as OtlpSignal, message)
  }
  const kafka = await KafkaConnection.open(findKafka(config))
  try {
    const topics = (await kafka.topics()).filter((topic) => signals.has(topic))
    const group = `${config.kafka.prefix}.replay-${randomBytes(6).toString('hex')}`
    await readRange({ kafka, group, topics, fromMs: range.fromMs - MAX_SKEW_MS, onMessage })
    // Kafka soon forgets a group with no offsets, so there is no harm if this is not allowed.
    await kafka.remove({ topics: [], groups: [group] }).catch(() => {})
  } finally {
    await kafka.close()
  }
  return telemetry.recording()
}

/** Runs an engine on what the OTLP topics retain of a range and its baseline. Gives the incidents in that range. */
export async function analyseTopics(
  flags: RecordingFlags & { from: string; to: string },
  engine: (analysis: Required<Analysis>) => Promise<Diagnosis[]>,
): Promise<Diagnosis[]> {
  const config = configFor(flags)
  const { fromMs, toMs } = parseRange(flags.from, flags.to, config.input.timezone)
  const chosenWindowMs = flags.window ?? config.window
  const stepMs = chosenWindowMs ?? DEFAULT_LIVE_WINDOW_MS
  // Whole windows, because one that is cut short looks like a fall in traffic.
  const withBaseline = {
    fromMs: (Math.floor(fromMs / stepMs) - historyWindows(stepMs)) * stepMs,
    toMs: Math.ceil(toMs / stepMs) * stepMs,
  }
  const isInRange = ({ startedAt, resolvedAt }: Diagnosis): boolean =>
    Date.parse(startedAt) < toMs && (!resolvedAt || Date.parse(resolvedAt) > fromMs)
  return withRecordingStore(flags.store, async (store) => {
    const progress = terminalProgress()
    const recording = await gather(config, withBaseline, progress.show).finally(progress.clear)
    try {
      const { count, examples } = recording.skipped
      const places = examples.map(({ place, reason }) => `${place}: ${reason}`)
      if (count > 0) warn(`skipped ${counted(count, 'unreadable item')}, beginning with:`, ...places)
      if (recording.toMs < fromMs || recording.fromMs >= toMs) {
        const topics = Object.values(config.kafka.topics).join(', ')
        throw new InputError(`the topics ${topics} retain no telemetry from ${clockTime(fromMs)} to ${clockTime(toMs)}`)
      }
      const windowMs = chosenWindowMs ?? recording.suggestedWindowMs
      const analysis = { recording, windowMs, store, config, progress }
      if (flags.baseline !== undefined) await loadKnownGood(flags.baseline, analysis)
      return (await engine(analysis)).filter(isInRange)
    } finally {
      progress.clear()
      await recording.close()
    }
  })
}
