import { type Command, Option } from 'commander'
import { InputError } from '../../schemas/errors.js'
import { configFor, type RecordingFlags, takeRecording } from '../offline/options.js'
import type { Query } from '../offline/queries.js'
import { printDiagnosis } from '../render/diagnosis.js'

interface Flags extends RecordingFlags {
  from?: string
  to?: string
  queries?: string
  environment?: string
}

async function queriesOf(flags: Flags): Promise<Query[]> {
  const { from, to, queries } = flags
  const { timezone } = configFor(flags).input
  const { parseRange } = await import('../../activities/intent/exact-time.js')
  const { readQueries } = await import('../offline/queries.js')
  if (queries !== undefined) return readQueries(queries, timezone)
  if (from !== undefined && to !== undefined) return [parseRange(from, to, timezone)]
  throw new InputError('give the time range with --from and --to, or --queries; "replay" finds incidents by itself')
}

export function register(program: Command): void {
  const command = program
    .command('diagnose')
    .description('explain a known time range of a recording')
    .option('--from <time>', 'the start of the range: ISO 8601 or seconds since the epoch')
    .option('--to <time>', 'the end of the range; no later data is used')
    .addOption(new Option('--queries <file>', 'many ranges, as JSON lines of {id, from, to}').conflicts(['from', 'to']))
    .option('--environment <name>', 'which one to explain (default: the one in the worst state)')
  takeRecording(command).action(async (paths: string[], flags: Flags) => {
    const queries = await queriesOf(flags)
    const { analyse } = await import('../offline/analyse.js')
    const { diagnoseQueries } = await import('../offline/diagnose.js')
    const diagnoses = await analyse(paths, flags, (analysis) => diagnoseQueries(analysis, queries, flags.environment))
    for (const diagnosis of diagnoses) printDiagnosis(diagnosis, flags)
  })
}
