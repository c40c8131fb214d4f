import { expect, test } from 'vitest'
import type { Expert } from '../../schemas/team.js'
import { modelJudge } from '../../training/judge.js'
import { byReviewer, grade, type Judge } from '../../training/reward.js'
import { rankedTask } from '../../training/tasks.js'
import { scriptedServer } from '../model/scripted-server.js'
import { config, solved } from './incidents.js'

const up = (id: string) => ({ id, direction: 'up', baseline: 1, observed: 9 })
const SOUND = { reasoning: 'The cpu of cart rose to 95%', component: 'cart', evidence: [up('e1')] }
const FULL = { consistency: 5, clarity: 5, relevance: 5, rationality: 5 }

function graded(changes: object, expert: Expert = 'detective', judge: Judge = byReviewer, incident = solved()) {
  const content = JSON.stringify({ ...SOUND, ...changes })
  return grade(rankedTask(expert, incident, config.model), { content, truncated: false }, judge)
}

test('half of the reward is accuracy, and half the mean of the four scores', async () => {
  const judge = async () => ({ consistency: 1, clarity: 2, relevance: 4, rationality: 5 })
  expect(await graded({}, 'detective', judge)).toEqual({ right: true, reasoning: 3, reward: 4 })
  expect(await graded({ component: 'ads' }, 'detective', judge)).toEqual({ right: false, reasoning: 3, reward: 1.5 })
})

test.each(['It is the cart.', '{"reasoning":"The cpu of', '{"component":"cart"}'])(
  '%s earns nothing',
  async (content) => {
    const task = rankedTask('detective', solved(), config.model)
    expect(await grade(task, { content, truncated: false }, byReviewer)).toEqual({
      right: false,
      reasoning: 0,
      reward: 0,
    })
  },
)

test('each expert is right or wrong about its own question', async () => {
  const isRight = async (changes: object, expert: Expert) => (await graded(changes, expert)).right
  expect(await isRight({ family: 'cpu' }, 'diagnoser')).toBe(true)
  expect(await isRight({ family: 'disk' }, 'diagnoser')).toBe(false)
  expect(await isRight({ startedAt: '10:31:00' }, 'onset')).toBe(true)
  expect(await isRight({ startedAt: '10:28:59' }, 'onset')).toBe(false)
  expect(await isRight({ startedAt: 'early' }, 'onset')).toBe(false)
})

test('an onset just past midnight is near one just before it', async () => {
  const incident = solved('late', { startedAtMs: Date.parse('2025-03-01T23:59:50Z') })
  expect((await graded({ startedAt: '00:00:20' }, 'onset', byReviewer, incident)).right).toBe(true)
})

test.each([
  ['a sound claim', {}, {}],
  ["another's evidence", { evidence: [up('e1'), up('e3')] }, { consistency: 2.5 }],
  ['a citation repeated to dilute it', { evidence: [up('e1'), up('e1'), up('e3')] }, { consistency: 2.5 }],
  ['the wrong direction', { evidence: [{ ...up('e1'), direction: 'down' }] }, { consistency: 0, rationality: 0 }],
  ['an invented number', { evidence: [{ ...up('e1'), observed: 61 }] }, { consistency: 0, rationality: 0 }],
  ['no reasoning', { reasoning: '' }, { clarity: 0, relevance: 0 }],
  ['a stammer', { reasoning: 'cart cpu cart cpu cart cpu' }, { clarity: 0 }],
  ['prose about nothing', { reasoning: 'Something is surely amiss here' }, { relevance: 0 }],
  ['a cause with no sign of its own', { evidence: [up('e3')] }, { consistency: 0, relevance: 2.5, rationality: 0 }],
])("the Reviewer's scores for %s", async (_, changes, lost) => {
  const claim = { ...SOUND, ...changes, expert: 'detective' }
  expect(await byReviewer(claim, rankedTask('detective', solved(), config.model))).toEqual({ ...FULL, ...lost })
})

test('a judge model sees the evidence and the claim, and its scores count', async () => {
  const server = await scriptedServer(() => ({ reply: { ...FULL, clarity: 1 } }))
  expect((await graded({}, 'detective', modelJudge(server.config(), 'big'))).reasoning).toBe(4)
  const [{ body, user }] = server.calls
  expect(body.model).toBe('big')
  expect(user).toContain('cpu rose from 12% to 95%')
  expect(user).toContain(SOUND.reasoning)
})

test('the checks stand in for a judge that talks nonsense, and one that refuses stops the run', async () => {
  const rambling = await scriptedServer(() => ({ reply: { ...FULL, clarity: 100 } }))
  expect((await graded({}, 'detective', modelJudge(rambling.config(), 'big'))).reasoning).toBe(5)
  const refusing = await scriptedServer(() => ({ status: 401 }))
  await expect(graded({}, 'detective', modelJudge(refusing.config(), 'big'))).rejects.toThrow(/judge big failed.*401/)
})
