import { existsSync } from 'node:fs'
import { basename, join } from 'node:path'
import { z } from 'zod'
import { readJson } from '../../../io/json-file.js'
import { parseRange } from '../../../schemas/exact-time.js'
import { findFolders } from '../../folders.js'
import { BENCHMARK_ZONE, type Benchmark, meanOf, type TaskGroup, type TaskSet } from '../benchmark.js'
import { submissionOf } from './answer.js'
import { scoreSubmission, Topology, Truth } from './score.js'

const TABLES = ['metrics', 'logs', 'traces', 'events', 'alerts'].map((name) => `${name}.parquet`)
const time = z.union([z.string(), z.number()])
const TaskFile = z.object({ alert_window: z.object({ start: time, end: time }) })

function groupOf(folder: string): TaskGroup[] {
  const range = readJson(join(folder, 'task.json'), (value) => {
    const { start, end } = TaskFile.parse(value).alert_window
    return parseRange(start, end, BENCHMARK_ZONE)
  })
  const tables = TABLES.map((name) => join(folder, name)).filter(existsSync)
  const telemetry = [...tables, join(folder, 'topology.json')]
  return tables.length ? [{ telemetry, tasks: [{ id: basename(folder), ...range }] }] : []
}

function open(root: string): TaskSet {
  const cases = findFolders(root, (folder) => existsSync(join(folder, 'task.json'))).map((folder) => ({
    folder,
    id: basename(folder),
    truth: readJson(join(root, 'answer_key', `${basename(folder)}.gt.json`), Truth.parse),
    topology: readJson(join(folder, 'topology.json'), Topology.parse),
  }))
  return {
    tasks: cases.length,
    groups: cases.flatMap(({ folder }) => groupOf(folder)),
    grade(diagnoses) {
      const answered = cases.flatMap((one) => {
        const diagnosis = diagnoses.get(one.id)
        return diagnosis ? { ...one, answer: submissionOf(one.id, diagnosis) } : []
      })
      return {
        scores: answered.map(({ answer, truth, topology }) => scoreSubmission(answer, truth, topology)),
        answers: answered.map(({ answer }) => `${JSON.stringify(answer)}\n`).join(''),
      }
    },
  }
}

export const rca100: Benchmark = {
  name: 'RCA100',
  extension: 'jsonl',
  recognises: (folder) => existsSync(join(folder, 'answer_key')),
  open,
  figures: (scores) => ({
    score: meanOf(scores, ({ score }) => 100 * score),
    entity: meanOf(scores, ({ parts }) => parts.entity),
    fault: meanOf(scores, ({ parts }) => parts.fault),
    process: meanOf(scores, ({ parts }) => parts.process),
  }),
}
