// Trains a small model on the CPU, serves its adapter, and has the expert use it. See docs/learning.md.
import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { join, resolve } from 'node:path'
import { createInterface } from 'node:readline'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { Command } from 'commander'
import { renderTrained } from '../../cli/render/adapters.js'
import { plain } from '../../io/terminal.js'
import { Diagnosis } from '../../schemas/diagnosis.js'
import { messageOf } from '../../schemas/errors.js'
import { Expert } from '../../schemas/team.js'
import { Adapter } from '../../schemas/training.js'
import { Registry } from '../../training/registry.js'

const inCheckout = (path: string): string => fileURLToPath(new URL(`../../../${path}`, import.meta.url))
const CONFIG = ['--config', inCheckout('bench/model/small.yaml')]

interface Flags {
  home: string
  seed: string
  steps: string
  base: string
  expert: string
}

function faultline(args: string[], variables: Record<string, string>) {
  const env = { ...process.env, FAULTLINE_MODEL: '', OPENAI_API_KEY: '', ...variables }
  return spawn(process.execPath, [inCheckout('dist/cli/main.js'), ...args], {
    env,
    stdio: ['ignore', 'pipe', 'inherit'],
  })
}

async function linesOf(child: ChildProcess): Promise<unknown[]> {
  const [output, [code]] = await Promise.all([child.stdout ? text(child.stdout) : '', once(child, 'close')])
  if (code !== 0) throw new Error(`faultline ${child.spawnargs[2]} failed`)
  return output.split('\n').flatMap((line) => (line ? [JSON.parse(line)] : []))
}

async function diagnoseSample(expert: string, variables: Record<string, string>): Promise<void> {
  const sample = inCheckout('examples/sample')
  const args = ['diagnose', join(sample, 'telemetry'), '--queries', join(sample, 'queries.jsonl'), '--json', ...CONFIG]
  for (const line of await linesOf(
    faultline(args, { ...variables, [`FAULTLINE__MODEL__AGENTS__${expert.toUpperCase()}`]: expert }),
  )) {
    const { summary, steps } = Diagnosis.parse(line)
    const said = steps.filter(({ action }) => action.endsWith(`with ${expert}`))
    if (said.length === 0) throw new Error(`the ${expert} expert got no answer from the server`)
    console.log(
      [summary, ...said.map(({ action, observation }) => `  ${action}: ${observation}`)].map(plain).join('\n'),
    )
  }
}

async function run(source: string, { home, seed, steps, base, expert }: Flags): Promise<void> {
  const variables = { FAULTLINE_HOME: resolve(home) }
  const args = [
    'train',
    source,
    '--base',
    base,
    '--experts',
    expert,
    '--seed',
    seed,
    '--steps',
    steps,
    '--json',
    ...CONFIG,
  ]
  for (const line of await linesOf(faultline(args, variables))) console.log(renderTrained(Adapter.parse(line)))

  const server = faultline(['adapters', 'serve', '--port', '0'], variables)
  try {
    const { value: url } = await createInterface({ input: server.stdout })[Symbol.asyncIterator]().next()
    if (!url) throw new Error('faultline adapters serve failed')
    console.log(
      `\nThe bundled sample, with ${new Registry(join(home, 'adapters')).current(Expert.parse(expert))?.name ?? 'the base model'}:`,
    )
    await diagnoseSample(expert, { ...variables, OPENAI_BASE_URL: url })
  } finally {
    server.kill()
  }
}

await new Command('bench:training')
  .argument('<source>', "labelled recordings, or an adapter's tasks.json")
  .requiredOption('--home <folder>', 'where the adapters go; a later run resumes there')
  .option('--expert <name>', 'whose adapter to train', 'detective')
  .option('--seed <number>', 'of the training', '1')
  .option('--steps <count>', 'of PPO', '12')
  .option('--base <model>', 'the model to train', 'HuggingFaceTB/SmolLM2-135M-Instruct')
  .action(run)
  .parseAsync()
  .catch((error: unknown) => {
    console.error(messageOf(error))
    process.exitCode = 1
  })
