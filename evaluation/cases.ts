import { unique } from '../analysis/collections.js'
import { blamed, type Cause, type Diagnosis } from '../schemas/diagnosis.js'
import type { Label } from './labels.js'

/** Suspects, best first. */
export type Ranking = Pick<Cause, 'component' | 'service' | 'family'>[]

/** What Faultline and the simple methods made of the same stretch of telemetry. */
export interface Attempt {
  diagnosis: Diagnosis
  nSigma: Ranking
  robustScaler: Ranking
}

/** A labelled fault. It has no attempt if the sentinel missed it. */
export interface Case {
  label: Label
  attempt?: Attempt
}

/** The incidents that were not the first for any fault. */
export interface Noise {
  repeats: Diagnosis[]
  unmatched: Diagnosis[]
  falseAlarms: Diagnosis[]
  quietHours: number
}

/** How one recording went. */
export interface Outcome {
  set: string
  folder: string
  cases: Case[]
  /** Only when the sentinel had to find the faults. */
  noise?: Noise
  /** All of them, matched to a case or not. */
  diagnoses: Diagnosis[]
  /** Faultline's own time, reading the files included. */
  elapsedMs: number
}

/** Each distinct wrong name ahead of the right one counts against it. Infinity if the right one is absent. */
export function rankOf({ component }: Label, ranking: Ranking = []): number {
  const hit = ranking.find((cause) => blamed(cause) === component || cause.component === component)
  return hit ? unique(ranking.map(blamed)).indexOf(blamed(hit)) + 1 : Number.POSITIVE_INFINITY
}

/** The first suspect is right, and so is its family if the label has one. */
export function isRight(label: Label, ranking: Ranking = []): boolean {
  return rankOf(label, ranking) === 1 && (!label.family || ranking[0]?.family === label.family)
}

/** Negative if the incident opened before the labelled start. */
export function delayMs({ startMs }: Label, { detectedAt }: Diagnosis): number {
  return Date.parse(detectedAt ?? '') - (startMs ?? Number.NaN)
}
