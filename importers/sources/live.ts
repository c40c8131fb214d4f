import type { Source } from '../../activities/tools/sources.js'
import type { Config } from '../../schemas/config/config.js'
import { LogSource } from './logs.js'
import { MetricSource } from './metrics.js'
import type { Reader } from './reader.js'
import { TraceSource } from './traces.js'

/** The servers under `sources` that have an address. */
export function liveSources(config: Config): (Source & Reader)[] {
  const { prometheus, loki, jaeger, tempo } = config.sources
  return [
    ...(prometheus.url ? [new MetricSource(config)] : []),
    ...(loki.url ? [new LogSource(config)] : []),
    ...(jaeger.url ? [new TraceSource(config, 'jaeger')] : []),
    ...(tempo.url ? [new TraceSource(config, 'tempo')] : []),
  ]
}
