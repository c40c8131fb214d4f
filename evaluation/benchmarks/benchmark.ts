import { DateTime } from 'luxon'
import { groupBy, sumOf, unique } from '../../analysis/collections.js'
import type { Diagnosis } from '../../schemas/diagnosis.js'
import type { TimeRange } from '../../schemas/exact-time.js'
import { type Figure, ratio } from '../figures.js'

export interface Task extends TimeRange {
  id: string
  failures?: number
}

/** Tasks that share their telemetry, which is read once. It holds no label, and is all that a diagnosis sees. */
export interface TaskGroup {
  telemetry: string[]
  tasks: Task[]
}

/** One answer as the benchmark scores it. */
export interface TaskScore {
  id: string
  /** From 0 to 1. */
  score: number
  /** Whether the answer itself is wholly right. */
  correct: boolean
  /** The terms of the score, by name. */
  parts: Record<string, number>
  answered: string
  expected: string
}

/** One folder of a benchmark, with its labels read and checked. */
export interface TaskSet {
  /** How many tasks it sets, with or without telemetry. */
  tasks: number
  groups: TaskGroup[]
  /** Takes the diagnoses by their task's id. Gives a score for each, and the answers in the benchmark's own format. */
  grade(diagnoses: ReadonlyMap<string, Diagnosis>): { scores: TaskScore[]; answers: string }
}

export interface Benchmark {
  name: string
  /** Of the file of answers. */
  extension: string
  recognises(folder: string): boolean
  open(folder: string): TaskSet
  /** Its published figures. */
  figures(scores: readonly TaskScore[]): Record<string, Figure>
}

export function meanOf(scores: readonly TaskScore[], amount: (scored: TaskScore) => number | undefined): Figure {
  return ratio(
    sumOf(scores, (scored) => amount(scored) ?? 0),
    scores.length,
  )
}

export interface Scores {
  total: number
  correct: number
  figures: Record<string, Figure>
}

export function scoresOf({ figures }: Benchmark, scores: readonly TaskScore[]): Scores {
  return { total: scores.length, correct: scores.filter(({ correct }) => correct).length, figures: figures(scores) }
}

/** The zone of the benchmarks' wall-clock times and folder names. */
export const BENCHMARK_ZONE = 'UTC+8'
/** A task this soon after midnight needs the day before as its history. */
const HISTORY_MS = 3_600_000

/** For telemetry that is filed by day. `foldersOf` takes a date such as 2025-06-06. */
export function groupsByDay(tasks: Task[], foldersOf: (date: string) => string[]): TaskGroup[] {
  const dateOf = (ms: number): string => DateTime.fromMillis(ms, { zone: BENCHMARK_ZONE }).toFormat('yyyy-MM-dd')
  return [...groupBy(tasks, ({ fromMs }) => dateOf(fromMs))].flatMap(([date, own]) => {
    if (!foldersOf(date).length) return []
    const dates = own.flatMap(({ fromMs, toMs }) => [fromMs - HISTORY_MS, fromMs, toMs - 1].map(dateOf))
    return { telemetry: unique(dates.flatMap(foldersOf)), tasks: own }
  })
}
