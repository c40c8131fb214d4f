import { groupBy, sumOf } from '../../analysis/collections.js'
import { isRight, rankOf } from '../../evaluation/cases.js'
import { ratio } from '../../evaluation/figures.js'
import type { Label } from '../../evaluation/labels.js'
import { aligned, decimal } from '../../io/number-text.js'
import type { Diagnosis } from '../../schemas/diagnosis.js'
import { NO_USAGE, tokensOf } from '../../schemas/model.js'
import type { Investigated } from './investigate.js'

export interface Result extends Investigated {
  folder: string
  label: Label
  crossReview: boolean
}

function accuracy(results: Result[], diagnosisOf: (result: Result) => Diagnosis): string[] {
  const located = results.filter((result) => rankOf(result.label, diagnosisOf(result).causes) === 1)
  const typed = results.filter(({ label }) => label.family)
  const right = typed.filter((result) => isRight(result.label, diagnosisOf(result).causes))
  return [`${located.length}/${results.length}`, `${right.length}/${typed.length}`]
}

function row(results: Result[]): string[] {
  const perCase = (amount: (result: Result) => number): string => (sumOf(results, amount) / results.length).toFixed(0)
  const rejected = sumOf(
    results,
    ({ byModel }) => byModel.rejected?.filter(({ claim }) => !/^a remark/.test(claim)).length ?? 0,
  )
  const claims = rejected + sumOf(results, ({ upheld }) => upheld)
  return [
    ...accuracy(results, ({ byModel }) => byModel),
    `${rejected}/${claims} (${decimal(ratio(rejected, claims))})`,
    perCase(({ byModel }) => tokensOf(byModel.usage ?? NO_USAGE)),
    perCase(({ modelMs }) => modelMs / 1000),
  ]
}

export function report(results: Result[]): string {
  const variants = groupBy(results, ({ crossReview }) => (crossReview ? 'With cross-review' : 'Without cross-review'))
  const [any = []] = variants.values()
  return aligned([
    ['', 'top1', 'family', 'claims rejected', 'tokens a case', 'seconds a case'],
    ['No model', ...accuracy(any, ({ byRule }) => byRule), '', '0', ''],
    ...[...variants].map(([name, own]) => [name, ...row(own)]),
  ]).join('\n')
}
