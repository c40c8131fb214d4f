import { groupBy, unique } from '../analysis/collections.js'
import { blamed, type Cause, type Diagnosis } from '../schemas/diagnosis.js'
import { isRight, rankOf } from './cases.js'
import type { Label } from './labels.js'

/** One piece of feedback in this many is wrong. */
const WRONG_EVERY = 5
const CURVE_POINTS = 10

export const ARMS = ['learning', 'static', 'culpritCount', 'wrongFeedback'] as const
export type Arm = (typeof ARMS)[number]

/** What a person says of a case. */
export type Told = Pick<Label, 'component' | 'family' | 'startMs'>

/** One case, and what each arm made of it before it was told the answer. */
export interface Walked {
  set: string
  folder: string
  label: Label
  diagnoses: Record<Arm, Diagnosis>
  /** Whether the arm with wrong feedback was then told a wrong answer. */
  misled: boolean
}

/** The wrong answer for every fifth case: the likeliest innocent, which is the slip that a person would make. */
export function misleading(index: number, label: Label, { causes, evidence, calls }: Diagnosis): Told | undefined {
  if ((index + 1) % WRONG_EVERY !== 0) return undefined
  const named = [...causes, ...evidence]
  const guilty = blamed(named.find(({ component }) => component === label.component) ?? label)
  const innocent = [...named.map(blamed), ...calls.map(({ callee }) => callee)].find((name) => name !== guilty)
  const family = causes.find((cause) => blamed(cause) === innocent)?.family
  return { component: innocent ?? `not ${guilty}`, family }
}

/** The control. It knows no symptoms: it weighs each cause's confidence by how often that name has been the culprit. */
export class Culprits {
  private readonly counts = new Map<string, number>()

  count(name: string): void {
    this.counts.set(name, (this.counts.get(name) ?? 0) + 1)
  }

  rerank(causes: readonly Cause[]): Cause[] {
    const weighed = (cause: Cause): number =>
      cause.confidence * (1 + (this.counts.get(blamed(cause)) ?? this.counts.get(cause.component) ?? 0))
    return causes.toSorted((a, b) => weighed(b) - weighed(a))
  }
}

/** How many cases each arm got right. */
export type Tally = Record<Arm, number> & { cases: number }

export interface LearningReport {
  schemaVersion: 1
  cases: number
  top1Learning: number
  top1Static: number
  top1CulpritCount: number
  top1WrongFeedback: number
  /** The share of the static run's errors that learning removed, less those that it added. Null if it made none. */
  errorsRemoved: number | null
  wrongFeedbackGiven: number
  /** Component and family, and onset, over the cases that label them. */
  family: Tally
  onset: Tally
  /** Counted from the first case. */
  curve: Tally[]
  sets: (Tally & { name: string })[]
  /** The cases that learning or the static run got wrong. */
  misses: { recording: string; id: string; expected: string; learning: string; static: string }[]
}

type Test = (label: Label, diagnosis: Diagnosis) => boolean
const isFirst: Test = (label, { causes }) => rankOf(label, causes) === 1

function tally(walked: readonly Walked[], passes: Test = isFirst): Tally {
  const right = (arm: Arm): number => walked.filter(({ label, diagnoses }) => passes(label, diagnoses[arm])).length
  return {
    cases: walked.length,
    ...{ learning: right('learning'), static: right('static') },
    ...{ culpritCount: right('culpritCount'), wrongFeedback: right('wrongFeedback') },
  }
}

export function reportLearning(walked: readonly Walked[], onsetToleranceMs: number): LearningReport {
  const all = tally(walked)
  const errors = all.cases - all.static
  const ends = Array.from({ length: CURVE_POINTS }, (_, point) => Math.ceil((all.cases * (point + 1)) / CURVE_POINTS))
  const said = ({ causes: [first] }: Diagnosis): string => (first ? blamed(first) : '')
  return {
    schemaVersion: 1,
    cases: all.cases,
    top1Learning: all.learning / all.cases,
    top1Static: all.static / all.cases,
    top1CulpritCount: all.culpritCount / all.cases,
    top1WrongFeedback: all.wrongFeedback / all.cases,
    errorsRemoved: errors ? (all.learning - all.static) / errors : null,
    wrongFeedbackGiven: walked.filter(({ misled }) => misled).length,
    family: tally(
      walked.filter(({ label }) => label.family),
      (label, { causes }) => isRight(label, causes),
    ),
    onset: tally(
      walked.filter(({ label }) => label.startMs !== undefined),
      ({ startMs = 0 }, { startedAt }) => Math.abs(Date.parse(startedAt) - startMs) <= onsetToleranceMs,
    ),
    curve: unique(ends).map((end) => tally(walked.slice(0, end))),
    sets: [...groupBy(walked, ({ set }) => set)].map(([name, own]) => ({ name, ...tally(own) })),
    misses: walked
      .filter(({ label, diagnoses }) => !isFirst(label, diagnoses.learning) || !isFirst(label, diagnoses.static))
      .map(({ folder, label, diagnoses }) => ({
        ...{ recording: folder, id: label.id, expected: label.component },
        ...{ learning: said(diagnoses.learning), static: said(diagnoses.static) },
      })),
  }
}
