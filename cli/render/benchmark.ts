import type { Scores, TaskScore } from '../../evaluation/benchmarks/benchmark.js'
import type { BenchmarkReport } from '../../evaluation/run-benchmark.js'
import { aligned, decimal } from '../../io/number-text.js'
import { counted, plain } from '../../io/terminal.js'
import { describeCost } from './cost.js'

const spaced = (name: string): string => name.replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`)

export function scoreTable(sets: (Scores & { name: string })[]): string[] {
  const header = ['', 'tasks', 'correct', ...Object.keys(sets[0]?.figures ?? {}).map(spaced)]
  const rows = sets.map(({ name, total, correct, figures }) => [
    ...[name, String(total), String(correct)],
    ...Object.values(figures).map((figure) => decimal(figure)),
  ])
  return aligned([header, ...rows])
}

export function missLines(name: string, scores: TaskScore[]): string[] {
  return scores
    .filter(({ correct }) => !correct)
    .map(({ id, expected, answered, score }) =>
      plain(`  ${name} ${id} (${decimal(score)}): ${expected}; but it said ${answered || 'nothing'}`),
    )
}

export function renderBenchmark(report: BenchmarkReport, { misses }: { misses?: boolean }): string {
  const { benchmark, total, withoutTelemetry } = report
  const sets = report.sets.filter((set) => set.total > 0)
  const leftOut = withoutTelemetry ? `; ${withoutTelemetry} more had no telemetry and are not scored` : ''
  const missed = misses ? sets.flatMap(({ name, rows }) => missLines(name, rows)) : []
  return [
    `${benchmark}: ${counted(total, 'task')} answered${leftOut}`,
    '',
    ...scoreTable(sets.length > 1 ? [...sets, { ...report, name: 'All' }] : sets),
    '',
    `  ${describeCost(report)}`,
    ...(missed.length ? ['', 'Misses', ...missed] : []),
  ].join('\n')
}
