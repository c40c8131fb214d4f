import { type Command, Option } from 'commander'
import type { Outcome } from '../../evaluation/cases.js'
import type { EvaluationFlags } from '../../evaluation/evaluate.js'
import type { BenchmarkFlags } from '../../evaluation/run-benchmark.js'
import { jsonLine, plain } from '../../io/terminal.js'
import { configFor, parseWith, takeAnalysisOptions } from '../../offline/options.js'
import { Duration } from '../../schemas/config/duration.js'
import { InputError } from '../../schemas/errors.js'
import { renderBenchmark } from '../render/benchmark.js'
import { renderEvaluation } from '../render/evaluation.js'

interface Flags extends EvaluationFlags, BenchmarkFlags {
  misses?: boolean
  learn?: boolean
  /** In milliseconds. */
  onsetTolerance: number
}

async function evaluateLabelled(root: string, given: Flags): Promise<void> {
  const { hasOnlyQuietHours, loadLabelled } = await import('../../evaluation/labelled.js')
  const { evaluateRecording } = await import('../../evaluation/evaluate.js')
  const { reportOn } = await import('../../evaluation/report.js')
  const { timezone } = configFor(given).input
  const flags = { ...given, stream: given.stream || (!given.learn && hasOnlyQuietHours(root, timezone)) }
  const recordings = loadLabelled(root, flags.stream, timezone)
  if (flags.learn) {
    const { walkCases } = await import('../../evaluation/walk-cases.js')
    const { reportLearning } = await import('../../evaluation/learning.js')
    const { renderLearning } = await import('../render/learning.js')
    const report = reportLearning(await walkCases(recordings, flags), flags.onsetTolerance)
    return console.log(flags.json ? jsonLine(report) : renderLearning(report, flags))
  }
  const outcomes: Outcome[] = []
  for (const recording of recordings) {
    if (recordings.length > 1) console.error(plain(`${outcomes.length + 1}/${recordings.length} ${recording.folder}`))
    outcomes.push(await evaluateRecording(recording, flags))
  }
  const report = reportOn(outcomes, flags.onsetTolerance)
  console.log(flags.json ? jsonLine(report) : renderEvaluation(report, flags))
}

async function evaluate(root: string, flags: Flags): Promise<void> {
  const { findBenchmarks } = await import('../../evaluation/benchmarks/find.js')
  const { findLabelled } = await import('../../evaluation/labelled.js')
  const benchmarks = findBenchmarks(root)
  const isLabelled = findLabelled(root).length > 0
  if (!isLabelled && !benchmarks.length) {
    throw new InputError(`${root} holds no folder with labels.jsonl and telemetry/, nor OpenRCA, AIOps2025 or RCA100`)
  }
  if (flags.stream && benchmarks.length)
    throw new InputError('a public benchmark gives its time ranges, so --stream does not apply')
  if (flags.learn && benchmarks.length)
    throw new InputError('--learn takes labelled recordings, and not a public benchmark')
  if (flags.answers !== undefined && !benchmarks.length)
    throw new InputError('--answers is for a public benchmark; to keep diagnoses, use --store FILE')
  if (isLabelled) await evaluateLabelled(root, flags)
  if (!benchmarks.length) return
  const reports = await (await import('../../evaluation/run-benchmark.js')).runBenchmarks(root, benchmarks, flags)
  for (const report of reports) console.log(flags.json ? jsonLine(report) : renderBenchmark(report, flags))
}

export function register(program: Command): void {
  const tolerance = new Option('--onset-tolerance <duration>', 'how far from the labelled start an onset may be')
  const learn = new Option('--learn', 'give each label as feedback after its case, and show what learning gains')
  const command = program
    .command('eval')
    .description('measure Faultline on labelled recordings, or on OpenRCA, AIOps2025 or RCA100')
    .argument('<dir>', 'a folder that holds them, at any depth')
    .option('--stream', 'let the sentinel find the faults, in place of being given their time ranges')
    .addOption(learn.conflicts(['stream', 'store']))
    .addOption(tolerance.argParser(parseWith(Duration)).default(60_000, '60s'))
    .option('--answers <dir>', "write a public benchmark's answers there, in its own format")
    .option('--misses', 'list what was wrong')
    .option('--json', 'print the report as one line of JSON')
  takeAnalysisOptions(command).action(evaluate)
}
