import { type Command, InvalidArgumentError } from 'commander'
import type { z } from 'zod'
import { loadConfig } from '../io/config.js'
import { WindowLength } from '../schemas/config/analysis.js'
import type { Config } from '../schemas/config/config.js'
import { DateOrder, TimeZone } from '../schemas/config/input.js'

export interface RecordingFlags {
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

/** The configuration, with the flags laid over it. */
export function configFor(flags: RecordingFlags): Config {
  const config = loadConfig(flags.config)
  const { timezone, dateOrder } = config.input
  const files = [...config.input.files, ...(flags.ignore ?? []).map((match) => ({ match, ignore: true }))]
  return {
    ...config,
    input: { ...config.input, files, timezone: flags.tz ?? timezone, dateOrder: flags.dateOrder ?? dateOrder },
  }
}

/** How files are read and analysed, whichever files they are. */
export function takeAnalysisOptions(command: Command): Command {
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
    .option('--store <file>', 'keep the diagnoses in this store, and draw on its experience')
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
