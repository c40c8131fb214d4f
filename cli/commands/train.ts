import { type Command, Option } from 'commander'
import { z } from 'zod'
import { loadConfig } from '../../io/config.js'
import { jsonLine } from '../../io/terminal.js'
import { parseWith } from '../../offline/options.js'
import { InputError } from '../../schemas/errors.js'
import { Expert } from '../../schemas/team.js'
import type { Plan } from '../../training/train.js'
import { renderTrained } from '../render/adapters.js'

const DEFAULT_STEPS = 100

const Name = z.string().trim().min(1, 'expected a name')
const wholeNumber = (least: number) =>
  z
    .string()
    .refine((text) => /^\d{1,9}$/.test(text) && Number(text) >= least, `expected a whole number from ${least}`)
    .transform(Number)
const Experts = z
  .string()
  .transform((text) => [...new Set(text.split(','))])
  .pipe(z.array(z.enum(Expert.options, `expected ${Expert.options.join(', ')}, or several with commas between`)))

async function run(path: string | undefined, { json, ...flags }: Plan & { json?: boolean }): Promise<void> {
  if (path !== undefined && flags.store !== undefined) throw new InputError('give either a source or --store, not both')
  const config = loadConfig(flags.config)
  const { train } = await import('../../training/train.js')
  const { Registry } = await import('../../training/registry.js')
  const { startWorker } = await import('../../training/worker.js')
  for await (const adapter of train({ ...flags, path }, { config, registry: new Registry(), startWorker }))
    console.log(json ? jsonLine(adapter) : renderTrained(adapter))
}

export function register(program: Command): void {
  const experts = new Option('--experts <list>', `any of ${Expert.options.join(',')}`)
  program
    .command('train')
    .description("fine-tune the experts' model on confirmed incidents; run it again to resume")
    .argument('[source]', "a folder of labelled recordings, or an adapter's tasks.json (default: the store)")
    .requiredOption(
      '--base <model>',
      'an instruction-tuned model: its name on Hugging Face, or its folder',
      parseWith(Name),
    )
    .addOption(experts.argParser(parseWith(Experts)).default(['detective'], 'detective'))
    .option('--steps <count>', 'rounds of sampling and learning', parseWith(wholeNumber(1)), DEFAULT_STEPS)
    .option('--seed <number>', 'decides the order of the tasks, and the sampling', parseWith(wholeNumber(0)), 1)
    .option(
      '--judge <model>',
      "scores the reasoning, on the configured server (default: the Reviewer's checks)",
      parseWith(Name),
    )
    .option('--json', 'print each result as one line of JSON')
    .option('--store <file>', 'the store that holds the confirmed incidents (default: that of "run")')
    .option('--config <file>', 'the configuration file')
    .action(run)
}
