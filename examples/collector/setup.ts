import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Config } from '../../schemas/config/config.js'

/** In the order of Kafka's numbers for them. For "none", the exporter is given nothing but the broker. */
export const CODECS = ['none', 'gzip', 'snappy', 'lz4', 'zstd'] as const
export type Codec = (typeof CODECS)[number]

const SIGNALS = ['traces', 'metrics', 'logs'] as const
const bySignal = <Value>(valueFor: (signal: (typeof SIGNALS)[number]) => Value): Record<string, Value> =>
  Object.fromEntries(SIGNALS.map((signal) => [signal, valueFor(signal)]))

export function topicsOf(codec: Codec): Config['kafka']['topics'] {
  return Config.parse({ kafka: { topics: codec === 'none' ? {} : bySignal((signal) => `${codec}_${signal}`) } }).kafka
    .topics
}

export function collectorConfig(receiver: string, broker: string): object {
  const settingsFor = (codec: Codec): object =>
    codec === 'none'
      ? {}
      : { producer: { compression: codec }, ...bySignal((signal) => ({ topic: topicsOf(codec)[signal] })) }
  const exporters = Object.fromEntries(
    CODECS.map((codec) => [`kafka/${codec}`, { brokers: [broker], ...settingsFor(codec) }]),
  )
  const pipelines = bySignal(() => ({ receivers: ['otlp'], processors: ['batch'], exporters: Object.keys(exporters) }))
  return {
    receivers: { otlp: { protocols: { http: { endpoint: receiver } } } },
    processors: { batch: {} },
    exporters,
    service: { pipelines, telemetry: { metrics: { level: 'none' } } },
  }
}

/** How many of a topic's batches are in each codec, by the broker's own files. */
export function codecsIn(kafkaFolder: string, topic: string): Partial<Record<Codec, number>> {
  const counts: Partial<Record<Codec, number>> = {}
  for (const path of readdirSync(kafkaFolder, { recursive: true, encoding: 'utf8' })) {
    if (!path.includes(`${topic}-`) || !path.endsWith('.log')) continue
    const segment = readFileSync(join(kafkaFolder, path))
    // A batch's header has its length at byte 8, and its codec in byte 22.
    for (let at = 0; at + 22 < segment.length; at += 12 + segment.readInt32BE(at + 8)) {
      const codec = CODECS[segment.readUInt8(at + 22) & 7] ?? 'none'
      counts[codec] = (counts[codec] ?? 0) + 1
    }
  }
  return counts
}
