import type { Command } from 'commander'
import { jsonLine } from '../../io/terminal.js'
import { missLines, scoreTable } from '../render/benchmark.js'

interface Flags {
  queries: string
  predictions: string
  misses?: boolean
  json?: boolean
}

async function scoreOpenRca({ queries, predictions, misses, json }: Flags): Promise<void> {
  const { scoresOf } = await import('../../evaluation/benchmarks/benchmark.js')
  const { openRca } = await import('../../evaluation/benchmarks/openrca/openrca.js')
  const { scorePredictions } = await import('../../evaluation/benchmarks/openrca/score.js')
  const rows = scorePredictions(queries, predictions)
  const scores = scoresOf(openRca, rows)
  if (json) return console.log(jsonLine({ schemaVersion: 1, benchmark: openRca.name, ...scores, rows }))
  console.log(
    [...scoreTable([{ name: openRca.name, ...scores }]), ...(misses ? missLines('row', rows) : [])].join('\n'),
  )
}

export function register(program: Command): void {
  program
    .command('score')
    .description("score anyone's answers to a public benchmark, by its own rules")
    .command('openrca')
    .description('score predictions for the queries of one OpenRCA system')
    .requiredOption('--queries <file>', "the system's query.csv")
    .requiredOption('--predictions <file>', 'a CSV file with a "prediction" column, and a row for each query')
    .option('--misses', 'list the rows that are not fully right')
    .option('--json', 'print the totals and every row as one line of JSON')
    .action(scoreOpenRca)
}
