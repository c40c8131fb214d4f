import { type Command, Option } from 'commander'
import type { Outcome } from '../../evaluation/cases.js'
import { Duration } from '../../schemas/config/duration.js'
import type { EvaluationFlags } from '../offline/evaluate.js'
import { configFor, parseWith, takeAnalysisOptions } from '../offline/options.js'
import { renderEvaluation } from '../render/evaluation.js'
import { jsonLine, plain } from '../render/terminal.js'

interface Flags extends EvaluationFlags {
  misses?: boolean
  /** In milliseconds. */
  onsetTolerance: number
}

async function evaluateLabelled(root: string, flags: Flags): Promise<void> {
  const { loadLabelled } = await import('../offline/labelled.js')
  const { evaluateRecording } = await import('../offline/evaluate.js')
  const { reportOn } = await import('../../evaluation/report.js')
  const recordings = loadLabelled(root, flags.stream ?? false, configFor(flags).input.timezone)
  const outcomes: Outcome[] = []
  for (const recording of recordings) {
    if (recordings.length > 1) console.error(plain(`${outcomes.length + 1}/${recordings.length} ${recording.folder}`))
    outcomes.push(await evaluateRecording(recording, flags))
  }
  const report = reportOn(outcomes, flags.onsetTolerance)
  console.log(flags.json ? jsonLine(report) : renderEvaluation(report, flags))
}

export function register(program: Command): void {
  const tolerance = new Option('--onset-tolerance <duration>', 'how far from the labelled start an onset may be')
  const command = program
    .command('eval')
    .description('measure Faultline on labelled recordings')
    .argument('<dir>', 'a folder that holds them, at any depth')
    .option('--stream', 'let the sentinel find the faults, in place of being given their time ranges')
    .addOption(tolerance.argParser(parseWith(Duration)).default(60_000, '60s'))
    .option('--misses', 'list what was wrong')
    .option('--json', 'print the report as one line of JSON')
  takeAnalysisOptions(command).action(evaluateLabelled)
}
