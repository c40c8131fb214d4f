import { marked } from 'marked'
import { describe, expect, it } from 'vitest'
import { readPostmortem } from '../../console/incident-record.js'
import { markdownReport } from '../../console/markdown.js'
import { Config } from '../../schemas/config/config.js'
import { blindDiagnosis } from '../../streams/sentinel/blind-diagnosis.js'
import { at, atMs } from '../alerts/world.js'
import { fullDiagnosis } from './diagnosis.js'
import { addHistory } from './history.js'
import { INCIDENT, serveConsole } from './serve.js'

const FEEDBACK = `${INCIDENT}/feedback`
const SILENCE = { environment: 'production', component: 'ledger', duration: '1h' }

/** What a reader sees of a page. */
const textOf = ({ body }: { body: string }) =>
  body
    .replace(/<(style|script)\b.*?<\/\1>|<[^>]*>/gs, ' ')
    .replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code))
    .replace(/\s+/g, ' ')

describe('forms', () => {
  it.each([
    ['/silences', { ...SILENCE, component: 'ledger*', reason: 'typed' }, 'A silence takes one name'],
    ['/silences?incident=a1b2c3d4e5', { ...SILENCE, component: 'Ledger', reason: 'typed' }, 'Did you mean ledger?'],
    ['/silences', { ...SILENCE, component: 'unheard-of', reason: 'typed' }, 'no service or node called "unheard-of"'],
    [FEEDBACK, { judgement: 'corrected', cause: ' ', note: 'typed' }, 'Name the service or node that caused it.'],
    [FEEDBACK, { judgement: 'corrected', cause: 'odrers', note: 'typed' }, 'Did you mean orders?'],
  ])('a mistake in %s is explained beside the filled form (%#)', async (url, fields, problem) => {
    const { submit, store, clock } = await serveConsole()
    const answer = await submit(url, fields)
    expect([answer.statusCode, textOf(answer)]).toEqual([400, expect.stringContaining(problem)])
    expect(answer.body).toContain('value="typed"')
    expect([await store.silences.active(clock.nowMs), await store.knowledge.feedback('a1b2c3d4e5')]).toEqual([
      [],
      undefined,
    ])
  })

  it('keeps a questioned name if the person insists, and a program is refused only a slip', async () => {
    const { submit, post, get } = await serveConsole()
    await submit('/silences', { ...SILENCE, component: 'Ledger', force: 'true' })
    expect(textOf(await get('/silences'))).toContain('Ledger not seen in telemetry')
    const status = async (component: string) => (await post('/api/silences', { ...SILENCE, component })).statusCode
    expect([await status('legder'), await status('not-yet-deployed')]).toEqual([400, 201])
  })

  it('makes one silence of a double click, and another after that is lifted', async () => {
    const { submit, store, clock } = await serveConsole()
    clock.nowMs -= 1
    await Promise.all([submit('/silences', SILENCE), submit('/silences', SILENCE)])
    clock.nowMs += 300
    await submit('/silences', SILENCE)
    const silences = await store.silences.active(clock.nowMs)
    expect(silences).toHaveLength(1)
    await store.silences.lift(silences[0].id, clock.nowMs)
    await submit('/silences', SILENCE)
    expect(await store.silences.active(clock.nowMs)).toHaveLength(1)
  })

  it('does not let Confirm on an old page undo a correction', async () => {
    const { submit, get } = await serveConsole()
    await submit(FEEDBACK, { judgement: 'corrected', cause: 'orders', note: 'a bad flag', sequence: '1' })
    expect(textOf(await submit(FEEDBACK, { judgement: 'confirmed', sequence: '1' }))).toContain(
      'somebody has named orders',
    )
    await submit(FEEDBACK, { note: 'rolled back', sequence: '2' })
    expect((await get(`/api${FEEDBACK}/history`)).json()).toMatchObject(
      ['a bad flag', 'rolled back'].map((note) => ({ cause: { name: 'orders' }, note })),
    )
    expect(textOf(await get(INCIDENT))).toMatch(/orders: unspecified failure.*own answer ledger: failing requests 91%/)
  })

  it('puts "wrong" on the suspect that was judged, and not on the next', async () => {
    const { submit, get, store } = await serveConsole()
    await submit(FEEDBACK, { judgement: 'wrong', cause: '', family: 'unknown', note: '', sequence: '1' })
    await store.diagnoses.put({ ...fullDiagnosis('billing'), sequence: 2, dismissed: ['ledger'] })
    expect(textOf(await get('/'))).toContain('billing: failing requests Open critical not ledger')
  })

  it.each([
    [{ userHeader: 'X-Forwarded-User' }, 'ana'],
    [{}, undefined],
  ])('with the settings %o, the header of a proxy names %s', async (console, by) => {
    const { post } = await serveConsole({}, fullDiagnosis(), { console })
    const headers = { 'x-forwarded-user': 'ana' }
    const answers = [
      post(`/api${FEEDBACK}`, { judgement: 'confirmed' }, headers),
      post('/api/silences', SILENCE, headers),
    ]
    expect((await Promise.all(answers)).map((answer) => answer.json().by)).toEqual([by, by])
  })
})

