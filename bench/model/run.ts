// Measures a real model against the rules. See docs/figures.md.
import { appendFileSync, existsSync } from 'node:fs'
import { Command } from 'commander'
import { createAsk } from '../../activities/model/ask.js'
import { withRetries } from '../../activities/model/limits.js'
import { expertsOf } from '../../activities/model/team.js'
import { sumOf } from '../../analysis/collections.js'
import { rankOf } from '../../evaluation/cases.js'
import type { Label } from '../../evaluation/labels.js'
import { loadConfig } from '../../io/config.js'
import { readJsonLines } from '../../io/json-file.js'
import { aligned } from '../../io/number-text.js'
import type { Diagnosis } from '../../schemas/diagnosis.js'
import { InputError, messageOf } from '../../schemas/errors.js'
import { NO_USAGE, tokensOf } from '../../schemas/model.js'
import { standingOf, visitCases } from './cases.js'

interface Flags {
  ids?: string[]
  results: string
  config?: string
}

interface Result {
  folder: string
  label: Label
  isMissed: boolean
  byModel: Diagnosis
}

const COLUMNS: Record<string, (result: Result) => unknown> = {
  'first is right': ({ label, byModel }) => rankOf(label, byModel.causes) === 1,
  'has a hypothesis': ({ byModel }) => byModel.hypotheses,
  'a right one': ({ label, byModel }) => standingOf(label, byModel),
  'one that leads': ({ byModel }) => byModel.hypotheses?.[0]?.standing === 'leads',
  rejected: ({ byModel }) => byModel.rejected?.length,
}

function row(name: string, results: Result[]): string[] {
  const usages = results.map(({ byModel }) => byModel.usage ?? NO_USAGE)
  const means = [sumOf(usages, tokensOf), sumOf(usages, ({ ms }) => ms / 1000)].map(
    (sum) => sum / (results.length || 1),
  )
  const counts = Object.values(COLUMNS).map((holds) => `${results.filter(holds).length}/${results.length}`)
  return [name, ...counts, ...means.map((mean) => mean.toFixed(0))]
}

async function run(folders: string[], { ids, results: path, config: configPath }: Flags): Promise<void> {
  const config = loadConfig(configPath)
  if (expertsOf(config).length === 0) throw new InputError('name a model, with FAULTLINE_MODEL or in --config')
  const ask = withRetries(createAsk(config))
  const results = existsSync(path) ? readJsonLines(path, (line) => line as Result) : []
  const isDue = ({ id }: Label, folder: string): boolean =>
    (ids?.includes(id) ?? true) && !results.some((done) => done.folder === folder && done.label.id === id)
  await visitCases(folders, isDue, async ({ folder, label, isMissed, consult }) => {
    const byModel = await consult(config, ask)
    if (!byModel.usage?.model) throw new Error(byModel.degraded.join('\n'))
    appendFileSync(path, `${JSON.stringify({ folder, label, isMissed, byModel })}\n`)
    results.push({ folder, label, isMissed, byModel })
    console.error(`${label.id}: ${tokensOf(byModel.usage)} tokens, ${byModel.usage.ms} ms`)
  })
  const rows = [
    ['', ...Object.keys(COLUMNS), 'tokens a case', 'seconds a case'],
    row(
      'the rules are right',
      results.filter(({ isMissed }) => !isMissed),
    ),
    row(
      'the rules miss',
      results.filter(({ isMissed }) => isMissed),
    ),
  ]
  console.log(aligned(rows).join('\n'))
}

await new Command('bench:model')
  .argument('<folder...>', 'labelled recordings')
  .option('--ids <id...>', 'only the cases with these ids')
  .requiredOption('--results <file>', 'each result is added here; a later run goes on from them')
  .option('--config <file>', 'the configuration file')
  .action(run)
  .parseAsync()
  .catch((error: unknown) => {
    console.error(messageOf(error))
    process.exitCode = error instanceof InputError ? 2 : 1
  })
