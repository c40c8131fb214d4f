import { afterEach, expect, test, vi } from 'vitest'
import { renderDiagnosis } from '../../cli/render/diagnosis.js'
import { renderIncidents } from '../../cli/render/incidents.js'
import { jsonLine } from '../../io/terminal.js'
import { diagnosis } from '../workflows/scenario.js'

afterEach(() => void vi.unstubAllEnvs())

test('a diagnosis says what broke, since when, how sure, and why', () => {
  const full = diagnosis({
    detectedAt: '2024-03-01T10:31:00.000Z',
    resolvedAt: '2024-03-02T01:00:00.000Z',
    chain: [{ stage: 'impact', component: 'front', text: 'it waits for cart', evidence: [] }],
    changes: ['cart was deployed'],
    ruledOut: [{ component: 'front', reason: 'it only waits', evidence: [] }],
    missing: ['no logs'],
    precedents: [{ incidentId: 'def456', similarity: 0.8, lesson: 'It was cart.' }],
  })
  expect(renderDiagnosis(full, {})).toBe(`cart: cpu saturation  90% sure, minor
cart is short of cpu.

  Since     2024-03-01 10:30:00 UTC, detected 10:31:00, resolved 2024-03-02 01:00:00 UTC
  Evidence  cpu rose on cart
            latency rose on cart
  Spread    front: it waits for cart
  Changed   cart was deployed
  Ruled out front: it only waits
  Missing   no logs
  Precedent def456 (80% alike): It was cart.
  incident abc123 · environment default · reasoned by rule, with no model
`)
})

test('an inconclusive diagnosis offers its first cause only as a guess', () => {
  expect(renderDiagnosis(diagnosis({ status: 'inconclusive' }), {})).toMatch(/^Inconclusive {2}best guess cart/)
})

test('a second fault is not offered in place of the first', () => {
  const causes = Object.entries({ cart: 0.9, mail: 0.8, front: 0.1 }).map(([name, confidence]) => ({
    ...diagnosis({}, name).causes[0],
    confidence,
  }))
  expect(renderDiagnosis(diagnosis({ causes }), {})).toMatch(/Also +mail \(.*80%\)\n +Or else +front /)
})

test('colour is for terminals that want it', () => {
  vi.stubEnv('TERM', 'xterm')
  vi.stubEnv('NO_COLOR', '')
  expect(renderDiagnosis(diagnosis(), { isTTY: true })).toContain('\x1b[31m')
  vi.stubEnv('NO_COLOR', '1')
  expect(renderDiagnosis(diagnosis(), { isTTY: true })).not.toContain('\x1b')
})

test('control characters in telemetry never reach the terminal', () => {
  const name = 'ca\x1b[2J\x9b1m\r\x07\u202ert'
  const odd = diagnosis({ environment: name, queryId: name, changes: [name], reasoner: name }, name, name)
  for (const output of [renderDiagnosis(odd, {}), renderIncidents([odd]), jsonLine(odd)]) {
    expect(output.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u)
  }
  expect(JSON.parse(jsonLine(odd))).toEqual(odd)
})
