import type { Command } from 'commander'
import { configFor, parseWith, type RecordingFlags } from '../../offline/options.js'
import { DateOrder, TimeZone } from '../../schemas/config/input.js'

export function register(program: Command): void {
  program
    .command('send')
    .description('send files to Kafka as OTLP, for "run" to analyse')
    .argument('<path...>', 'files or folders of metrics, logs and spans')
    .option('--tz <zone>', 'the zone of times that name none (default: UTC)', parseWith(TimeZone))
    .option('--date-order <order>', 'day-first or month-first, for dates such as 03/04/2025', parseWith(DateOrder))
    .option('--config <file>', 'the configuration file')
    .action(async (paths: string[], flags: Pick<RecordingFlags, 'tz' | 'dateOrder' | 'config'>) => {
      const { send } = await import('../../service/send.js')
      await send(paths, configFor(flags))
    })
}
