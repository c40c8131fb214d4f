// Measures a real model through the whole Temporal workflow. See docs/figures.md.
import { appendFileSync, existsSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Command } from 'commander'
import { z } from 'zod'
import { expertsOf } from '../../activities/model/team.js'
import { groupBy } from '../../analysis/collections.js'
import { loadLabelled } from '../../evaluation/labelled.js'
import { loadConfig } from '../../io/config.js'
import { readJsonLines } from '../../io/json-file.js'
import { analyse } from '../../offline/analyse.js'
import { parseWith } from '../../offline/options.js'
import { readWindows } from '../../offline/windows.js'
import { InputError, messageOf } from '../../schemas/errors.js'
import { startLocalTemporal } from '../../service/local/temporal.js'
import { investigateOnTemporal } from './investigate.js'
import { type Result, report } from './report.js'

interface Flags {
  cases: number
  results: string
  config?: string
}

function evenlySpaced<Item>(items: Item[], wanted: number): Item[] {
  const count = Math.min(wanted, items.length)
  const places = new Set(Array.from({ length: count }, (_, index) => Math.floor((index * items.length) / count)))
  return items.filter((_, place) => places.has(place))
}

async function measure(folders: string[], flags: Flags, address: string): Promise<Result[]> {
  const results = existsSync(flags.results) ? readJsonLines(flags.results, (line) => line as Result) : []
  const cases = folders
    .flatMap((folder) => loadLabelled(folder, false))
    .flatMap((recording) => recording.labels.map((label) => ({ recording, label })))
  const due = evenlySpaced(cases, flags.cases)
    .flatMap((one) => [false, true].map((crossReview) => ({ ...one, folder: one.recording.folder, crossReview })))
    .filter(({ folder, label, crossReview }) =>
      results.every((done) => done.folder !== folder || done.label.id !== label.id || done.crossReview !== crossReview),
    )
  for (const [{ exercise }, runs] of groupBy(due, ({ recording }) => recording)) {
    await analyse([exercise.telemetry], { config: flags.config, baseline: exercise.baseline }, async (analysis) => {
      const { store, config } = analysis
      for await (const event of readWindows(analysis)) if ('window' in event) await store.windows.put(event.window)
      for (const { folder, label, crossReview } of runs) {
        const query = exercise.queries.find(({ id }) => id === label.id)
        if (!query) continue
        const variant = { ...config, model: { ...config.model, crossReview } }
        const result = { folder, label, crossReview, ...(await investigateOnTemporal(address, store, variant, query)) }
        appendFileSync(flags.results, `${JSON.stringify(result)}\n`)
        results.push(result)
        console.error(`${folder} ${label.id}${crossReview ? ', cross-reviewed' : ''}: ${result.modelMs} ms`)
      }
      return []
    })
  }
  return results
}

async function run(folders: string[], flags: Flags): Promise<void> {
  if (expertsOf(loadConfig(flags.config)).length === 0)
    throw new InputError('name a model, with FAULTLINE_MODEL or in --config')
  const scratch = mkdtempSync(join(tmpdir(), 'faultline-bench-'))
  const temporal = await startLocalTemporal(scratch)
  try {
    console.log(report(await measure(folders, flags, temporal.address)))
  } finally {
    await temporal.stop()
    rmSync(scratch, { recursive: true, force: true })
  }
}

await new Command('bench:model')
  .argument('<folder...>', 'labelled recordings')
  .option('--cases <count>', 'how many, evenly spaced', parseWith(z.coerce.number().int().positive()), 15)
  .requiredOption('--results <file>', 'each result is added here; a later run goes on from them')
  .option('--config <file>', 'the configuration file')
  .action(run)
  .parseAsync()
  .catch((error: unknown) => {
    console.error(messageOf(error))
    process.exitCode = error instanceof InputError ? 2 : 1
  })
