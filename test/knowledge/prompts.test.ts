import { expect, test } from 'vitest'
import { createActivities } from '../../activities/activities.js'
import { withExperience } from '../../activities/knowledge/lessons.js'
import { teamOf } from '../../activities/model/team.js'
import { formOpinion } from '../../workflows/consult.js'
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
  const team = teamOf(config)
  if (!team) throw new Error('a model is named')
  await formOpinion(
    createActivities({ store, config, publish: async () => {} }),
    withExperience(later, await store.knowledge.experience()),
    { team, latest: await diagnose(later), earlier: null, tokens: 20_000 },
  )
  for (const expert of team.experts) {
    const prompt = server.calls.find(({ agent }) => agent === expert)?.user
    expect(prompt).toMatch(/Note: It was the collector\..*of the memory family/s)
  }
})
