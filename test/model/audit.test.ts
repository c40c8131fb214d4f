import { expect, test } from 'vitest'
import type { PITFALLS } from '../../evaluation/pitfalls.js'
import { audit } from '../../evaluation/pitfalls-audit.js'
import type { Diagnosis, Step } from '../../schemas/diagnosis.js'
import { config } from '../workflows/scenario.js'
import { blame, cartBurns, investigate, storeOf } from './scenario.js'
import { scriptedServer } from './scripted-server.js'

const caseOf = (diagnosis: Diagnosis, component = 'cart') => ({
  label: { id: 'a', component, family: 'cpu' as const, evidence: [], chain: [] },
  attempt: { diagnosis, nSigma: [], robustScaler: [] },
})
const found = (diagnosis: Diagnosis, how: 'caught' | 'reached'): string[] =>
  audit([caseOf(diagnosis)]).pitfalls.flatMap((pitfall) => (pitfall[how] ? pitfall.name : []))
const sound = async () => (await investigate(await storeOf(cartBurns()), config))[0]

test('the audit finds nothing in a sound diagnosis, and each pitfall that is planted in it', async () => {
  const good = await sound()
  expect([found(good, 'caught'), found(good, 'reached')]).toEqual([[], []])
  const [first, second] = good.causes
  const without = (tool: string) => ({ steps: good.steps.filter(({ flow }) => flow?.tool !== tool) })
  const run = good.steps.find(({ flow }) => flow?.tool === 'run_sop') as Required<Step>
  const planted: Record<keyof typeof PITFALLS, Partial<Diagnosis>> = {
    'hallucinated interpretation': { causes: [{ ...first, evidence: [...first.evidence, 'e99'] }] },
    'incomplete exploration': { steps: good.steps.slice(1) },
    'symptom taken for cause': { causes: [second, first], calls: [{ caller: 'payment', callee: 'cart' }] },
    'code generation error': {
      steps: good.steps.map((step) => (step === run ? { ...run, failedChecks: 1 } : step)),
    },
    'limited telemetry coverage': { missing: [] },
    'timestamp error': { startedAt: good.asOf },
    'no cross-validation': { causes: [{ ...first, confidence: 0.95 }] },
    'instruction-code mismatch': without('generate_sop_code'),
    'meaningless repetition': { steps: good.steps.flatMap((step) => (step === run ? [run, run] : step)) },
    'misattributed evidence': { causes: [{ ...first, evidence: second.evidence }] },
    'out of memory': { summary: 'x'.repeat(600_000) },
    'step exhaustion': without('speak'),
  }
  for (const [name, damage] of Object.entries(planted)) expect(found({ ...good, ...damage }, 'reached')).toEqual([name])
})

test('what the Reviewer refused counts as caught, and not as having got through', async () => {
  const lies = {
    onset: ['cart', { startedAt: '18:30:00' }],
    diagnoser: ['cart', { family: 'disk' }],
    detective: ['payment', {}],
  }
  const server = await scriptedServer((call) =>
    call.hasTools && !call.user.includes('Called')
      ? { reply: [{ tool: 'reboot', arguments: {} }] }
      : blame(call, ...lies[call.agent]),
  )
  const [, lied] = await investigate(await storeOf(cartBurns()), server.config())
  expect(found(lied, 'caught')).toEqual(['hallucinated interpretation', 'code generation error', 'timestamp error'])
  expect(found(lied, 'reached')).toEqual([])
})

test('LA and TA take a tenth off for each wrong answer, and APL counts the actions of the flow', async () => {
  const good = await sound()
  const hedged = { ...good, causes: good.causes.map((cause) => ({ ...cause, confidence: 0.7 })) }
  const { la, ta, apl } = audit([caseOf(good), caseOf(hedged), caseOf(good, 'catalog')])
  expect(la).toBeCloseTo((1 + 0.9 - 0.1) / 3)
  expect(ta).toBeCloseTo((1 + 0.9 + 1) / 3)
  expect(apl).toBe(good.steps.filter(({ agent }) => agent === 'sop').length)
})
