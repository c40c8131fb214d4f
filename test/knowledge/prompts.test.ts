import { expect, test } from 'vitest'
import { createTurns, openCase } from '../../activities/agents/case.js'
import { createAsk } from '../../activities/model/ask.js'
import { debate } from '../../workflows/consult.js'
import { scriptedServer } from '../model/scripted-server.js'
import { caseOf, installation, type Suspect } from './installation.js'

test("a model's experts are given the lessons, however much evidence there is", async () => {
  const { teach, diagnose, store } = await installation()
  await teach(caseOf(['cart', 0.6, { cpu: {} }]), 'cart', 'memory', { note: 'It was the collector.' })
  const later = caseOf(
    ['payment', 0.6, { cpu: {} }],
    ...Array.from({ length: 100 }, (_, at): Suspect => [`other-${at}`, 0.1, { latency: { strength: 0.1 } }]),
  )
  const server = await scriptedServer(() => ({ text: 'nonsense' }))
  const config = server.config()
  const pass = { latest: await diagnose(later), scope: later.scope, earlier: null, tokens: 20_000 }
  await debate(createTurns({ store, config }, createAsk(config)), await openCase({ store, config }, pass))
  for (const expert of ['onset', 'diagnoser', 'detective']) {
    const prompt = server.calls.find(({ agent }) => agent === expert)?.user
    expect(prompt).toMatch(/Note: It was the collector\..*of the memory family/s)
  }
})
