import { existsSync } from 'node:fs'
import { basename, join, resolve } from 'node:path'
import { interpret } from '../../../offline/intent/interpret.js'
import { share } from '../../figures.js'
import { BENCHMARK_ZONE, type Benchmark, groupsByDay, meanOf, type TaskSet } from '../benchmark.js'
import { predictionOf } from './answer.js'
import { parseScoringPoints, scorePrediction } from './score.js'
import { SYSTEMS } from './systems.js'
import { csvOf, readColumns } from './table.js'

function open(folder: string): TaskSet {
  const system = SYSTEMS.find((known) => known.folder.test(basename(resolve(folder))))
  const rows = readColumns(
    join(folder, 'query.csv'),
    ['instruction', 'scoring_points'],
    ([instruction = '', points = ''], row) => ({
      instruction,
      task: { id: String(row), ...interpret(instruction, { nowMs: Date.now(), timezone: BENCHMARK_ZONE }) },
      expected: parseScoringPoints(points),
    }),
  )
  const tasks = rows.map(({ task }) => task)
  return {
    tasks: tasks.length,
    groups: groupsByDay(tasks, (date) => [join(folder, 'telemetry', date.replaceAll('-', '_'))].filter(existsSync)),
    grade(diagnoses) {
      const answered = rows.map((row) => {
        const diagnosis = diagnoses.get(row.task.id)
        return { ...row, prediction: diagnosis ? predictionOf(diagnosis, row.task.failures, system) : '' }
      })
      const lines = answered.map(({ task, instruction, prediction }) => [task.id, instruction, prediction])
      return {
        scores: answered.flatMap(({ task, prediction, expected }) =>
          prediction ? scorePrediction(task.id, prediction, expected) : [],
        ),
        answers: csvOf([['row_id', 'instruction', 'prediction'], ...lines]),
      }
    },
  }
}

export const openRca: Benchmark = {
  name: 'OpenRCA',
  extension: 'csv',
  recognises: (folder) => existsSync(join(folder, 'query.csv')),
  open,
  figures: (scores) => ({
    fullyRight: share(scores, ({ correct }) => correct),
    partlyRight: share(scores, ({ correct, score }) => !correct && score > 0),
    aboveZero: share(scores, ({ score }) => score > 0),
    meanScore: meanOf(scores, ({ score }) => score),
  }),
}