describe('the list', () => {
  it.each([
    ['service=Ledger', ['a1b2c3d4e5']],
    ['service=gateway', ['b', 'a1b2c3d4e5']],
    ['service=ledge', []],
    ['environment=staging', ['b']],
    ['severity=critical&state=open&team=', ['a1b2c3d4e5']],
    ['state=resolved', ['b']],
    ['team=money', ['b']],
    ['q=BILLING+failing', ['b']],
    ['q=bill_ng', []],
  ])('is filtered by %s', async (query, ids) => {
    const { store, get } = await serveConsole()
    const other = {
      ...fullDiagnosis('billing'),
      incidentId: 'b',
      environment: 'staging',
      startedAt: at(5),
      teams: ['money'],
    }
    await store.diagnoses.put({ ...other, sequence: 2, resolvedAt: at(99), severity: 'minor' })
    await store.diagnoses.put(other)
    expect((await get(`/api/incidents?${query}`)).json().map(({ incidentId }) => incidentId)).toEqual(ids)
    const linked = [...(await get(`/?${query}`)).body.matchAll(/href="\/incidents\/(\w+)"/g)].map(([, id]) => id)
    expect(linked.sort()).toEqual(ids.toSorted())
  })

  it('leads through older pages to every incident, once', async () => {
    const { store, get } = await serveConsole()
    for (let index = 0; index < 6; index++) {
      await store.diagnoses.put({ ...fullDiagnosis(), incidentId: `i${index}`, startedAt: at(-(index >> 1) - 1) })
    }
    const ids: string[] = []
    for (let url: string | undefined = '/api/incidents?limit=2&service=ledger'; url; ) {
      const answer = await get(url)
      ids.push(...answer.json().map(({ incidentId }) => incidentId))
      url = /^<(.*)>; rel="next"$/.exec(String(answer.headers.link))?.[1]
    }
    expect(ids).toEqual(['a1b2c3d4e5', 'i0', 'i1', 'i2', 'i3', 'i4', 'i5'])
    expect((await get('/api/incidents?severity=high')).json().message).toBe(
      'severity: Choose from minor, major, critical.',
    )
  })

  it('is reached with a trailing slash or as /incidents, and a wrong address gets a page', async () => {
    const { get } = await serveConsole()
    expect((await get('/incidents/?q=a')).headers.location).toBe('/?q=a')
    expect((await get(`${INCIDENT}/`)).statusCode).toBe(200)
    const lost = await get('/nowhere', { accept: 'text/html' })
    expect([lost.statusCode, textOf(lost)]).toEqual([404, expect.stringContaining('See all incidents')])
  })
})

