import { type Command, Option } from 'commander'
import type { Ask } from '../../activities/model/ask.js'
import { warn } from '../../io/terminal.js'
import { configFor, type RecordingFlags, takeRecording } from '../../offline/options.js'
import type { Query } from '../../offline/queries.js'
import type { Config } from '../../schemas/config/config.js'
import { InputError } from '../../schemas/errors.js'
import type { TimeRange } from '../../schemas/exact-time.js'
import { present } from '../present.js'

interface Flags extends RecordingFlags {
  from?: string
  to?: string
  ask?: string
  queries?: string
  environment?: string
  showPrompts?: boolean
}

/** What --show-prompts puts in place of the models. */
type DryRun = { config: Config; ask: Ask }

async function dryRun(flags: Flags): Promise<DryRun> {
  const { showPrompts, withSomeModel } = await import('../show-prompts.js')
  const config = withSomeModel(configFor(flags))
  return { config, ask: showPrompts(config, flags.json) }
}

async function queriesOf(flags: Flags, dry?: DryRun): Promise<(recording: TimeRange) => Query[]> {
  const { from, to, ask, queries } = flags
  const config = dry?.config ?? configFor(flags)
  const { input } = config
  if (ask !== undefined) return (await import('../../offline/ask.js')).ask(ask, config, dry?.ask)
  if (queries !== undefined) {
    const listed = (await import('../../offline/queries.js')).readQueries(queries, input.timezone)
    return () => listed
  }
  if (from === undefined || to === undefined) {
    throw new InputError(
      'give the time range with --from and --to, --ask or --queries; "replay" finds incidents by itself',
    )
  }
  const range = (await import('../../schemas/exact-time.js')).parseRange(from, to, input.timezone)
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
    .addOption(new Option('--show-prompts', 'print what would be sent to a model, and send nothing').conflicts('html'))
  takeRecording(command).action(async (paths: string[], flags: Flags) => {
    const dry = flags.showPrompts ? await dryRun(flags) : undefined
    const queriesFor = await queriesOf(flags, dry)
    const { analyse } = await import('../../offline/analyse.js')
    const { diagnoseQueries } = await import('../../offline/diagnose.js')
    const diagnoses = await analyse(paths, flags, async (analysis) => {
      const explaining = { ...analysis, ...dry, keptPath: flags.store }
      const found = await diagnoseQueries(explaining, queriesFor(analysis.recording), flags.environment)
      return dry ? [] : found
    })
    if (dry) warn('nothing was sent. Where a prompt quotes an expert, the reply is a stand-in')
    else await present(diagnoses, flags)
  })
}
