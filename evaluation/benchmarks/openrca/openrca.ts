import { existsSync } from 'node:fs'
import { basename, join, resolve } from 'node:path'
import { interpret } from '../../../offline/intent/interpret.js'
import { share } from '../../figures.js'
import { BENCHMARK_ZONE, type Benchmark, type Exam, meanOf, sittingsByDay } from '../benchmark.js'
import { predictionOf } from './answer.js'
import { markPrediction, parseScoringPoints } from './score.js'
import { SYSTEMS } from './systems.js'
import { csvOf, readColumns } from './table.js'

function open(folder: string): Exam {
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
    sittings: sittingsByDay(tasks, (date) => [join(folder, 'telemetry', date.replaceAll('-', '_'))].filter(existsSync)),
    grade(diagnoses) {
      const answered = rows.map((row) => {
        const diagnosis = diagnoses.get(row.task.id)
        return { ...row, prediction: diagnosis ? predictionOf(diagnosis, row.task.failures, system) : '' }
      })
      const lines = answered.map(({ task, instruction, prediction }) => [task.id, instruction, prediction])
      return {
        marks: answered.flatMap(({ task, prediction, expected }) =>
          prediction ? markPrediction(task.id, prediction, expected) : [],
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
  figures: (marks) => ({
    fullyRight: share(marks, ({ correct }) => correct),
    partlyRight: share(marks, ({ correct, score }) => !correct && score > 0),
    aboveZero: share(marks, ({ score }) => score > 0),
    meanScore: meanOf(marks, ({ score }) => score),
  }),
}