describe('the postmortem', () => {
  it('has the verdict, the notes, the alerts, a timeline and all the evidence, and no secret', async () => {
    const { store, submit, get } = await serveConsole()
    await addHistory(store, 'login failed with password=hunter2hunter2')
    await submit(FEEDBACK, { judgement: 'confirmed', note: 'first thought' })
    await submit(FEEDBACK, { judgement: 'corrected', cause: 'orders', note: 'a bad flag' })
    const [page, markdown] = [await get(`${INCIDENT}/report`), await get(`${INCIDENT}/report.md`)]
    for (const text of [
      textOf(page),
      textOf({ body: await marked.parse(markdown.body) }),
      textOf(await get(INCIDENT)),
    ]) {
      expect(text).toMatch(/began\..*opened\..*HighErrorRate about orders fired.*resolved\..*first thought.*a bad flag/)
      expect(text).toMatch(/e4 gateway/)
      expect(text).toContain('login failed')
      expect(text).not.toContain('hunter2')
    }
    expect(page.body).not.toContain('more-evidence')
  })

  it('charts the evidence through the recovery', async () => {
    const { store } = await serveConsole()
    const { diagnosis } = await readPostmortem(store, Config.parse({}), await addHistory(store))
    const valueAt = (second: number) => diagnosis.evidence[0].points.find(({ atMs: ms }) => ms === atMs(second))?.value
    expect([120, 130, 300].map(valueAt)).toEqual([0.6, 0, 0])
  })

  it('is offered for a loss of telemetry too', async () => {
    const blind = blindDiagnosis('production', atMs(0), atMs(80), 1)
    const { get } = await serveConsole({}, blind)
    const report = `/incidents/${blind.incidentId}/report`
    expect((await get(`/incidents/${blind.incidentId}`)).body).toContain(`href="${report}"`)
    for (const url of [report, `${report}.md`]) expect((await get(url)).body).toContain('Telemetry stopped.')
  })

  it('keeps markup in names as text in Markdown', async () => {
    const name = '<img src=x> [a](b) *c* | d\n# e https://f.example'
    const rendered = await marked.parse(markdownReport({ diagnosis: fullDiagnosis(name) }))
    expect(rendered).not.toMatch(/<(img|a|em)\b|<h1>e/)
    expect(rendered).toContain('<td>&lt;img src=x&gt; [a](b) *c* | d # e https://f.example</td>')
  })
})

it("a service's page has its neighbours, signals, changes and incidents", async () => {
  const { store, get } = await serveConsole()
  await addHistory(store)
  expect((await get('/services')).body).toContain('href="/services/mailer?environment=production"')
  const text = textOf(await get('/services/ledger'))
  expect(text).toContain('Called by orders Calls ledger-db Runs on host-ledger Signals errors 0% POST /entries')
  expect(text).toMatch(/14:29:40 UTC version 1.5 began to run .* deploy: by the pipeline Incidents ledger: failing/)
  expect((await get('/services/nobody')).statusCode).toBe(404)
})

it('the status page marks old rates, and warns of patterns that fit nothing', async () => {
  const sinks = [{ type: 'slack', name: 'chat', url: 'http://127.0.0.1', match: { service: ['led*', 'odrers'] } }]
  const settings = { sinks, sentinel: { mutes: [{ component: 'batch-*', environment: 'production' }] } }
  const { store, get, clock } = await serveConsole({}, fullDiagnosis(), settings)
  expect(textOf(await get('/status'))).not.toContain('fits no')
  await addHistory(store)
  const fresh = textOf(await get('/status'))
  expect(fresh.match(/has "[^"]*"|Did you mean \w+|figures are old/g)).toEqual([
    'has "batch-*"',
    'has "odrers"',
    'Did you mean orders',
  ])
  clock.nowMs = atMs(9000)
  expect(textOf(await get('/status'))).toContain('These figures are old')
})
