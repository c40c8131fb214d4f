import { describe, expect, it } from 'vitest'
import { gapsIn } from '../../activities/sops/authoring/coverage.js'
import { libraryOf } from '../../activities/sops/library.js'
import { Evidence } from '../../schemas/diagnosis.js'
import { actionsOf, addSop, incidentOf } from './cases.js'

describe('the shipped library', () => {
  it('is valid, and covers every family and every kind of signal', () => {
    expect(gapsIn(libraryOf([]), [])).toEqual({ families: [], roles: [], metrics: [], steps: [], broken: [] })
  })

  it('is found wanting when a family is taken from it', () => {
    const library = new Map(libraryOf([]))
    library.delete('disk')
    const seen = [{ signal: 'widgets_pending{shard="1"}', role: 'other' }]
    const broken = [expect.stringContaining('disk-full: its parent')]
    expect(gapsIn(library, seen)).toMatchObject({ families: ['disk'], metrics: ['widgets_pending'], broken })
  })
})

describe('the flow by rule', () => {
  it('goes from the general SOP to the specific', async () => {
    const { caseFile, run } = await incidentOf(['network', 'stock'])
    const result = await run()
    const round = (name: string) =>
      ['generate_sop_code', 'run_sop', 'match_observation'].map((tool) => `${tool} ${name} for stock`)
    const match = 'match_sop network for stock'
    expect(actionsOf(result)).toEqual([match, ...round('network'), match, ...round('network-delay'), 'speak'])
    expect(result.caseFile.candidates).toEqual(caseFile.candidates)
  })

  it.each([
    ['cpu', 'stock-1', 'Replace stock-1. The other pods of stock look healthy.'],
    ['cpu', 'stock', 'Its request rate has not risen'],
    ['memory', 'index', 'heap dump'],
    ['errors', 'billing', 'Read the new error in the logs of billing'],
    ['down', 'stock', 'Check that stock is running'],
    ['slow', 'db', 'Look on db itself'],
    ['slow', 'index', 'Take a thread dump of index'],
    ['surge', 'edge', 'Add replicas of'],
  ] as const)('advises on %s in %s', async (kind, target, advice) => {
    const { nextSteps } = await (await incidentOf([kind, target])).run()
    expect(nextSteps).toContainEqual(expect.stringContaining(advice))
    expect(nextSteps.join()).not.toMatch(/[{}]/)
  })

  it('puts a rollback first when a deploy came just before the errors', async () => {
    const { nextSteps } = await (await incidentOf(['errors', 'billing'], ['deploy', 'billing'])).run()
    expect(nextSteps[0]).toBe('Roll back the last change to billing: version 2.0 appeared, after 1.0.')
  })

  it('tells a normal signal from one that is not there', async () => {
    const { steps } = await (await incidentOf(['network', 'stock'])).run()
    const said = steps.map(({ observation }) => observation).join(' ')
    expect(said).toContain('signals(stock, network-errors, up) → absent')
    expect(said).toContain('pods(stock) → normal: no pod stands out among 2')
  })

  it('adds what the case file lacked as evidence, with the query that found it', async () => {
    const { caseFile, run } = await incidentOf(['errors', 'billing'])
    const logged = caseFile.evidence.find(({ role, service }) => role === 'error-log' && service === 'billing')
    const thinned = { ...caseFile, evidence: caseFile.evidence.filter((item) => item !== logged) }
    const result = await run(thinned)
    const added = Evidence.parse(result.caseFile.evidence[thinned.evidence.length])
    expect(added).toMatchObject({ text: logged?.text, since: logged?.since, query: 'logs(billing, error-log, up)' })
    expect(new Set(result.caseFile.evidence.map(({ id }) => id)).size).toBe(result.caseFile.evidence.length)
  })

  it('follows up two separate faults', async () => {
    const { nextSteps } = await (await incidentOf(['cpu', 'index'], ['cpu', 'stock'])).run()
    expect(nextSteps.join()).toMatch(/busy process in index/)
    expect(nextSteps.join()).toMatch(/busy process in stock/)
  })

  it('writes an SOP when none fits the cause that it is given', async () => {
    const { run } = await incidentOf(['memory', 'index'])
    const result = await run({
      leads: [{ component: 'index', service: 'index', family: 'unknown', confidence: 0.3 }],
    })
    expect(actionsOf(result).slice(0, 2)).toEqual(['match_sop unknown for index', 'generate_sop unknown for index'])
    expect(result.nextSteps.slice(0, 2)).toEqual([
      'No cause is clear, so read the evidence on index before you act.',
      'Find out why memory_working_set moved in index.',
    ])
  })

  it('takes no step when nothing is suspect', async () => {
    const { steps, nextSteps } = await (await incidentOf()).run({ leads: [] })
    expect(steps).toEqual([])
    expect(nextSteps).toEqual([expect.stringContaining('widen the range')])
  })

  it('uses an added SOP at once, only for its own service, and in its latest version', async () => {
    const { store, run } = await incidentOf(['cpu', 'stock'])
    const advice = async () => (await run()).nextSteps
    const before = await advice()
    await addSop(store, { name: 'ours', title: 'Ours', components: ['index'], next: ['Stop the crawler.'] })
    expect(await advice()).toEqual(before)
    const steps = [{ ask: 'Is the queue backing up?' }]
    await addSop(store, {
      name: 'ours',
      title: 'Ours',
      components: ['st*'],
      steps,
      next: ['Stop the import in {component}.'],
    })
    expect(await advice()).toEqual([
      'Stop the import in stock.',
      ...before,
      'Read the rest of "Ours": faultline sop show ours',
    ])
  })
})
