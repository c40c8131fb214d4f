import { describe, expect, test } from 'vitest'
import { blamed } from '../../schemas/diagnosis.js'
import { resourceOf } from '../../schemas/resource.js'
import { explain, type Fault, minute, type Scenario, simulate, summarize } from './simulation.js'

const fault = (kind: Fault['kind'], target: string, from = 11): Fault => ({ kind, target, from, to: 15 })
const diagnose = (faults: Fault[], more: Partial<Scenario> = {}) =>
  explain(summarize(simulate({ minutes: 15, load: () => 20, faults, ...more })), 10)

describe('one fault', () => {
  test.each([
    ['cpu', 'billing', 'cpu'],
    ['cpu', 'edge', 'cpu'],
    ['memory', 'index', 'memory'],
    ['network', 'orders', 'network'],
    ['network', 'stock', 'network'],
    ['network', 'edge', 'network'],
    ['errors', 'billing', 'code'],
    ['errors', 'orders', 'code'],
    ['slow', 'index', 'code'],
    ['skip', 'orders', 'code'],
    ['slow', 'db', 'unknown'],
    ['down', 'db', 'availability'],
    ['down', 'stock', 'availability'],
    ['warnings', 'search', 'code'],
  ] as const)('%s in %s is put down to it, as %s, from the right minute', (kind, target, family) => {
    const verdict = diagnose([fault(kind, target)])
    expect(verdict.status).toBe('diagnosed')
    expect(verdict.causes[0]).toMatchObject({ component: target, service: target, family })
    expect(Math.abs(Date.parse(verdict.startedAt) - minute(11))).toBeLessThanOrEqual(60_000)
  })

  test('a healthy system has no diagnosis', () => {
    expect(diagnose([])).toMatchObject({ status: 'inconclusive', severity: 'minor' })
  })
})

test('the chain runs from the cause to the user, and the callers are ruled out for that reason', () => {
  const verdict = diagnose([fault('errors', 'billing')])
  expect(verdict.chain.map(({ stage, component }) => `${stage} ${component}`)).toEqual([
    'cause billing',
    'propagation orders',
    'impact edge',
  ])
  expect(verdict.ruledOut.find(({ component }) => component === 'orders')?.reason).toContain('depends on billing')
  expect(verdict.severity).toBe('critical')
})

test('a fault that users never feel is minor', () => {
  expect(diagnose([fault('memory', 'index')]).severity).toBe('minor')
})

test('one bad pod is named, with its service', () => {
  expect(diagnose([fault('cpu', 'stock-1')]).causes[0]).toMatchObject({ component: 'stock-1', service: 'stock' })
})

test('a node is blamed when everything on it suffers', () => {
  const [first] = diagnose([fault('cpu', 'node-1')]).causes
  expect(first).toMatchObject({ component: 'node-1', family: 'cpu' })
  expect(first?.service).toBeUndefined()
})

test('two faults at once are both causes', () => {
  const verdict = diagnose([fault('cpu', 'index'), fault('errors', 'billing')])
  expect(
    verdict.causes
      .filter(({ confidence }) => confidence > 0.8)
      .map(blamed)
      .sort(),
  ).toEqual(['billing', 'index'])
  expect(verdict.summary).toContain('Separately')
})

test('a deploy that errors follow is the type, and is listed as a change', () => {
  const verdict = diagnose([fault('deploy', 'billing', 9), fault('errors', 'billing')])
  expect(verdict.causes[0]).toMatchObject({ service: 'billing', type: 'bad deploy' })
  expect(verdict.changes).toEqual(['billing: version 2.0 appeared, after 1.0, at 00:09:00 UTC'])
  expect(verdict.startedAt).toBe(new Date(minute(11)).toISOString())
})

test('a harmless deploy is not blamed', () => {
  expect(diagnose([fault('deploy', 'search')]).status).toBe('inconclusive')
  expect(diagnose([fault('deploy', 'search'), fault('errors', 'billing')]).causes[0]?.service).toBe('billing')
})

test('an OOM kill makes it a memory fault', () => {
  const records = simulate({ minutes: 15, faults: [fault('down', 'stock')] })
  const resource = resourceOf({ environment: 'prod', service: 'stock' })
  records.push({ signal: 'event', timeUs: minute(11) * 1000, resource, kind: 'oom', text: 'OOMKilled' })
  expect(explain(summarize(records), 10).causes[0]).toMatchObject({ service: 'stock', type: 'out of memory' })
})

test('a surge of users is a traffic fault', () => {
  expect(diagnose([fault('surge', 'edge')]).causes[0]).toMatchObject({ family: 'traffic' })
})

test('with metrics alone the deepest slow service is blamed, less surely, and the gaps are named', () => {
  const verdict = diagnose([fault('slow', 'stock')], { signals: ['metric'] })
  expect(verdict.causes[0]?.service).toBe('stock')
  expect(verdict.causes[0]?.confidence).toBeLessThanOrEqual(0.9)
  expect(verdict.missing).toEqual([
    'no logs in this range',
    'no traces in this range',
    expect.stringContaining('no call graph'),
  ])
})

test('a range that covers the whole recording is held against its own start', () => {
  const windows = summarize(simulate({ minutes: 15, faults: [fault('network', 'orders', 9)] }))
  expect(explain(windows, 0).causes[0]).toMatchObject({ service: 'orders', family: 'network' })
})

test('a fault that was already there ranks below a new one', () => {
  expect(diagnose([fault('cpu', 'index', 7), fault('slow', 'stock')]).causes[0]?.service).toBe('stock')
})

test.each([['network'], ['errors'], ['slow', ['metric']]] as [Fault['kind'], Scenario['signals']?][])(
  'renaming every service changes no ranking (%s)',
  (kind, signals) => {
    // It reverses their alphabetical order too.
    const rename = (name: string) => name.replace(/[a-z]/g, (letter) => String.fromCharCode(219 - letter.charCodeAt(0)))
    const ranking = (more: Partial<Scenario>) =>
      diagnose([fault(kind, 'orders'), fault('memory', 'index')], { signals, ...more }).causes
    const plain = ranking({})
    expect(plain.length).toBeGreaterThan(1)
    expect(ranking({ rename }).map((cause) => [rename(blamed(cause)), cause.family, cause.confidence])).toEqual(
      plain.map((cause) => [blamed(cause), cause.family, cause.confidence]),
    )
  },
)
