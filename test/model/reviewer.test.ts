import { expect, test } from 'vitest'
import { findRoots } from '../../activities/agents/detective.js'
import { findTypes } from '../../activities/agents/diagnoser.js'
import { findOnset } from '../../activities/agents/onset.js'
import { claimRequest, reviewRequest } from '../../activities/agents/prompts.js'
import { verify } from '../../activities/agents/verify.js'
import { promptTokensOf } from '../../activities/model/request.js'
import type { CaseFile } from '../../schemas/case-file.js'
import { Config } from '../../schemas/config/config.js'
import { type Evidence, emptyVerdict } from '../../schemas/diagnosis.js'
import type { Brief, Claim } from '../../schemas/team.js'
import { isoTime } from '../../workflows/diagnosis.js'
import { fact, minute } from '../workflows/scenario.js'

/** The components are ranked in the order of their facts, which get the ids e1, e2 and so on. */
function briefOf(facts: Evidence[], calls = ['front>cart', 'cart>db', 'front>ads']): Brief {
  const evidence = facts.map((item, index) => ({ ...item, id: `e${index + 1}` }))
  const caseFile: CaseFile = {
    ...emptyVerdict(0, ''),
    scope: { environment: 'default', fromMs: minute(20), toMs: minute(40) },
    evidence,
    impact: [],
    calls: calls.map((call) => ({ caller: call.split('>')[0], callee: call.split('>')[1] })),
    candidates: [...new Set(evidence.map((item) => item.component))].map((component, rank) => ({
      ...{ component, service: component, score: 0.8 / (rank + 1) },
      evidence: evidence.filter((item) => item.component === component).map(({ id }) => id),
    })),
  }
  const findings = { onset: findOnset(caseFile), type: findTypes(caseFile), root: findRoots(caseFile) }
  return { caseFile, findings, dismissed: [], lessons: [] }
}

function claim(component: string, id: string, fields: Partial<Claim> = {}): Claim {
  return { expert: 'detective', reasoning: '', component, evidence: [{ id, direction: 'up' }], ...fields }
}

const at = (minutes: number) => ({ since: isoTime(minute(minutes)) })
const burning = briefOf([
  fact('cart', 'cpu', { text: 'cpu rose from 12% to 95.4%', baseline: 0.12, observed: 0.954 }),
  fact('cart', 'latency', { text: 'p99 rose from 40 ms to 1,900 ms', ...at(32) }),
  fact('front', 'latency', { text: 'latency rose from 70 ms to 2.1 s', ...at(33) }),
])

test.each([
  'CPU rose from 12% to 95%, about 8x, at 10:30 (2024-03-01T10:30:00Z).',
  '1. It rose first. 2. front followed 3 minutes later, to 2.1 s, a cross-service effect.',
  'Then its p99 reached 1900 ms [e2].',
])('a faithful reading holds: %s', (reasoning) => {
  expect(verify(claim('cart', 'e1', { reasoning }), burning).error).toBeUndefined()
})

