import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { loadLabelled } from '../../evaluation/labelled.js'
import { faultline } from '../cli/faultline.js'
import { temporaryFolder } from '../workflows/scenario.js'
import { at, jsonLines, writeFiles, writeRecording } from './recordings.js'

test('recordings at any depth are scored, and a wrong label does not change the answer', async () => {
  const home = temporaryFolder()
  writeRecording(join(home, 'data/shop/2024/a'), 'cart', { component: 'cart', evidence: [{ keywords: ['cpu'] }] })
  writeRecording(join(home, 'data/shop/b'), 'cart', { component: 'payment' })
  const report = JSON.parse((await faultline(home, 'eval', 'data', '--json')).stdout)
  expect(report.sets).toMatchObject([{ name: 'shop', cases: 2, top1: 0.5, evidence: 1, chain: null, tokensPerCase: 0 }])
  expect(report.all.baselines.nSigma.top1).toBe(0.5)
  expect(report.misses).toMatchObject([{ expected: { component: 'payment' }, answered: { component: 'cart' } }])
})

test('in a stream, the report tells of detection and of what has no label', async () => {
  const home = temporaryFolder()
  writeRecording(home, 'cart', { component: 'cart' })
  const { stdout } = await faultline(home, 'eval', '.', '--stream', '--misses')
  expect(stdout).toMatch(/Detected +1\.00, after a median of \d+ s/)
  expect(stdout).toMatch(/False alarms +0\.00 an hour/)
  expect(stdout).toMatch(/Causal chain covered +not labelled/)
  expect(stdout).toContain('No misses.')
})

test('a recording with quiet hours and no faults is scored for its false alarms', async () => {
  const home = temporaryFolder()
  writeRecording(home, 'cart', {})
  writeFiles(home, { 'labels.jsonl': '', 'quiet.jsonl': jsonLines({ from: at(0), to: at(60) }) })
  const report = JSON.parse((await faultline(home, 'eval', '.', '--json')).stdout)
  expect(report).toMatchObject({ mode: 'stream', misses: [{ kind: 'false alarm' }] })
})

test.each([
  ['{"id":', 'not valid JSON'],
  ['{"id":"two"}', '"component"'],
  ['{"id":"two","component":"a","family":"CPUs"}', '"family"'],
  ['{"id":"two","component":"a","start":"soon"}', 'start "soon" is not a time'],
  ['{"id":"two","component":"a","evidence":[{"keyword":"x"}]}', '"evidence.0.keywords"'],
  ['{"id":"one","component":"b"}', 'an earlier label has the id "one"'],
  ['{"id":"three","component":"a"}', 'queries.jsonl has no range with the id "three"'],
])('the label %s is refused with its place', (line, cause) => {
  const folder = temporaryFolder()
  writeFiles(folder, {
    'telemetry/metrics.csv': '',
    'queries.jsonl': jsonLines(...['one', 'two'].map((id) => ({ id, from: at(0), to: at(1) }))),
    'labels.jsonl': `{"id":"one","component":"a"}\n\n${line}\n`,
  })
  expect(() => loadLabelled(folder, false)).toThrow(`${join(folder, 'labels.jsonl')}:3: ${cause}`)
})

test.each([['diagnose', '--queries', 'queries.jsonl'], ['replay']])(
  '%s writes its page with --html',
  async (...args) => {
    const home = temporaryFolder()
    writeRecording(home, 'cart', {})
    await faultline(home, ...args, 'telemetry', '--html', 'report.html')
    expect(readFileSync(join(home, 'report.html'), 'utf8')).toMatch(/<title>[^<]*cart/)
  },
)
