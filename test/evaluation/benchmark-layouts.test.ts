import { cpSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { csvOf } from '../../evaluation/benchmarks/openrca/table.js'
import { rca100 } from '../../evaluation/benchmarks/rca100/rca100.js'
import { openRecording } from '../../importers/recording.js'
import { faultline } from '../cli/faultline.js'
import { config, metrics, temporaryFolder } from '../workflows/scenario.js'
import { at, jsonLines, writeFiles } from './recordings.js'

/** Made-up telemetry in each benchmark's Parquet layout. In both, cart burns CPU and slows web from the 30th minute. */
function copyOf(fixture: string): string {
  const home = temporaryFolder()
  cpSync(new URL(`fixtures/${fixture}`, import.meta.url), join(home, 'set'), { recursive: true })
  return home
}

async function evaluate(home: string, folder: string) {
  const { stdout, stderr } = await faultline(home, 'eval', folder, '--json', '--answers', 'out')
  expect(stderr).not.toContain('faultline:')
  return JSON.parse(stdout)
}

test('OpenRCA is answered from its own layout, and its answers score the same from their file', async () => {
  const home = temporaryFolder()
  const rows = metrics({ minutes: 45 }).map(({ timeUs, resource, name, value }) => [
    timeUs / 1e6,
    `node-1.${resource.service}service-0`,
    name,
    value,
  ])
  const query = (day: number) => [
    'task_3',
    `On March ${day}, 2024, between 18:29 and 18:36, there was one failure. Name its component.`,
    'The only predicted root cause component is cartservice-0\n',
  ]
  writeFiles(home, {
    'Market/cloudbed-1/query.csv': csvOf([['task_index', 'instruction', 'scoring_points'], query(9), query(1)]),
    'Market/cloudbed-1/telemetry/2024_03_01/metric/metric_container.csv': [
      'timestamp,cmdb_id,kpi_name,value',
      ...rows,
    ].join('\n'),
  })
  const report = await evaluate(home, 'Market')
  expect(report).toMatchObject({ benchmark: 'OpenRCA', total: 1, correct: 1, withoutTelemetry: 1 })
  expect(report.sets[0].rows[0].answered).toMatch(/^2024-03-01 18:(29|30):\d\d, cartservice-0, container CPU load$/)
  const files = ['--queries', 'Market/cloudbed-1/query.csv', '--predictions', 'out/cloudbed-1.answers.csv']
  const scored = JSON.parse((await faultline(home, 'score', 'openrca', ...files, '--json')).stdout)
  expect(scored).toMatchObject({ total: 2, correct: 1, rows: [{ score: 0 }, report.sets[0].rows[0]] })
})

test('AIOps2025 is answered from its own layout', async () => {
  const home = copyOf('aiops2025')
  writeFiles(home, {
    'set/input.json': JSON.stringify([{ uuid: 'u', 'Anomaly Description': `It broke from ${at(30)} to ${at(38)}.` }]),
    'set/groundtruth.jsonl': jsonLines({
      ...{ uuid: 'u', fault_type: 'cpu stress', instance: ['cart-0', 'cart'], fault_description: ['cpu stress'] },
      key_observations: [{ keyword: ['pod_cpu_usage'] }, { keyword: ['absent'] }],
    }),
  })
  expect((await evaluate(home, 'set')).figures).toMatchObject({ location: 1, efficiency: 1, explainability: 0.5 })
  const answer = JSON.parse(readFileSync(join(home, 'out/set.answers.jsonl'), 'utf8'))
  expect(Object.keys(answer)).toEqual(['uuid', 'component', 'reason', 'reasoning_trace'])
})

test('RCA100 is answered from its own layout, and all six of its signals are read', async () => {
  const home = copyOf('rca100')
  const observability = [{ signal: 'cpu_usage_percent', expected: { comparator: '>', value: 80 } }]
  const steps = [{ step_type: 'cause', target: 'cart', observability }]
  const raw = JSON.stringify({ outcome: { expected_fault_id: 'F034-cpuFullLoad' }, reasoning: { steps } })
  writeFiles(home, {
    'set/answer_key/t001.gt.json': JSON.stringify({ root_cause_entities: ['cart'], raw_ground_truth: raw }),
  })
  expect((await evaluate(home, 'set')).figures).toMatchObject({ entity: 1, fault: 1, process: 1 })
  const [{ telemetry }] = rca100.open(join(home, 'set')).groups
  const recording = await openRecording(telemetry, { config })
  await recording.close()
  expect(recording.files.flatMap(({ records }) => Object.keys(records))).toEqual([
    'metric',
    'log',
    'span',
    // Its one Kubernetes event is an ordinary stop, which stays a log line.
    'log',
    'event',
    'dependency',
  ])
})

test('a benchmark with no telemetry is refused, and gets no score', async () => {
  const home = temporaryFolder()
  writeFiles(home, {
    'query.csv': csvOf([
      ['instruction', 'scoring_points'],
      ['2024-03-01 10:00 to 11:00', 'The only predicted root cause reason is x'],
    ]),
  })
  expect(await faultline(home, 'eval', '.')).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining('no telemetry'),
  })
})
