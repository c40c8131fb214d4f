import { type Command, Option } from 'commander'
import { InputError } from '../../schemas/errors.js'
import { type RecordingFlags, takeRecording } from '../offline/options.js'
import type { Query } from '../offline/queries.js'
import { printDiagnosis } from '../render/diagnosis.js'

interface Flags extends RecordingFlags {
  from?: string
  to?: string
  queries?: string
  environment?: string
}

async function queriesOf({ from, to, queries }: Flags): Promise<Query[]> {
  const { parseRange, readQueries } = await import('../offline/queries.js')
  if (queries !== undefined) return readQueries(queries)
  if (from !== undefined && to !== undefined) return [parseRange(from, to)]
  throw new InputError('give the time range with --from and --to, or --queries; "replay" finds incidents by itself')
}

export function register(program: Command): void {
  const command = program
    .command('diagnose')
    .description('explain a known time range of a recording')
    .option('--from <time>', 'the start of the range: ISO 8601 (UTC if it has no zone) or seconds since the epoch')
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
