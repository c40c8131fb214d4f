import type { Command } from 'commander'
import { terminalProgress } from '../../io/progress.js'
import { configFor, parseWith, type RecordingFlags } from '../../offline/options.js'
import { DateOrder, TimeZone } from '../../schemas/config/input.js'

interface Flags extends Pick<RecordingFlags, 'tz' | 'dateOrder' | 'json' | 'config'> {
  records?: boolean
}

export function register(program: Command): void {
  program
    .command('inspect')
    .description('show how each file of a recording is understood')
    .argument('<path...>', 'files or folders of telemetry')
    .option('--json', 'print one line of JSON for each file')
    .option('--records', 'print every record instead, redacted and in time order, as lines of JSON')
    .option('--tz <zone>', 'the zone of times that name none (default: UTC)', parseWith(TimeZone))
    .option('--date-order <order>', 'day-first or month-first, for dates such as 03/04/2025', parseWith(DateOrder))
    .option('--config <file>', 'the configuration file')
    .action(async (paths: string[], flags: Flags) => {
      const config = configFor(flags)
      const { openRecording } = await import('../../importers/recording.js')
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
