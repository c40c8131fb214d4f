import { sumOf, unique } from '../analysis/collections.js'
import { blamed, type Cause, SURE } from '../schemas/diagnosis.js'
import type { Case } from './cases.js'
import { type Figure, ratio } from './figures.js'
import { flowsOf, PITFALLS, type Pitfall } from './pitfalls.js'

// Both as in Flow-of-Action (arXiv 2502.08224).
const MAX_ANSWERS = 3
const WRONG_PENALTY = 0.1

export interface Audit {
  /** Location and type accuracy: (right - 0.1 * wrong) / cases. */
  la: Figure
  ta: Figure
  /** The mean number of actions in a diagnosis's longest SOP flow. */
  apl: Figure
  /** In how many cases a safeguard stopped each pitfall (null if none records that), and in how many it got through. */
  pitfalls: { name: string; caught: number | null; reached: number }[]
}

/** The first cause, and any other that is stated as a separate fault. */
const statedCauses = ({ attempt }: Case): Cause[] =>
  (attempt?.diagnosis.causes ?? [])
    .filter((cause, place) => place === 0 || cause.confidence >= SURE)
    .slice(0, MAX_ANSWERS)

function points(answers: string[], truth: string): number {
  return sumOf(unique(answers), (answer) => (answer === truth ? 1 : -WRONG_PENALTY))
}

export function audit(cases: Case[]): Audit {
  const attempted = cases.flatMap(({ label, attempt }) => (attempt ? { label, diagnosis: attempt.diagnosis } : []))
  const typed = cases.filter(({ label }) => label.family)
  const located = (one: Case): number => {
    const { component } = one.label
    return points(
      statedCauses(one).map((cause) => (cause.component === component ? component : blamed(cause))),
      component,
    )
  }
  const classified = (one: Case): number =>
    points(
      statedCauses(one).map(({ family }) => family),
      one.label.family ?? '',
    )
  const actions = sumOf(attempted, ({ diagnosis }) => Math.max(0, ...flowsOf(diagnosis).map((flow) => flow.length)))
  return {
    la: ratio(sumOf(cases, located), cases.length),
    ta: ratio(sumOf(typed, classified), typed.length),
    apl: ratio(actions, attempted.length),
    pitfalls: Object.entries<Pitfall>(PITFALLS).map(([name, { caught, reached }]) => ({
      name,
      caught: caught ? attempted.filter(({ diagnosis }) => caught(diagnosis)).length : null,
      reached: attempted.filter(({ diagnosis, label }) => reached(diagnosis, label)).length,
    })),
  }
}
