import { expect, test } from 'vitest'
import { commonestAnswers, rankByBaselines } from '../../evaluation/baselines.js'
import { type Attempt, type Case, rankOf } from '../../evaluation/cases.js'
import { figuresOf } from '../../evaluation/figures.js'
import type { Label } from '../../evaluation/labels.js'
import { matchIncidents } from '../../evaluation/match-incidents.js'
import { scoreReasoning } from '../../evaluation/reasoning.js'
import type { Diagnosis } from '../../schemas/diagnosis.js'
import { diagnosis, minute, windows } from '../workflows/scenario.js'
import { at } from './recordings.js'

const label = (component: string, fields: Partial<Label> = {}): Label => ({
  ...{ id: component, component, evidence: [], chain: [] },
  ...fields,
})
const attempt = (culprit: string, fields: Partial<Diagnosis> = {}): Attempt => ({
  diagnosis: diagnosis(fields, culprit),
  nSigma: [],
  robustScaler: [],
})
const outcome = (cases: Case[]) => ({ set: 'set', folder: '.', cases, diagnoses: [], elapsedMs: 8000 })

test('two pods of one service take one place in the ranking', () => {
  const ranking = ['a-1', 'a-2', 'b-1'].map((component) => ({
    component,
    service: component[0],
    family: 'cpu' as const,
  }))
  expect(['a', 'b', 'b-1', 'c'].map((name) => rankOf(label(name), ranking))).toEqual([1, 2, 2, Infinity])
})

test('each figure counts only the cases that are labelled for it', () => {
  const cases = [
    { label: label('cart', { family: 'cpu', startMs: minute(31) }), attempt: attempt('cart') },
    { label: label('cart', { family: 'disk', startMs: minute(31) + 1 }), attempt: attempt('cart') },
    { label: label('db'), attempt: attempt('cart') },
    { label: label('web'), attempt: attempt('cart', { status: 'inconclusive' }) },
  ]
  const diagnoses = [{ ...diagnosis(), usage: { inputTokens: 900, outputTokens: 100 } }, diagnosis()] as Diagnosis[]
  expect(figuresOf([{ ...outcome(cases), diagnoses }], 60_000)).toMatchObject({
    ...{ cases: 4, top1: 0.5, family: 0.5, sure: 0.75, rightWhenSure: 2 / 3, onset: 0.5 },
    ...{ evidence: null, chain: null, secondsPerCase: 2, tokensPerCase: 250 },
    baselines: { nSigma: { top1: 0 }, commonest: { top1: 0.5, top3: 1 } },
  })
})

test('incidents are sorted into detections, repeats, false alarms and the rest', () => {
  const labels = [label('db', { startMs: minute(32) }), label('cart', { startMs: minute(30) }), label('untimed')]
  const opened = [5, 15, 31, 33, 50].map((minutes) => attempt('cart', { detectedAt: at(minutes) }))
  const quiet = [
    { fromMs: minute(-20), toMs: minute(10), except: [] },
    { fromMs: minute(10), toMs: minute(25), except: ['cpu' as const] },
  ]
  const matched = matchIncidents(labels, opened, quiet)
  expect(figuresOf([{ ...outcome([]), ...matched }], 60_000)).toMatchObject({
    ...{ cases: 2, detected: 0.5, delay: 60, top1: 0.5, onset: 0.5 },
    ...{ repeats: 0.5, unmatched: 1, falseAlarmsPerHour: 1 / 0.75 },
  })
})

test('evidence counts only if it is cited, and a link only at its own stage', () => {
  const expected = label('cart', {
    evidence: [
      { keywords: ['nothing', 'CPU'], component: 'cart' },
      { keywords: ['cpu'], modality: 'log' },
      { keywords: ['latency'], component: 'front' },
    ],
    chain: [
      { stage: 'cause', component: 'cart' },
      { stage: 'impact', component: 'cart' },
    ],
  })
  const chain = [{ stage: 'cause' as const, component: 'cart', text: '', evidence: [] }]
  expect(scoreReasoning(expected, diagnosis({ chain }))).toEqual({
    evidence: { covered: 1, labelled: 3 },
    chain: { covered: 1, labelled: 2 },
  })
})

test('the simple methods find a plain fault', () => {
  const all = windows({ culprit: 'payment' })
  const { nSigma, robustScaler } = rankByBaselines(all.slice(0, 30), all.slice(30, 36))
  expect([nSigma[0].component, robustScaler[0].component]).toEqual(['payment', 'payment'])
  expect(commonestAnswers([label('a'), label('b', { family: 'disk' }), label('b')])).toEqual([
    { component: 'b', family: 'disk' },
    { component: 'a', family: 'unknown' },
  ])
})
