import { Command } from 'commander'
import { record, type Script } from './record.js'

const SAMPLE: Script = {
  warmUpMs: 60_000,
  steps: [
    { durationMs: 150_000 },
    { durationMs: 45_000, inject: { service: 'payments', fault: 'errors' } },
    { durationMs: 60_000 },
    { durationMs: 45_000, inject: { service: 'catalog', fault: 'cpu' } },
    { durationMs: 60_000 },
    { durationMs: 45_000, inject: { service: 'prices', fault: 'slow' } },
    { durationMs: 30_000 },
  ],
}

await new Command('record')
  .description('Record the shop through three faults, in about eight minutes')
  .argument('<folder>', 'where to write the recording')
  .action((folder: string) => record(folder, SAMPLE, console.error))
  .parseAsync()
