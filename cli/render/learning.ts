import { ARMS, type Arm, type LearningReport, type Tally } from '../../evaluation/learning.js'
import { aligned, decimal } from '../../io/number-text.js'
import { counted, plain } from '../../io/terminal.js'

const TITLES: Record<Arm, string> = {
  learning: 'learning',
  static: 'no learning',
  culpritCount: 'culprit count',
  wrongFeedback: '20% wrong feedback',
}

function table(title: string, rows: [string, Tally][]): string[] {
  const cells = ([name, tally]: [string, Tally]): string[] => [
    name,
    String(tally.cases),
    ...ARMS.map((arm) => `${tally[arm]} (${decimal(tally[arm] / tally.cases)})`),
  ]
  const shown = rows.filter(([, { cases }]) => cases > 0)
  return shown.length ? aligned([[title, 'cases', ...ARMS.map((arm) => TITLES[arm])], ...shown.map(cells)]) : []
}

function conclusion({ cases, top1Learning, top1Static }: LearningReport): string {
  const [before, after] = [top1Static, top1Learning].map((top1) => Math.round(cases * (1 - top1)))
  return `Top-1 errors: ${before} with no learning, ${after} with it.`
}

export function renderLearning(report: LearningReport, { misses }: { misses?: boolean }): string {
  const missed = report.misses.map(({ recording, id, expected, learning, static: unaided }) =>
    plain(
      `  ${recording}, ${id}: ${expected}; ${learning || 'nothing'} with learning, ${unaided || 'nothing'} without`,
    ),
  )
  const blocks = [
    [`${counted(report.cases, 'case')} in time order, each diagnosed before its label was given as feedback`],
    table(
      'Top-1 so far',
      report.curve.map((tally) => ['', tally]),
    ),
    report.sets.length > 1
      ? table(
          'Top-1 by set',
          report.sets.map((set) => [set.name, set]),
        )
      : [],
    table('Also right', [
      ['family', report.family],
      ['onset', report.onset],
    ]),
    [conclusion(report)],
    misses && missed.length ? ['Misses', ...missed] : [],
  ]
  return blocks.flatMap((lines) => (lines.length ? lines.join('\n') : [])).join('\n\n')
}
