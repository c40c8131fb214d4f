import { join } from 'node:path'
import { expect, test } from 'vitest'
import { loadLabelled } from '../../evaluation/labelled.js'
import { Culprits, misleading } from '../../evaluation/learning.js'
import { walkCases } from '../../evaluation/walk-cases.js'
import { diagnosis, temporaryFolder } from '../workflows/scenario.js'
import { writeRecording } from './recordings.js'

test('one answer in five is wrong, and names the likeliest innocent', () => {
  const label = { id: 'one', component: 'cart', evidence: [], chain: [] }
  const told = Array.from({ length: 10 }, (_, index) => misleading(index, label, diagnosis())?.component ?? '-')
  expect(told.join(' ')).toBe('- - - - front - - - - front')
})

test('the control favours a past culprit whatever its symptoms', () => {
  const causes = [0.6, 0.25].flatMap((confidence, index) =>
    diagnosis({}, `s${index}`).causes.map((cause) => ({ ...cause, confidence })),
  )
  const culprits = new Culprits()
  const firsts = [1, 2].map(() => {
    culprits.count('s1')
    return culprits.rerank(causes)[0]?.component
  })
  expect(firsts).toEqual(['s0', 's1'])
})

test('each case is judged on the telemetry of its own recording, though they cover the same minutes', async () => {
  const root = temporaryFolder()
  for (const culprit of ['cart', 'payment']) writeRecording(join(root, culprit), culprit, { component: culprit })
  const walked = await walkCases(loadLabelled(root, false, undefined), {})
  expect(walked.map(({ diagnoses }) => diagnoses.learning.causes[0]?.service).sort()).toEqual(['cart', 'payment'])
})
