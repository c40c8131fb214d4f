import { type Command, Option } from 'commander'
import { Family } from '../../schemas/diagnosis.js'
import { InputError } from '../../schemas/errors.js'
import { MAX_NOTE_CHARACTERS } from '../../schemas/feedback.js'
import type { FeedbackFlags } from '../feedback.js'

export function register(program: Command): void {
  program
    .command('feedback')
    .description('confirm or correct a diagnosis, so that later ones learn from it')
    .argument('<id>', "an incident's id, or the start of it")
    .addOption(new Option('--confirm', 'its first cause is right').conflicts(['cause', 'family', 'wrong']))
    .option('--cause <name>', 'the service or node that really caused it')
    .addOption(new Option('--family <family>', 'the kind of failure that it really was').choices(Family.options))
    .addOption(
      new Option('--wrong', 'it is wrong, and the cause is not known').conflicts(['cause', 'family', 'started']),
    )
    .option('--started <time>', 'when the trouble really began, in UTC unless a zone is given')
    .option('--note <text>', 'what the next person should know, such as the fix; alone, it amends the last note')
    .option('--force', 'keep a --cause that looks like a slip for a known name')
    .option('--store <file>', 'the store that holds the incident (default: that of "run")')
    .option('--config <file>', 'the configuration file')
    .action(async (id: string, flags: FeedbackFlags) => {
      if (!(flags.confirm || flags.wrong || flags.family || flags.cause?.trim() || flags.note !== undefined)) {
        throw new InputError('say what you found: --confirm, --cause NAME [--family F], or --wrong')
      }
      if ([flags.note, flags.cause].some((text = '') => text.length > MAX_NOTE_CHARACTERS)) {
        throw new InputError(`--note and --cause may each have at most ${MAX_NOTE_CHARACTERS} characters`)
      }
      const { giveFeedback } = await import('../feedback.js')
      await giveFeedback(id, flags)
    })
}
