import { existsSync } from 'node:fs'
import { basename, join } from 'node:path'
import { z } from 'zod'
import { readAt, readJson, readJsonLines } from '../../../io/json-file.js'
import { interpret } from '../../../offline/intent/interpret.js'
import { InputError } from '../../../schemas/errors.js'
import { findFolders } from '../../folders.js'
import { type Benchmark, groupsByDay, type TaskSet } from '../benchmark.js'
import { submissionOf } from './answer.js'
import { figures, scoreSubmission, Truth } from './score.js'

const Input = z.array(z.object({ uuid: z.string(), 'Anomaly Description': z.string() }))
const SIGNALS = ['metric-parquet', 'trace-parquet', 'log-parquet']

const signalsIn = (folder: string): string[] => SIGNALS.map((name) => join(folder, name)).filter(existsSync)

/** A folder whose name has no date may hold any day. */
function mayHold(folder: string, date: string): boolean {
  const [named = date] = /\d{4}-\d\d-\d\d/.exec(basename(folder)) ?? []
  return named === date
}

function open(folder: string): TaskSet {
  const [inputPath, truthPath] = [join(folder, 'input.json'), join(folder, 'groundtruth.jsonl')]
  const truths = new Map(readJsonLines(truthPath, Truth.parse).map((truth) => [truth.uuid, truth]))
  const rows = readJson(inputPath, Input.parse).map(({ uuid, 'Anomaly Description': question }) =>
    readAt(`${inputPath}, case ${uuid}`, () => {
      const truth = truths.get(uuid)
      if (!truth) throw new InputError(`${truthPath} has no label for it`)
      return { task: { id: uuid, ...interpret(question, { nowMs: Date.now() }) }, truth }
    }),
  )
  const tasks = rows.map(({ task }) => task)
  const days = findFolders(folder, (candidate) => signalsIn(candidate).length > 0)
  return {
    tasks: tasks.length,
    groups: groupsByDay(tasks, (date) => days.filter((day) => mayHold(day, date)).flatMap(signalsIn)),
    grade(diagnoses) {
      const answered = rows.flatMap(({ task: { id }, truth }) => {
        const diagnosis = diagnoses.get(id)
        return diagnosis ? { answer: submissionOf(id, diagnosis), truth } : []
      })
      return {
        scores: answered.map(({ answer, truth }) => scoreSubmission(answer, truth)),
        answers: answered.map(({ answer }) => `${JSON.stringify(answer)}\n`).join(''),
      }
    },
  }
}

export const aiops2025: Benchmark = {
  name: 'AIOps2025',
  extension: 'jsonl',
  recognises: (folder) => ['input.json', 'groundtruth.jsonl'].every((name) => existsSync(join(folder, name))),
  open,
  figures,
}
