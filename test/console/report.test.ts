import { describe, expect, it } from 'vitest'
import { span } from '../../console/pages/format.js'
import { chart } from '../../console/pages/incident/chart.js'
import { spreadOf } from '../../console/pages/incident/spread.js'
import { htmlReport, writeHtmlReport } from '../../console/report.js'
import { Config } from '../../schemas/config/config.js'
import type { Diagnosis } from '../../schemas/diagnosis.js'
import { InputError } from '../../schemas/errors.js'
import { fullDiagnosis, ONSET_MS } from './diagnosis.js'

const config = Config.parse({})
const report = (diagnoses: Diagnosis[], settings: Config) =>
  htmlReport(
    diagnoses.map((diagnosis) => ({ diagnosis })),
    settings,
  )
const all = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map((match) => match[1])

describe('the report', () => {
  it('gives every link a target of its own, also with several incidents', () => {
    const page = report([fullDiagnosis(), fullDiagnosis('billing')], config)
    const ids = all(page, / id="([^"]*)"/g)
    const targets = all(page, /<a [^>]*href="#?([^"]*)"/g)
    expect(new Set(ids).size).toBe(ids.length)
    expect(targets).toEqual(expect.arrayContaining(['i1-e1', 'i2-e4']))
    expect(targets.filter((target) => !ids.includes(target))).toEqual([])
  })

  it('keeps markup in names and log lines as text', () => {
    const page = report([fullDiagnosis('"><blink>\u202e')], config)
    expect(page).toContain('&#34;&#62;&#60;blink&#62;\uFFFD')
    expect(page).not.toMatch(/<blink|\u202e/)
  })

  it('draws services whose names are those of built-in properties', () => {
    for (const name of ['__proto__', 'constructor']) {
      const page = report([fullDiagnosis(name)], config)
      expect(page).toContain(`<title>${name}</title>`)
      expect(page).not.toContain('NaN')
    }
  })

  it('says so when there is no incident, or no cause', () => {
    expect(report([], config)).toContain('<h1>No incidents</h1>')
    const nothing = { ...fullDiagnosis(), status: 'inconclusive' as const, causes: [], evidence: [], chain: [] }
    expect(report([{ ...nothing, kind: 'blind' }], config)).toContain('<h1>No telemetry from production</h1>')
    expect(report([nothing], config)).toContain('<h1>No cause found</h1>')
  })

  it("shows the SOPs' advice, rejected claims and what a person dismissed", () => {
    const rejected = [{ agent: 'detective', claim: 'orders is the cause [e4]', reason: 'that is of gateway' }]
    const page = report([{ ...fullDiagnosis(), nextSteps: ['Drain it.'], rejected, dismissed: ['orders'] }], config)
    expect(all(page, /What to do next<\/h2>\s*<ol>(.*)<\/ol>/g)).toEqual(['<li>Drain it.</li>'])
    expect(page).toContain('orders is the cause <a class="cite" href="#i1-e4"')
    expect(page).toMatch(/<b>orders<\/b>.*a person said/)
  })

  it('says when the graph is cut short', () => {
    expect(report([fullDiagnosis('ledger', 47)], config)).toContain('Show all 51 components')
    expect(report([fullDiagnosis('ledger', 497)], config)).toContain('Show 80 of 501 components')
  })

  it('names the file that it cannot write', async () => {
    await expect(writeHtmlReport('no/such/folder/report.html', [], config)).rejects.toThrow(InputError)
  })
})

describe('links to other tools', () => {
  it('encodes the values, and leaves JSON in the template alone', () => {
    const links = { logs: 'https://logs.example/?q={"app":"{service}"}&from={fromMs}' }
    const page = report([fullDiagnosis('a&b/#\ud800')], Config.parse({ console: { links } }))
    expect(page).toContain(`q={&#34;app&#34;:&#34;a%26b%2F%23%EF%BF%BD&#34;}&#38;from=${ONSET_MS - 300_000}"`)
  })

  it.each([
    'javascript:alert(1)',
    '{service}',
    'https://{service}/',
    'https://t.example{service}',
    'https://t.example/{trace}',
  ])('refuses the template %s', (trace) =>
    expect(Config.safeParse({ console: { links: { trace } } }).success).toBe(false),
  )
})

it('follows the trouble from the cause to the impact, through what lies between', () => {
  const { parts, path } = spreadOf(fullDiagnosis())
  expect(Object.fromEntries(parts)).toEqual({
    ledger: 'cause',
    gateway: 'impact',
    orders: 'on the path',
    'node-3': 'candidate',
  })
  expect([...path].map(({ callee }) => callee)).toEqual(['orders', 'ledger'])
})

it('charts a single reading, and breaks the line at a gap', () => {
  const [evidence] = fullDiagnosis().evidence
  const line = (seconds: number[]) => {
    const points = seconds.map((second) => ({ atMs: ONSET_MS + second * 1000, value: 0 }))
    const drawn = chart({ ...evidence, baseline: 0, points }).text
    expect(drawn).not.toContain('NaN')
    return all(drawn, /class="readings" d="([^"]*)"/g)[0].replace(/[^ML]/g, '')
  }
  expect(line([0])).toBe('M')
  expect(line([0, 10, 20, 200, 210])).toBe('MLLML')
})

it('words a length of time in its two largest units', () => {
  expect([0, 59_900, 125_000, 3_600_000, 90_061_000].map(span)).toEqual(['0 s', '59 s', '2 min 5 s', '1 h', '1 d 1 h'])
})
