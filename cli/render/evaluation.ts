import type { Accuracy, Figures } from '../../evaluation/figures.js'
import type { Miss, Report } from '../../evaluation/report.js'
import { aligned, decimal } from '../../io/number-text.js'
import { counted, plain } from '../../io/terminal.js'
import { describeCost } from './cost.js'

const UNLABELLED = 'not labelled'

function methods(figures: Figures): string[] {
  const row = (name: string, { top1, top3, top5, family }: Accuracy): string[] => [
    name,
    ...[top1, top3, top5].map((figure) => decimal(figure)),
    decimal(family, UNLABELLED),
  ]
  const { nSigma, robustScaler, commonest } = figures.baselines
  return aligned([
    ['', 'top1', 'top3', 'top5', 'family'],
    row('Faultline', figures),
    row('N-sigma', nSigma),
    row('Robust scaler', robustScaler),
    row('Commonest answer', commonest),
  ])
}

function detection(figures: Figures): string[][] {
  const { detected, delay, firstTop1, repeats, unmatched, falseAlarmsPerHour: alarms } = figures
  return [
    ['Detected', `${decimal(detected)}${delay == null ? '' : `, after a median of ${Math.round(delay)} s`}`],
    ['Right at once', decimal(firstTop1)],
    ['Extra incidents', `${decimal(repeats)} repeats and ${decimal(unmatched)} unmatched for each fault`],
    ['False alarms', alarms == null ? 'no quiet range is labelled' : `${decimal(alarms)} an hour`],
  ]
}

function details({ all, mode, onsetToleranceSeconds }: Report): string[] {
  const { sure, rightWhenSure, onset, evidence, chain } = all
  const rows = [
    ...(mode === 'stream' ? detection(all) : []),
    ['Sure', `${decimal(sure)}${rightWhenSure === null ? '' : `, and right in ${decimal(rightWhenSure)} of those`}`],
    [`Onset within ${onsetToleranceSeconds} s`, decimal(onset, UNLABELLED)],
    ['Key evidence cited', decimal(evidence, UNLABELLED)],
    ['Causal chain covered', decimal(chain, UNLABELLED)],
    ['Cost', describeCost(all)],
  ]
  return aligned(rows, 2)
}

function pitfalls({ audit: { la, ta, apl, pitfalls } }: Report): string[] {
  const figures = `LA ${decimal(la)}, TA ${decimal(ta, UNLABELLED)}, APL ${apl?.toFixed(1) ?? '-'}`
  const seen = pitfalls.filter(({ caught, reached }) => caught || reached)
  if (!seen.length) return [`${figures}; none of the ${pitfalls.length} pitfalls showed`]
  const rows = seen.map(({ name, caught, reached }) => [name, String(caught ?? '-'), String(reached)])
  return [figures, ...aligned([['Cases with a pitfall', 'caught', 'got through'], ...rows])]
}

function bySet({ sets }: Report): string[] {
  const rows = sets.map(({ name, cases, top1, top3, family, onset, baselines }) => {
    const others = Object.values(baselines).map((method) => method.top1)
    return [name, String(cases), ...[top1, top3, family, onset, ...others].map((figure) => decimal(figure))]
  })
  const header = ['Set', 'cases', 'top1', 'top3', 'family', 'onset', 'N-sigma top1', 'robust top1', 'commonest top1']
  return aligned([header, ...rows])
}

function describeMiss({ recording, kind, id, expected, answered, rank }: Miss): string {
  const said = answered ? `${answered.component} (${answered.family})` : 'nothing'
  if (!expected) return `${recording}: ${kind} at ${id}, blaming ${said}`
  const fault = expected.family ?? expected.fault
  const truth = `${recording}, ${id}: ${expected.component}${fault ? ` (${fault})` : ''}`
  if (kind === 'undetected') return `${truth}, but no incident opened`
  return `${truth}, but it said ${said}${rank && rank > 1 ? `; the right one came in place ${rank}` : ''}`
}

export function renderEvaluation(report: Report, { misses }: { misses?: boolean }): string {
  const how = report.mode === 'stream' ? 'left for the sentinel to find' : 'with the time range given'
  const blocks = [
    [`${counted(report.all.cases, 'case')}, ${how}`],
    methods(report.all),
    details(report),
    pitfalls(report),
    report.sets.length > 1 ? bySet(report) : [],
    misses ? ['Misses', ...report.misses.map((miss) => `  ${plain(describeMiss(miss))}`)] : [],
  ]
  if (misses && !report.misses.length) blocks.splice(-1, 1, ['No misses.'])
  return blocks.flatMap((lines) => (lines.length ? lines.join('\n') : [])).join('\n\n')
}
