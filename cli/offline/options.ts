import { type Command, InvalidArgumentError } from 'commander'
import { WindowLength } from '../../schemas/config/analysis.js'

export interface RecordingFlags {
  baseline?: string
  /** In milliseconds. */
  window?: number
  store?: string
  json?: boolean
  config?: string
}

function parseWindow(text: string): number {
  const result = WindowLength.safeParse(text)
  if (!result.success) throw new InvalidArgumentError(result.error.issues.map((issue) => issue.message).join('; '))
  return result.data
}

/** The arguments that every command which analyses a recording takes. */
export function takeRecording(command: Command): Command {
  return command
    .argument('<path...>', 'files or folders of metrics, logs and spans')
    .option('--baseline <path>', 'a known-good recording, from any date')
    .option('--window <duration>', 'the length of a window, from 1s to 5m (default: what suits the data)', parseWindow)
    .option('--store <file>', 'keep the diagnoses in this store, and draw on its experience')
    .option('--json', 'print each diagnosis as one line of JSON')
    .option('--config <file>', 'the configuration file')
}
