import { join } from 'node:path'
import { expect, test } from 'vitest'
import * as aiops from '../../evaluation/benchmarks/aiops2025/score.js'
import { groupsByDay } from '../../evaluation/benchmarks/benchmark.js'
import { predictionOf } from '../../evaluation/benchmarks/openrca/answer.js'
import { parseScoringPoints, scorePrediction, scorePredictions } from '../../evaluation/benchmarks/openrca/score.js'
import { SYSTEMS } from '../../evaluation/benchmarks/openrca/systems.js'
import { readColumns } from '../../evaluation/benchmarks/openrca/table.js'
import * as rca100 from '../../evaluation/benchmarks/rca100/score.js'
import { folderOf } from '../importers/read.js'
import { diagnosis, fact, temporaryFolder } from '../workflows/scenario.js'
import { writeFiles } from './recordings.js'

const [TIME, COMPONENT, REASON] = ['occurrence datetime', 'component', 'reason'].map((key) => `root cause ${key}`)
const POINTS = parseScoringPoints(`The 1-th predicted root cause component is a
The 1-th root cause occurrence time is within 1 minutes (i.e., <=1min) of 2024-03-01 18:00:00
The 2-th predicted root cause component is b
The 2-th root cause occurrence time is within 1 minutes (i.e., <=1min) of 2024-03-01 18:10:00
`)
const failure = (time: string, component: string) => ({ [TIME]: `2024-03-01 ${time}`, [COMPONENT]: component })

test.each([
  ['the best pairing counts, with 60 s allowed', [failure('18:11:00', 'b'), failure('17:59:00', 'a')], 1],
  ['61 s is late, and case matters', [failure('18:01:01', 'a'), failure('18:10:00', 'B')], 0.5],
  ['the wrong number of failures earns nothing', [failure('18:00:00', 'a')], 0],
  ['an empty failure keeps the number right', [failure('18:00:00', 'a'), {}], 0.5],
  ['keys out of order do not count', [failure('18:00:00', 'a'), { [REASON]: 'x', [COMPONENT]: 'b' }], 0],
])('OpenRCA: %s', (_, failures, score) => {
  expect(scorePrediction('0', `Answer: ${JSON.stringify({ ...failures })}`, POINTS).score).toBe(score)
})

test('OpenRCA: an answer keeps to the closed lists, in UTC+8', () => {
  const causes = ['unlisted', 'Tomcat01'].map((name) => ({ ...diagnosis({}, name).causes[0], family: 'disk' as const }))
  const found = diagnosis({ causes, evidence: [fact('Tomcat01', 'cpu', { signal: 'FSUsedSpace' })] })
  expect(JSON.parse(predictionOf(found, 2, SYSTEMS[0]))).toEqual({
    1: { ...failure('18:30:00', 'Tomcat01'), [REASON]: 'high disk space usage' },
    2: {},
  })
})

test('OpenRCA: files that do not match are refused', () => {
  const folder = temporaryFolder()
  const points = '"The only predicted root cause reason is x\n"'
  writeFiles(folder, {
    'q.csv': `scoring_points\n${points}\n`,
    'bad.csv': `scoring_points\n${points}\nnone\n`,
    'p.csv': 'prediction\n{}\n{}\n',
  })
  const score = (queries: string, predictions: string) => () =>
    scorePredictions(join(folder, queries), join(folder, predictions))
  expect(score('q.csv', 'p.csv')).toThrow('has 2 rows')
  expect(score('bad.csv', 'p.csv')).toThrow('bad.csv:4: "scoring_points"')
  expect(score('q.csv', 'q.csv')).toThrow('q.csv: found no header with "prediction"')
})

test('a benchmark table may come back from a spreadsheet', () => {
  const folder = folderOf({ 'p.csv': Buffer.from('\ufeffRun 2\r\nRow;Prediction\r\n1;a,b\r\n;\r\n2;\r\n', 'utf16le') })
  expect(readColumns(join(folder, 'p.csv'), ['prediction'], ([cell]) => cell)).toEqual(['a,b', ''])
})

test('a task just after midnight reads the day before, and one on a day without data reads nothing', () => {
  const task = (time: string) => ({ id: time, fromMs: Date.parse(time), toMs: Date.parse(time) + 1_800_000 })
  const tasks = ['2024-03-01T23:30+08:00', '2024-03-02T00:00+08:00', '2024-03-03T00:00+08:00'].map(task)
  const groups = groupsByDay(tasks, (date) => (date < '2024-03-03' ? [date] : []))
  expect(groups.map(({ telemetry }) => telemetry)).toEqual([['2024-03-01'], ['2024-03-01', '2024-03-02']])
})

test('AIOps2025: either end of a network fault, the first 20 words, and the length of the right traces', () => {
  const truth = aiops.Truth.parse({
    ...{ uuid: 'u', fault_type: 'loss', instance: ['a', 'b'], source: 'a', destination: 'b' },
    fault_description: ['packet loss'],
    key_observations: [{ keyword: ['rrt', 'rrt_max'] }, { keyword: ['timeout'] }],
  })
  const padding = 'so '.repeat(19)
  const scored = (component: string, reason: string, steps: number) => {
    const step = { step: 1, action: '', observation: `RRT ${padding}timeout` }
    return aiops.scoreSubmission({ uuid: 'u', component, reason, reasoning_trace: Array(steps).fill(step) }, truth)
  }
  const figures = aiops.figures([scored('b', 'Packet loss', 10), scored('c', `${padding}packet loss`, 1)])
  expect(figures).toMatchObject({ location: 0.5, type: 0.75, efficiency: Math.exp(-1), explainability: 0.5 })
  expect(figures.score).toBeCloseTo(58.679)
})

test('RCA100: a neighbour earns half, and a checkpoint needs its signal and its comparison', () => {
  const checkpoint = (signal: string, value: number) => ({ signal, expected: { comparator: '>=', value, unit: '%' } })
  const steps = [
    {
      step_type: 'cause',
      target: 'cart',
      observability: [checkpoint('cpu', 90), checkpoint('cpu', 99), checkpoint('rss', 1)],
    },
    { step_type: 'impact', target: 'web::/buy' },
    { step_type: 'propagation', target: 'web' },
  ]
  const raw = JSON.stringify({ outcome: { expected_fault_id: 'F034-cpuFullLoad' }, reasoning: { steps } })
  const truth = rca100.Truth.parse({ root_cause_entities: ['cart'], raw_ground_truth: raw })
  const topology = {
    entities: [
      { id: '1', name: 'web' },
      { id: '2', name: 'cart' },
    ],
    edges: [{ src: '1', dst: '2', relation: 'calls' }],
  }
  const own = [
    {
      step_type: 'cause',
      target: 'cart',
      observability: [{ source_type: 'metric', signal: 'cpu', value: 90, unit: '%' }],
    },
    { step_type: 'impact', target: 'web', observability: [] },
  ]
  const scored = (entity: string, fault_type: string) =>
    rca100.scoreSubmission({ task: 't', root_cause_entities: [entity], fault_type, steps: own }, truth, topology)
  expect(scored('web', 'cpuFullLoad').parts).toEqual({ entity: 0.5, fault: 1, process: 0.5 })
  expect(scored('cart', 'fullGC').score).toBeCloseTo(0.55)
  expect(scored('mail', 'fullGC').parts.entity).toBe(0)
})
