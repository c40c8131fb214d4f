import type { Command } from 'commander'
import { loadConfig } from '../config.js'
import { type InputFlags, takeInputFlags, withInputFlags } from '../input-flags.js'
import { terminalProgress } from '../progress.js'

interface Flags extends InputFlags {
  config?: string
  json?: boolean
  records?: boolean
}

export function register(program: Command): void {
  const command = program
    .command('inspect')
    .description('show how each file of a recording is understood')
    .argument('<path...>', 'files or folders of telemetry')
    .option('--json', 'print one line of JSON for each file')
    .option('--records', 'print every record instead, redacted and in time order, as lines of JSON')
    .option('--config <file>', 'the configuration file')
  takeInputFlags(command).action(async (paths: string[], flags: Flags) => {
    const config = withInputFlags(loadConfig(flags.config), flags)
    const { openRecording } = await import('../../streams/sources/recording.js')
    const { printInspection, printRecords } = await import('../render/inspection.js')
    const progress = terminalProgress()
    const recording = await openRecording(paths, { config, onProgress: progress.show })
    progress.clear()
    try {
      if (flags.records) await printRecords(recording)
      else printInspection(recording, flags)
    } finally {
      await recording.close()
    }
  })
}