test.each<[string, Claim, string]>([
  ['hallucinated interpretation', claim('redis', 'e1'), '"redis" is not one of the suspects'],
  ['hallucinated interpretation', claim('cart', 'e9'), 'there is no evidence e9'],
  ['hallucinated interpretation', claim('cart', 'e1', { evidence: [] }), 'it cites no evidence'],
  [
    'hallucinated interpretation',
    claim('cart', 'e1', { evidence: [{ id: 'e1', direction: 'down' }] }),
    'e1 went up, not down',
  ],
  ['hallucinated interpretation', claim('cart', 'e1', { reasoning: 'Its CPU dropped.' }), 'went down, and none'],
  ['hallucinated interpretation', claim('cart', 'e1', { reasoning: 'CPU hit 64%.' }), 'the number 64 is not in'],
  ['hallucinated interpretation', claim('cart', 'e1', { reasoning: 'See e7.' }), 'there is no evidence e7'],
  [
    'hallucinated interpretation',
    claim('cart', 'e1', { reasoning: 'It waits on orders-db.' }),
    'no component "orders-db"',
  ],
  [
    'hallucinated interpretation',
    claim('cart', 'e1', { expert: 'diagnoser', family: 'disk' }),
    'e1 is no sign of the family disk',
  ],
  ['misattributed evidence', claim('front', 'e1'), 'e1 is about cart, not front'],
  ['misattributed evidence', claim('cart', 'e1', { reasoning: 'It reached 1900.' }), 'the number 1900 is not in'],
  ['timestamp error', claim('cart', 'e1', { expert: 'onset', startedAt: '18:30:00' }), 'e1 began at 10:30:00'],
  ['timestamp error', claim('cart', 'e2', { expert: 'onset', startedAt: '10:32:00' }), 'e1 began earlier, at 10:30:00'],
  ['timestamp error', claim('cart', 'e1', { reasoning: 'It began at 9:30.' }), 'the time 9:30 is not in'],
  ['symptom taken for cause', claim('front', 'e3'), 'may be a symptom of the trouble in cart'],
  [
    'symptom taken for cause',
    claim('cart', 'e2', { expert: 'diagnoser', family: 'network' }),
    'does not tell network apart from cpu',
  ],
])('%s: refusal %#', (_, made, error) => {
  expect(verify(made, burning).error).toContain(error)
})

test.each<[string, Evidence, Evidence, boolean]>([
  ['a dependency with trouble of its own', fact('cart', 'latency'), fact('db', 'disk', { strength: 0.6 }), true],
  ['a dependency that was slow first', fact('cart', 'latency'), fact('db', 'latency', at(27)), true],
  ['a dependency that was merely slow too', fact('cart', 'latency'), fact('db', 'latency', at(29)), false],
  ['trouble that came later', fact('cart', 'latency'), fact('db', 'disk', at(35)), false],
  ['a weak sign', fact('cart', 'latency'), fact('db', 'disk', { strength: 0.2 }), false],
  ['a blip', fact('cart', 'latency'), fact('db', 'cpu', { shape: 'single spike', ...at(25) }), false],
  ['an early symptom, against a resource', fact('cart', 'cpu'), fact('db', 'latency', at(25)), false],
  ['a caller that showed first', fact('cart', 'latency'), fact('front', 'latency', at(25)), false],
  ['a service that the leader never calls', fact('cart', 'latency'), fact('ads', 'cpu', at(25)), false],
  ['a stranger with weaker trouble', fact('cart', 'latency'), fact('node-1', 'cpu', { strength: 0.6 }), false],
])('overturning the ranking with %s', (_, leader, challenger, wins) => {
  const ruling = verify(claim(challenger.component, 'e2'), briefOf([leader, challenger]))
  expect('overturns' in ruling).toBe(wins)
  expect(ruling.error === undefined).toBe(wins)
})

test.each([600, 2000, 6000])('a budget of %i holds for the wordiest case, and every turn fits 8k', (promptTokens) => {
  const names = Array.from({ length: 1000 }, (_, index) => `service-${index}`)
  const text = `the share of error line "${'错误 4711 '.repeat(500)}" rose`
  const facts = names
    .slice(0, 10)
    .flatMap((name) =>
      Array.from({ length: 20 }, () => fact(name, 'errors', { text: name === 'service-0' ? 'it rose' : text })),
    )
  const brief = briefOf(
    facts,
    names.slice(1).map((name, index) => `${names[index]}>${name}`),
  )
  const { model } = Config.parse({ model: { promptTokens } })
  const wordy = claim('service-0', 'e1', { reasoning: text })
  const turn = { expert: 'onset', tokens: 40_000 } as const
  const first = claimRequest(brief, { ...turn, task: { kind: 'answer' } }, model)
  const claims = [wordy, { ...wordy, expert: 'diagnoser' } as const]
  const later = reviewRequest(brief, { ...turn, task: { kind: 'review', claims } }, claims, model)
  if (!first || !later) throw new Error('no prompt')
  expect(promptTokensOf(first)).toBeLessThanOrEqual(promptTokens)
  expect(promptTokensOf(later) + later.maxTokens).toBeLessThanOrEqual(8192)
  expect(first.user).toContain('Suspect "service-0", depends on "service-1"')
})
