import { describe, expect, it } from 'vitest'
import { draftSops } from '../../activities/sops/authoring/draft.js'
import { pastRuns } from '../../activities/sops/authoring/past-runs.js'
import { sopOfRunbook } from '../../activities/sops/authoring/runbook.js'
import { reportTransitions } from '../../activities/sops/authoring/transitions.js'
import { shipped } from '../../activities/sops/library.js'
import { checkFor } from '../../activities/sops/question-topics.js'
import type { Feedback } from '../../schemas/feedback.js'
import type { Store } from '../../store/store.js'
import { explain } from '../analysis/simulation.js'
import { diagnosis, testStore } from '../workflows/scenario.js'
import { incidentOf } from './cases.js'

type Incident = Awaited<ReturnType<typeof incidentOf>>

/** Stores a diagnosis with no windows, as `diagnose --store` does. */
async function remember(store: Store, incidentId: string, { windows, run }: Incident, feedback?: Partial<Feedback>) {
  await store.diagnoses.put(diagnosis({ ...explain(windows, 15), steps: (await run()).steps, incidentId }))
  const given = { schemaVersion: 1, incidentId, sequence: 1, givenAtMs: 1, judgement: 'confirmed' } as const
  if (feedback) await store.knowledge.putFeedback({ ...given, ...feedback })
}

describe('a runbook', () => {
  it.each([
    ['Is the heap growing?', { tool: 'signals', roles: ['memory', 'oom'], direction: 'up' }],
    ['Check the logs for "Pool Empty"', { tool: 'logs', matching: ['Pool Empty'], direction: 'up' }],
    ['Was a dependency deployed?', { tool: 'changes', of: 'dependencies', roles: ['deploy'] }],
    ['Is it only one pod?', { tool: 'pods' }],
    ['Look at `cpu-tool` in https://example.com/errors', undefined],
  ])('reads "%s"', (question, check) => expect(checkFor(question)).toEqual(check))

  it('is split into steps and advice, with code kept and background left out', () => {
    const lines = ['---', 'components: [cart]', '---', '# Cart runs out of memory', '## Background', '- It is in Java.']
    const steps = [
      '## Steps',
      '1. Is the heap growing?',
      '2. Restart it:',
      '   ```',
      '   # all',
      '   - x',
      '   ```',
      '',
      'Thanks.',
    ]
    expect(sopOfRunbook([...lines, ...steps].join('\r\n'), 'Cart OOM')).toEqual({
      ...{ name: 'cart-oom', title: 'Cart runs out of memory', family: 'memory', components: ['cart'] },
      ...{ steps: [{ ask: 'Is the heap growing?' }], next: ['Restart it: `# all` `- x`'] },
    })
  })

  it('loses no step to an indented list, or to a heading that only mentions the impact', () => {
    const text = '## Impact\n- Orders fail.\n## Mitigating the impact\n 1. Drain it:\n    - slowly\n 2. Page us.'
    expect(sopOfRunbook(text, 'cart').next).toEqual(['Drain it: - slowly', 'Page us.'])
  })
})

describe('drafts', () => {
  it('give a service with a database the checks for one, used only once approved', async () => {
    const incident = await incidentOf(['slow', 'db'])
    const { store, windows, run } = incident
    await remember(store, 'a', incident)
    const before = (await run()).nextSteps
    const { saved } = await draftSops(store, windows, 0)
    expect(saved).toMatchObject([
      { sop: { name: 'calls-to-db', components: ['db', 'billing'] }, trial: { fitted: 1, found: 1 } },
    ])
    expect((await run()).nextSteps).toEqual(before)
    for (const draft of saved) await store.knowledge.sops.add({ ...draft, status: 'active' })
    expect((await run()).nextSteps[0]).toContain('running queries and held locks on db')
  })

  it('merge for one dependency and not across two, and are not made twice', async () => {
    const store = await testStore()
    const calls = ['cart redis', 'login redis', 'cart orders-db', 'front cart', 'front feedback'].map((call) => {
      const [caller = '', callee = ''] = call.split(' ')
      return { caller, callee }
    })
    await store.diagnoses.put(diagnosis({ calls }))
    const { saved } = await draftSops(store, [], 0)
    expect(saved.map(({ sop }) => sop.components)).toEqual([
      ['orders-db', 'cart'],
      ['redis', 'cart', 'login'],
    ])
    for (const draft of saved) await store.knowledge.sops.add({ ...draft, status: 'rejected' })
    expect((await draftSops(store, [], 0)).saved).toEqual([])
  })

  it('keep the steps that solved confirmed incidents, merged across services', async () => {
    const store = await testStore()
    const learned = async () =>
      (await draftSops(store, [], 0)).saved.filter(({ origin }) => origin === 'confirmed incidents')
    await remember(store, 'unconfirmed', await incidentOf(['memory', 'index']))
    expect(await learned()).toEqual([])
    await remember(store, 'a', await incidentOf(['cpu', 'stock']), {
      cause: { name: 'stock', family: 'cpu' },
      note: 'Stop the import.',
    })
    expect(await learned()).toMatchObject([
      { version: 1, sop: { next: [expect.stringContaining('Stop the import.')] } },
    ])
    await remember(store, 'b', await incidentOf(['cpu', 'index']), { cause: { name: 'index', family: 'cpu' } })
    const sop = { components: ['stock', 'index'], steps: [{ ask: 'Did its CPU use or throttling rise?' }] }
    expect(await learned()).toMatchObject([
      { version: 2, sop, trial: { incidents: 3, fitted: 2, found: 2, confirmed: 2 } },
    ])
  })

  it('point from a wrong suspect to the true cause', async () => {
    const store = await testStore()
    const cause = { name: 'db', family: 'disk' } as const
    await remember(store, 'a', await incidentOf(['errors', 'billing']), { judgement: 'corrected', cause })
    const sop = {
      components: ['billing'],
      next: ['Check db first. In incident a these signs came from db (disk), not billing.'],
    }
    expect((await draftSops(store, [], 0)).saved.at(-1)).toMatchObject({ sop, trial: { fitted: 1, refuted: 1 } })
  })
})

it('reports how often each transition and each SOP went with a right answer', async () => {
  const store = await testStore()
  const incident = await incidentOf(['cpu', 'stock'])
  await remember(store, 'right', incident, { cause: { name: 'stock', family: 'cpu' } })
  await remember(store, 'place', incident, { judgement: 'corrected', cause: { name: 'stock', family: 'disk' } })
  await remember(store, 'unjudged', incident)
  await remember(store, 'wrong', await incidentOf(['network', 'stock']), { judgement: 'wrong' })
  const { transitions, sops } = reportTransitions(shipped().rules, await pastRuns(store))
  const after = (moment: string) => transitions.find((transition) => transition.after === moment)
  expect(after('start')).toMatchObject({ tool: 'match_sop', runs: 4, judged: 3, rightPlace: 2, right: 1 })
  expect(after('observation-matched')).toMatchObject({ runs: 1, judged: 1, rightPlace: 0 })
  expect(after('no-sop-matched')).toMatchObject({ runs: 0 })
  expect(sops[0]).toEqual({ name: 'cpu', runs: 3, judged: 2, rightPlace: 2, right: 1 })
})
