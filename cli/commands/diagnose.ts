import { type Command, Option } from 'commander'
import type { TimeRange } from '../../activities/intent/exact-time.js'
import { InputError } from '../../schemas/errors.js'
import { configFor, type RecordingFlags, takeRecording } from '../offline/options.js'
import { present } from '../offline/present.js'
import type { Query } from '../offline/queries.js'

interface Flags extends RecordingFlags {
  from?: string
  to?: string
  ask?: string
  queries?: string
  environment?: string
}

async function queriesOf(flags: Flags): Promise<(recording: TimeRange) => Query[]> {
  const { from, to, ask, queries } = flags
  const { input } = configFor(flags)
  if (ask !== undefined) return (await import('../offline/ask.js')).ask(ask, { ...input, nowMs: Date.now() })
  if (queries !== undefined) {
    const listed = (await import('../offline/queries.js')).readQueries(queries, input.timezone)
    return () => listed
  }
  if (from === undefined || to === undefined) {
    throw new InputError(
      'give the time range with --from and --to, --ask or --queries; "replay" finds incidents by itself',
    )
  }
  const range = (await import('../../activities/intent/exact-time.js')).parseRange(from, to, input.timezone)
  return () => [range]
}

export function register(program: Command): void {
  const ask = new Option('--ask <question>', 'the range in words: "what broke between 14:00 and 14:30 yesterday?"')
  const command = program
    .command('diagnose')
    .description('explain a known time range of a recording')
    .option('--from <time>', 'the start of the range: ISO 8601 or seconds since the epoch')
    .option('--to <time>', 'the end of the range; no later data is used')
    .addOption(ask.conflicts(['from', 'to', 'queries']))
    .addOption(new Option('--queries <file>', 'many ranges, as JSON lines of {id, from, to}').conflicts(['from', 'to']))
    .option('--environment <name>', 'which one to explain (default: the one in the worst state)')
  takeRecording(command).action(async (paths: string[], flags: Flags) => {
    const queriesFor = await queriesOf(flags)
    const { analyse } = await import('../offline/analyse.js')
    const { diagnoseQueries } = await import('../offline/diagnose.js')
    const diagnoses = await analyse(paths, flags, (analysis) =>
      diagnoseQueries(analysis, queriesFor(analysis.recording), flags.environment),
    )
    await present(diagnoses, flags)
  })
}
