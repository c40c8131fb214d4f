import { groupBy, sumOf } from '../analysis/collections.js'
import type { Diagnosis } from '../schemas/diagnosis.js'
import { commonestAnswers } from './baselines.js'
import { type Case, delayMs, isRight, type Noise, type Outcome, type Ranking, rankOf } from './cases.js'
import { type Coverage, scoreReasoning } from './reasoning.js'

/** Null where there was nothing to measure it on. */
export type Figure = number | null

export type Accuracy = Record<'top1' | 'top3' | 'top5' | 'family', Figure>
type Quality = Record<'sure' | 'rightWhenSure' | 'onset' | 'evidence' | 'chain', Figure>
type Detection = Record<'detected' | 'delay' | 'firstTop1' | 'repeats' | 'unmatched' | 'falseAlarmsPerHour', Figure>
export type Cost = Record<'secondsPerCase' | 'tokensPerCase', Figure>

export interface Figures extends Accuracy, Quality, Partial<Detection>, Cost {
  cases: number
  baselines: Record<'nSigma' | 'robustScaler' | 'commonest', Accuracy>
}

export const ratio = (part: number, whole: number): Figure => (whole ? part / whole : null)

export function share<Item>(items: readonly Item[], holds: (item: Item) => boolean): Figure {
  return ratio(items.filter(holds).length, items.length)
}

export function pooled(parts: readonly Coverage[]): Figure {
  return ratio(
    sumOf(parts, (part) => part.covered),
    sumOf(parts, (part) => part.labelled),
  )
}

function accuracy(cases: Case[], rankingOf: (one: Case) => Ranking | undefined): Accuracy {
  const within = (places: number): Figure => share(cases, (one) => rankOf(one.label, rankingOf(one)) <= places)
  const typed = cases.filter(({ label }) => label.family)
  const family = share(typed, (one) => isRight(one.label, rankingOf(one)))
  return { top1: within(1), top3: within(3), top5: within(5), family }
}

function quality(cases: Case[], onsetToleranceMs: number): Quality {
  const sure = cases.filter(({ attempt }) => attempt?.diagnosis.status === 'diagnosed')
  const onsetErrorsMs = cases.flatMap(({ label: { startMs }, attempt }) =>
    startMs === undefined ? [] : Math.abs(Date.parse(attempt?.diagnosis.startedAt ?? '') - startMs),
  )
  const reasoning = cases.map(({ label, attempt }) => scoreReasoning(label, attempt?.diagnosis))
  return {
    sure: ratio(sure.length, cases.length),
    rightWhenSure: share(sure, ({ label, attempt }) => rankOf(label, attempt?.diagnosis.causes) === 1),
    onset: share(onsetErrorsMs, (errorMs) => errorMs <= onsetToleranceMs),
    evidence: pooled(reasoning.map(({ evidence }) => evidence)),
    chain: pooled(reasoning.map(({ chain }) => chain)),
  }
}

function detection(cases: Case[], noises: Noise[]): Detection {
  const delays = cases.flatMap(({ label, attempt }) =>
    attempt ? Math.max(0, delayMs(label, attempt.diagnosis)) / 1000 : [],
  )
  const count = (kind: Exclude<keyof Noise, 'quietHours'>): number => sumOf(noises, (noise) => noise[kind].length)
  const quietHours = sumOf(noises, (noise) => noise.quietHours)
  return {
    detected: ratio(delays.length, cases.length),
    // Of two middle values the later, so that the figure is a delay that did occur.
    delay: delays.sort((a, b) => a - b)[Math.floor(delays.length / 2)] ?? null,
    firstTop1: share(cases, ({ label, attempt }) => attempt?.diagnosis.revisions[0]?.cause === label.component),
    repeats: ratio(count('repeats'), cases.length),
    unmatched: ratio(count('unmatched'), cases.length),
    falseAlarmsPerHour: ratio(count('falseAlarms'), quietHours),
  }
}

export function cost(diagnoses: readonly Diagnosis[], elapsedMs: number, cases: number): Cost {
  const tokens = sumOf(diagnoses, ({ usage }) => (usage ? usage.inputTokens + usage.outputTokens : 0))
  return { secondsPerCase: ratio(elapsedMs / 1000, cases), tokensPerCase: ratio(tokens, cases) }
}

/** The commonest answer is found for each set separately. */
function guesses(outcomes: Outcome[]): Map<Case, Ranking> {
  const sets = [...groupBy(outcomes, ({ set }) => set).values()].map((own) => own.flatMap(({ cases }) => cases))
  return new Map(
    sets.flatMap((cases) => {
      const guess = commonestAnswers(cases.map(({ label }) => label))
      return cases.map((one) => [one, guess])
    }),
  )
}

export function figuresOf(outcomes: Outcome[], onsetToleranceMs: number): Figures {
  const cases = outcomes.flatMap((outcome) => outcome.cases)
  const noises = outcomes.flatMap(({ noise }) => noise ?? [])
  const diagnoses = outcomes.flatMap((outcome) => outcome.diagnoses)
  const elapsedMs = sumOf(outcomes, (outcome) => outcome.elapsedMs)
  const guessed = guesses(outcomes)
  return {
    cases: cases.length,
    ...accuracy(cases, ({ attempt }) => attempt?.diagnosis.causes),
    ...quality(cases, onsetToleranceMs),
    ...(noises.length > 0 && detection(cases, noises)),
    ...cost(diagnoses, elapsedMs, cases.length),
    baselines: {
      nSigma: accuracy(cases, ({ attempt }) => attempt?.nSigma),
      robustScaler: accuracy(cases, ({ attempt }) => attempt?.robustScaler),
      commonest: accuracy(cases, (one) => guessed.get(one)),
    },
  }
}
