import type { Command } from 'commander'
import { jsonLine } from '../../io/terminal.js'
import { configFor } from '../../offline/options.js'
import type { QuestionFlags } from '../../offline/question.js'
import { InputError } from '../../schemas/errors.js'
import { Question } from '../../schemas/question.js'
import { findDiagnosis } from '../incident-id.js'
import { renderAnswer } from '../render/answer.js'

export function register(program: Command): void {
  program
    .command('ask')
    .description('ask about an incident, and get an answer that cites evidence')
    .argument('<id>', "an incident's id, or the start of it")
    .argument('<question>', 'in quotes: "did the deploy matter?"')
    .option('--telemetry <path...>', 'for an incident that "diagnose" or "replay" found: the files that it read')
    .option('--baseline <path>', 'with --telemetry: the known-good recording that it was given')
    .option('--json', 'print the answer as one line of JSON')
    .option('--store <file>', 'the store that holds the incident (default: that of "run")')
    .option('--config <file>', 'the configuration file')
    .action(async (id: string, asked: string, flags: QuestionFlags) => {
      const { data: question, error } = Question.safeParse(asked)
      if (error) throw new InputError(error.issues[0]?.message ?? '')
      const { storeLocation, openExistingStore } = await import('../../store/open.js')
      const { askAbout } = await import('../../offline/question.js')
      const store = await openExistingStore(storeLocation(configFor(flags), flags.store))
      try {
        const answer = await askAbout(store, await findDiagnosis(store, id), question, flags)
        console.log(flags.json ? jsonLine(answer) : renderAnswer(answer, process.stdout))
      } finally {
        await store.close()
      }
    })
}
