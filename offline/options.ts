import { type Command, InvalidArgumentError } from 'commander'
import type { z } from 'zod'
import { loadConfig } from '../io/config.js'
import { WindowLength } from '../schemas/config/analysis.js'
import type { Config } from '../schemas/config/config.js'
import { DateOrder, TimeZone } from '../schemas/config/input.js'
import type { SourceName, Sources } from '../schemas/config/sources.js'

export interface RecordingFlags extends Partial<Record<SourceName, string>> {
  namespace?: string[]
  baseline?: string
  /** In milliseconds. */
  window?: number
  tz?: string
  dateOrder?: Config['input']['dateOrder']
  store?: string
  json?: boolean
  html?: string
  config?: string
  /** Patterns of files to leave unread. No flag sets it. */
  ignore?: string[]
}

/** Checks a flag's value by the schema of the configuration key that it stands for. */
export function parseWith<Value>(schema: z.ZodType<Value>): (text: string) => Value {
  return (text) => {
    const result = schema.safeParse(text)
    if (!result.success) throw new InvalidArgumentError(result.error.issues.map((issue) => issue.message).join('; '))
    return result.data
  }
}

/** What states no namespace, such as a node's metrics, is always read. */
function sourcesFor({ prometheus, loki, jaeger, tempo }: Sources, flags: RecordingFlags): Sources {
  const within = flags.namespace && [...flags.namespace, '']
  const labels = within && { namespace: within, k8s_namespace_name: within }
  return {
    prometheus: { ...prometheus, url: flags.prometheus ?? prometheus.url, labels: { ...prometheus.labels, ...labels } },
    loki: { ...loki, url: flags.loki ?? loki.url, labels: { ...loki.labels, ...labels } },
    jaeger: { ...jaeger, url: flags.jaeger ?? jaeger.url },
    tempo: { ...tempo, url: flags.tempo ?? tempo.url },
  }
}

/** The configuration, with the flags laid over it. */
export function configFor(flags: RecordingFlags): Config {
  const config = loadConfig(flags.config)
  const { timezone, dateOrder } = config.input
  const files = [...config.input.files, ...(flags.ignore ?? []).map((match) => ({ match, ignore: true }))]
  return {
    ...config,
    sources: sourcesFor(config.sources, flags),
    input: { ...config.input, files, timezone: flags.tz ?? timezone, dateOrder: flags.dateOrder ?? dateOrder },
  }
}

/** How files are read and analysed, whichever files they are. */
export function takeAnalysisOptions(
  command: Command,
  storeUse = 'keep the diagnoses in this store, and draw on its experience',
): Command {
  return command
    .option(
      '--window <duration>',
      'the length of a window, from 1s to 5m (default: what suits the data)',
      parseWith(WindowLength),
    )
    .option(
      '--tz <zone>',
      'the zone of times that name none, such as Europe/Berlin or +08:00 (default: UTC)',
      parseWith(TimeZone),
    )
    .option('--date-order <order>', 'day-first or month-first, for dates such as 03/04/2025', parseWith(DateOrder))
    .option('--store <file>', storeUse)
    .option('--config <file>', 'the configuration file')
}

/** The arguments that every command which analyses one recording takes. */
export function takeRecording(command: Command, paths = '<path...>'): Command {
  command
    .argument(paths, 'files or folders of metrics, logs, spans and Kubernetes objects')
    .option('--baseline <path>', 'a known-good recording, from any date')
    .option('--json', 'print each diagnosis as one line of JSON')
    .option('--html <file>', 'also write the diagnoses as one web page that needs no server')
  return takeAnalysisOptions(command)
}
