import { expect, test, vi } from 'vitest'
import { answerQuestion } from '../../activities/agents/question.js'
import { createAsk } from '../../activities/model/ask.js'
import { claimOn, factsIn } from '../../bench/model/scripted.js'
import { renderDiagnosis } from '../../cli/render/diagnosis.js'
import { markdownReport } from '../../console/markdown.js'
import { htmlReport } from '../../console/report.js'
import { INCIDENT, serveConsole } from '../console/serve.js'
import { config as byRule } from '../workflows/scenario.js'
import { blame, cartBurns, investigate, run, storeOf } from './scenario.js'
import { type Script, scriptedServer } from './scripted-server.js'

async function asking(script?: Script) {
  const store = await storeOf(cartBurns())
  const [diagnosis] = await investigate(store, byRule)
  const server = script && (await scriptedServer(script))
  const config = server?.config() ?? byRule
  const ask = (question: string) => answerQuestion({ store, config }, createAsk(config), diagnosis, { question })
  return { ask, store, calls: server?.calls }
}

const aboutMemory: Script = ({ user }) => {
  const fact = factsIn(user).find(({ isUsual }) => isUsual)
  if (!fact) return { reply: [{ tool: 'get_series', arguments: { service: 'catalog', role: 'memory' } }] }
  return { reply: { answer: 'No, its memory stayed level.', evidence: claimOn(fact).evidence } }
}

test('a model answers with what the tools found, never sees a secret, and remembers the question before', async () => {
  const { ask, store, calls } = await asking(aboutMemory)
  const answer = await ask('did the catalog leak? password=hunter2hunter2')
  expect(answer).toMatchObject({
    ...{ reasoner: 'scripted', text: 'No, its memory stayed level.', degraded: [] },
    evidence: [{ service: 'catalog', role: 'memory', strength: 0 }],
    lookups: ['get_series {"role":"memory","service":"catalog"}'],
  })
  const next = await ask('are you sure?')
  expect(calls.at(-1).user).toMatch(/Asked before: "did the catalog leak.*stayed level/)
  expect(await store.answers.about('abc123', 9)).toEqual([answer, next])
  expect(JSON.stringify([calls, answer])).not.toContain('hunter2')
})

test.each<[string, Script, string]>([
  [
    'invents',
    () => ({ reply: { answer: 'SECRETLY', evidence: [{ id: 'e1', direction: 'down', baseline: 1, observed: 0 }] } }),
    'e1 went up',
  ],
  ['is refused', () => ({ status: 401 }), 'answered 401'],
])('if the model %s, the rules answer and say why', async (_, script, reason) => {
  const answer = await (await asking(script)).ask('was it the CPU?')
  expect(answer).toMatchObject({
    reasoner: 'rules',
    evidence: [{ role: 'cpu' }],
    degraded: [expect.stringContaining(reason)],
  })
  expect(JSON.stringify(answer)).not.toContain('SECRETLY')
})

test.each([
  ['Did the deploy matter?', 'No deploy or other change was seen', []],
  ['Was payment slow?', 'what changed', ['payment latency']],
  ['Did it run out of memory?', 'Nothing of the kind changed', ['cart memory']],
])('with no model, "%s" gets what the tools find on its topic', async (question, finding, facts) => {
  const { text, evidence } = await (await asking()).ask(question)
  expect(text).toContain(finding)
  expect(evidence.map(({ service, role }) => `${service} ${role}`)).toEqual(facts)
})

test('the console takes a question, once for a double click, and shows the answer as text in the page and the reports', async () => {
  let isReleased = false
  const { baseUrl, calls } = await scriptedServer(async () => {
    await vi.waitUntil(() => isReleased, { timeout: 30_000 })
    return { reply: { answer: '<b>Yes</b>', evidence: [] } }
  })
  const { submit, post, get, store } = await serveConsole({}, undefined, { model: { name: 'scripted', baseUrl } })
  const reads = vi.spyOn(store.diagnoses, 'get')
  const clicks = [1, 2].map(() => submit(`${INCIDENT}/questions`, { question: '<i>Why</i>?' }).then((sent) => sent))
  await vi.waitUntil(() => calls.length > 0 && reads.mock.settledResults.length >= 2, { timeout: 30_000 })
  isReleased = true
  expect((await Promise.all(clicks)).map(({ headers }) => headers.location)).toEqual(
    Array(2).fill(`${INCIDENT}#answers`),
  )
  expect((await get(`/api${INCIDENT}/questions`)).json()).toMatchObject([
    { text: '<b>Yes</b>', degraded: [expect.stringContaining('no telemetry')] },
  ])
  for (const path of [INCIDENT, `${INCIDENT}/report`, `${INCIDENT}/report.md`]) {
    const { body } = await get(path)
    expect(body).toMatch(/Why.*model.{1,6}s words.*Yes/s)
    expect(body).not.toMatch(/<i>Why|<b>Yes/)
  }
  expect((await submit(`${INCIDENT}/questions`, { question: ' ' })).body).toContain('Ask a question.')
  expect((await post(`/api${INCIDENT}/questions`, { question: 'x'.repeat(1001) })).statusCode).toBe(400)
  expect((await post('/api/incidents/none/questions', { question: 'Why?' })).statusCode).toBe(404)
})

test("a second opinion shows in the terminal and both reports, marked as the model's", async () => {
  const { last } = await run((call) => blame(call, 'payment', { reasoning: 'It <i>waits</i>.\u001b[2J' }))
  const shown = [
    renderDiagnosis(last, {}),
    htmlReport([{ diagnosis: last }], byRule),
    markdownReport({ diagnosis: last }),
  ]
  for (const text of shown)
    expect(text).toMatch(/Second opinion of scripted: payment.*model.{1,6}s words, which are not checked.*waits/s)
  expect(shown[0]).not.toContain('\u001b')
  expect(shown[1] + shown[2]).not.toContain('<i>')
})
