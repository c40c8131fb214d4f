import { mkdirSync, writeFileSync } from 'node:fs'
import { basename, join, relative, resolve, sep } from 'node:path'
import { sumOf } from '../analysis/collections.js'
import { counted, plain, warn } from '../io/terminal.js'
import { analyse } from '../offline/analyse.js'
import { diagnoseQueries } from '../offline/diagnose.js'
import type { RecordingFlags } from '../offline/options.js'
import type { Diagnosis } from '../schemas/diagnosis.js'
import { InputError, messageOf } from '../schemas/errors.js'
import { withoutAnswers } from './answer-files.js'
import { type Scores, scoresOf, type TaskGroup, type TaskScore, type TaskSet } from './benchmarks/benchmark.js'
import type { FoundBenchmark } from './benchmarks/find.js'
import { type Cost, cost } from './figures.js'

export interface BenchmarkFlags extends RecordingFlags {
  /** The folder for the files of answers. */
  answers?: string
}

export interface BenchmarkReport extends Scores, Cost {
  schemaVersion: 1
  benchmark: string
  /** Tasks that were neither answered nor scored. */
  withoutTelemetry: number
  sets: (Scores & { name: string; withoutTelemetry: number; rows: TaskScore[] })[]
}

function diagnoseGroup({ telemetry, tasks }: TaskGroup, flags: RecordingFlags): Promise<Diagnosis[]> {
  console.error(plain(`Reading ${telemetry.join(', ')}`))
  return analyse(telemetry, withoutAnswers(flags), (analysis) => {
    const { fromMs, toMs } = analysis.recording
    return diagnoseQueries(
      analysis,
      tasks.filter((task) => task.fromMs < toMs && task.toMs > fromMs),
    )
  })
}

function save(folder: string, name: string, content: string): void {
  try {
    mkdirSync(folder, { recursive: true })
    writeFileSync(join(folder, name), content)
  } catch (error) {
    throw new InputError(`cannot write the answers to ${folder}: ${messageOf(error)}`)
  }
}

type NamedTaskSet = TaskSet & { name: string }

async function runTaskSets(
  { benchmark }: FoundBenchmark,
  taskSets: NamedTaskSet[],
  flags: BenchmarkFlags,
): Promise<BenchmarkReport> {
  const beganMs = performance.now()
  const all: Diagnosis[] = []
  const sets: BenchmarkReport['sets'] = []
  for (const { name, tasks, groups, grade } of taskSets) {
    const diagnoses: Diagnosis[] = []
    for (const group of groups) diagnoses.push(...(await diagnoseGroup(group, flags)))
    const { scores, answers } = grade(new Map(diagnoses.map((diagnosis) => [diagnosis.queryId ?? '', diagnosis])))
    if (flags.answers !== undefined && scores.length)
      save(flags.answers, `${name}.answers.${benchmark.extension}`, answers)
    sets.push({ name, ...scoresOf(benchmark, scores), withoutTelemetry: tasks - scores.length, rows: scores })
    all.push(...diagnoses)
  }
  return {
    schemaVersion: 1,
    benchmark: benchmark.name,
    ...scoresOf(
      benchmark,
      sets.flatMap(({ rows }) => rows),
    ),
    withoutTelemetry: sumOf(sets, (set) => set.withoutTelemetry),
    ...cost(all, performance.now() - beganMs, all.length),
    sets,
  }
}

/** One report for each benchmark that has telemetry. Every label is checked before any telemetry is read. */
export async function runBenchmarks(
  root: string,
  found: FoundBenchmark[],
  flags: BenchmarkFlags,
): Promise<BenchmarkReport[]> {
  const nameOf = (folder: string): string => relative(root, folder).replaceAll(sep, '-') || basename(resolve(root))
  const opened = found.map((one) => ({
    one,
    taskSets: one.folders.map((folder) => ({ name: nameOf(folder), ...one.benchmark.open(folder) })),
  }))
  const reports: BenchmarkReport[] = []
  for (const { one, taskSets } of opened) reports.push(await runTaskSets(one, taskSets, flags))
  const idle = reports.filter(({ total }) => total === 0)
  const lacks = idle.map(
    (report) => `${root} has no telemetry for any of ${report.benchmark}'s ${counted(report.withoutTelemetry, 'task')}`,
  )
  if (idle.length === reports.length) throw new InputError(lacks.join('; '))
  for (const lack of lacks) warn(lack)
  return reports.filter(({ total }) => total > 0)
}
