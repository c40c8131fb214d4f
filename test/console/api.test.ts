import { expect, it } from 'vitest'
import { Sentinel } from '../../streams/sentinel/sentinel.js'
import { config, minute, windows } from '../workflows/scenario.js'
import { fullDiagnosis } from './diagnosis.js'
import { INCIDENT, serveConsole } from './serve.js'

const FEEDBACK = `/api${INCIDENT}/feedback`
const SILENCE = { environment: 'production', component: 'ledger', duration: '1h' }

it('confirms the diagnosis that was seen, though a later one names another cause', async () => {
  const { store, get, post, reflect, finishReflection } = await serveConsole()
  await store.diagnoses.put({ ...fullDiagnosis('billing'), sequence: 2 })
  expect((await get(`/api${INCIDENT}`)).json()).toMatchObject({ sequence: 2 })
  await post(FEEDBACK, { judgement: 'confirmed', sequence: 1, note: 'ask ops@example.com' })
  expect(reflect).toHaveBeenCalledWith('a1b2c3d4e5')
  const stored = (await get(FEEDBACK)).json()
  expect(stored).toMatchObject({ cause: { name: 'ledger', family: 'code' }, reflected: false })
  expect(stored.note).toMatch(/^ask [^@]+$/)
  await finishReflection()
  expect((await get(FEEDBACK)).json().reflected).toBe(true)
})

it('takes a correction to a pod as one to its service', async () => {
  const { post } = await serveConsole()
  const answer = await post(FEEDBACK, { judgement: 'corrected', cause: 'ledger-7', family: 'disk' })
  expect(answer.json().cause).toEqual({ name: 'ledger', family: 'disk' })
})

it.each([
  [FEEDBACK, { judgement: 'corrected', cause: ' ' }, 400, 'cause'],
  [FEEDBACK, { judgement: 'confirmed', notes: '' }, 400, 'notes'],
  [FEEDBACK, { judgement: 'wrong', note: 'x'.repeat(1001) }, 400, 'note'],
  [FEEDBACK, { judgement: 'wrong', sequence: 9 }, 404, 'diagnosis 9'],
  ['/api/incidents/none/feedback', { judgement: 'wrong' }, 404, 'incident none'],
  ['/api/silences', { ...SILENCE, duration: '31d' }, 400, '30d'],
  ['/api/silences', { ...SILENCE, duration: 60 }, 400, 'unit'],
  ['/api/silences', { ...SILENCE, component: 'l*' }, 400, 'sentinel.mutes'],
])('refuses a bad request to %s, and says why (%#)', async (url, body, status, reason) => {
  const { get, post } = await serveConsole()
  const answer = await post(url, body)
  expect([answer.statusCode, answer.json().message]).toEqual([status, expect.stringContaining(reason)])
  expect([(await get(FEEDBACK)).statusCode, (await get('/api/silences')).json()]).toEqual([404, []])
})

it('keeps a silence until it ends or is lifted', async () => {
  const { server, store, clock, get, post } = await serveConsole()
  const short = (await post('/api/silences', SILENCE)).json()
  const long = (await post('/api/silences', { ...SILENCE, duration: '2h' })).json()
  expect((await get('/api/silences')).json()).toEqual([short, long])
  clock.nowMs += 3_600_000
  expect((await get('/api/silences')).json()).toEqual([long])
  const isSilenced = (environment: string) => store.silences.isSilenced(environment, 'ledger', clock.nowMs)
  expect([await isSilenced('production'), await isSilenced('staging')]).toEqual([true, false])
  const lift = async () => (await server.inject({ method: 'DELETE', url: `/api/silences/${long.id}` })).statusCode
  expect([await lift(), await lift(), await isSilenced('production')]).toEqual([204, 404, false])
})

it('refuses a silence in an environment that sends nothing', async () => {
  const { store, post } = await serveConsole()
  await store.windows.put(windows({ environment: 'production' })[0])
  const mistyped = await post('/api/silences', { ...SILENCE, environment: 'prod' })
  expect([mistyped.statusCode, mistyped.json().message]).toEqual([400, expect.stringContaining('production')])
  expect((await post('/api/silences', SILENCE)).statusCode).toBe(201)
})

it('says why there may be no incidents: no telemetry, a cold baseline, or telemetry that has stopped', async () => {
  const { store, clock, get } = await serveConsole()
  const sentinel = new Sentinel({ store, config, investigate: async () => {} })
  const [first, ...next] = windows().slice(0, 4)
  const last = next.at(-1)
  clock.nowMs = first.endMs + 5000
  expect((await get('/')).body).toContain('No telemetry has been analysed yet')
  await sentinel.observe(first)
  expect((await get('/')).body).toContain('Baselines are warming up in default')
  clock.nowMs = last.endMs + 5000
  for (const window of next) await sentinel.observe({ ...window, lateRecords: window === last ? 3 : 0 })
  const [status] = (await get('/api/status')).json().environments
  expect(status).toMatchObject({ state: 'watching', lagMs: 5000, lateRecords: 3, baseline: { windows: 4 } })
  expect(status.perMinute.metricPoints).toBe(last.metrics.reduce((sum, { points }) => sum + points, 0))
  clock.nowMs = minute(30)
  expect((await get('/status')).body).toContain('Nothing recent from default')
})

it('counts the notifications that have not reached each sink', async () => {
  const { store, clock, get } = await serveConsole()
  const outcomes = [{ state: 'failed' }, { state: 'delivered' }, { state: 'pending', failures: 1 }] as const
  for (const [index, outcome] of outcomes.entries()) {
    const diagnosis = { ...fullDiagnosis(), incidentId: `incident-${index}` }
    const notification = { schemaVersion: 1, id: 'n', event: 'opened', link: '', diagnosis, alerts: [] }
    await store.deliveries.queue('pager', notification, clock.nowMs, false)
    await store.deliveries.settle(await store.deliveries.claim('pager', clock.nowMs, 1000), outcome)
  }
  expect((await get('/api/status')).json().undelivered).toEqual([{ sink: 'pager', retrying: 1, failed: 1 }])
  for (const path of ['/', '/status']) expect((await get(path)).body).toContain('1 given up, 1 still being tried')
  clock.nowMs += 3 * 86_400_000
  expect((await get('/api/status')).json().undelivered).toEqual([])
})
