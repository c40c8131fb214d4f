import { expect, test } from 'vitest'
import type { Diagnosis } from '../../schemas/diagnosis.js'
import { blindDiagnosis, resolvedBlindness } from '../../streams/sentinel/blind-diagnosis.js'
import { corrected, notifying, OVER, resolution, revision, webhook } from './notifying.js'
import { ROUTING_KEY, receiver } from './receivers.js'
import { at, atMs, firing } from './world.js'

type Receiver = Awaited<ReturnType<typeof receiver>>
const pager = (url: string) => ({ type: 'pagerduty', name: 'pager', url, routingKey: ROUTING_KEY })
const SILENCE = { schemaVersion: 1, id: 's', environment: 'production', component: 'ledger', fromMs: 0 } as const
const events = (server: Receiver) =>
  server.accepted().map((body) => body.event_action ?? `${body.event} ${body.diagnosis.sequence}`)

test('one notification for the incident, each material revision and the end, however often each is read', async () => {
  const server = await receiver()
  const { tell, deliver } = await notifying([webhook(server.url)])
  const minor = { severity: 'minor' } as const
  const story = [
    revision(1, 'orders', minor),
    revision(2, 'orders', { ...minor, summary: 'Newer figures.' }),
    revision(3, 'ledger', minor),
    revision(4),
    revision(5, 'ledger', minor),
    revision(6),
    resolution(7),
  ]
  for (const diagnosis of [...story, ...story]) await tell(diagnosis)
  await deliver()
  expect(events(server)).toEqual(['opened 1', 'revised 3', 'revised 4', 'resolved 7'])
})

test('a late diagnosis pages nobody after a resolve, but a fault that returns does', async () => {
  const server = await receiver()
  const { tell, deliver } = await notifying([pager(server.url)])
  await tell(revision(1))
  await deliver()
  for (const late of [resolution(2), revision(3, 'orders'), resolution(4), revision(1)]) {
    await tell(late, OVER)
    await deliver()
  }
  expect(events(server)).toEqual(['trigger', 'resolve'])
  await tell(revision(5))
  await deliver()
  expect(events(server)).toEqual(['trigger', 'resolve', 'trigger'])
})

test('doubt, another kind of failure and a severity that comes and goes are no news', async () => {
  const server = await receiver()
  const { tell, deliver } = await notifying([webhook(server.url)])
  const [cause] = revision(1).causes
  const story = [
    revision(1),
    revision(2, 'orders', { status: 'inconclusive' }),
    revision(3, 'ledger', { causes: [{ ...cause, family: 'cpu' }] }),
    revision(4, 'orders', { severity: 'minor' }),
    revision(5, 'orders'),
  ]
  for (const diagnosis of story) await tell(diagnosis)
  await deliver()
  expect(events(server)).toEqual(['opened 1', 'revised 4'])
})

test("a person's correction is told even after the end, once, and pages nobody", async () => {
  const [hook, paging] = [await receiver(), await receiver()]
  const { tell, deliver } = await notifying([webhook(hook.url), pager(paging.url)])
  await tell(revision(1))
  for (const diagnosis of [resolution(2), corrected(resolution(3)), corrected(resolution(4), 'A later note.')]) {
    await tell(diagnosis, OVER)
    await deliver()
  }
  expect(events(hook)).toEqual(['opened 1', 'resolved 2', 'revised 3'])
  expect(hook.accepted()[2].diagnosis.causes).toMatchObject([{ service: 'orders' }])
  expect(events(paging)).toEqual(['trigger', 'resolve'])
})

test.each([
  [
    'moments ago still pages',
    0,
    [
      ['opened 1', 'resolved 2'],
      ['trigger', 'resolve'],
    ],
  ],
  ['hours ago is only reported', 7200, [['resolved 2'], []]],
])('an incident whose first diagnosis is read after it ended %s', async (_, seconds, expected) => {
  const [hook, paging] = [await receiver(), await receiver()]
  const { tell, deliver, pass } = await notifying([webhook(hook.url), pager(paging.url)])
  await pass(seconds)
  await tell(revision(1), OVER)
  await tell(resolution(2), OVER)
  await deliver()
  expect([events(hook), events(paging)]).toEqual(expected)
})

test('a resolution waits for a page that is still being retried, and the lag of each is told', async () => {
  let status = 503
  const server = await receiver(() => ({ status }))
  const { tell, deliver, lags } = await notifying([pager(server.url)])
  await tell(revision(1))
  await deliver()
  await tell(resolution(2), OVER)
  status = 202
  await deliver(10)
  expect(events(server)).toEqual(['trigger', 'resolve'])
  expect(lags).toEqual([3000, 500])
})

test('an open incident that a silence held back is told when that is lifted', async () => {
  const server = await receiver()
  const { tell, deliver, store, now, afterSilences } = await notifying([webhook(server.url)])
  await tell(revision(1))
  await store.silences.put({ ...SILENCE, untilMs: atMs(900) })
  await afterSilences()
  await deliver()
  expect(events(server)).toEqual([])
  await store.silences.lift(SILENCE.id, now())
  await afterSilences()
  await deliver()
  expect(events(server)).toEqual(['opened 1'])
})

test('a silence on a mere guess, or on the cause of another incident, hides nothing', async () => {
  const server = await receiver()
  const { tell, deliver, store } = await notifying([webhook(server.url)])
  await store.silences.put({ ...SILENCE, untilMs: atMs(900) })
  await tell(revision(1, 'ledger', { incidentId: 'silenced' }))
  await tell(revision(1, 'ledger', { incidentId: 'guess', status: 'inconclusive' }))
  await tell(revision(1, 'mailer', { incidentId: 'other' }))
  await deliver()
  expect(
    server
      .accepted()
      .map(({ id }) => id)
      .sort(),
  ).toEqual(['guess-1', 'other-1'])
})

test('sinks are routed by service, team, environment and severity, and follow an incident once told', async () => {
  const server = await receiver()
  const matches = {
    orders: { service: 'ord*' },
    ledger: { service: ['mailer', 'ledger'], environment: 'production' },
    staging: { environment: 'staging' },
    mailer: { service: 'mailer' },
    owner: { team: 'money' },
    stranger: { team: 'search' },
    urgent: { minSeverity: 'major' },
  }
  const { tell, deliver } = await notifying(
    Object.entries(matches).map(([name, match]) => webhook(`${server.url}/${name}`, { name, match })),
  )
  await tell(revision(1, 'orders', { severity: 'minor' }))
  await tell(revision(2, 'ledger', { teams: ['money', 'edge'] }))
  await deliver()
  expect(server.requests.map(({ path, body }) => `${path} ${JSON.parse(body).event}`).sort()).toEqual([
    '/ledger opened',
    '/orders opened',
    '/orders revised',
    '/owner opened',
    '/urgent opened',
  ])
})

test('a silence stops what is new and what is queued, but not a resolution', async () => {
  const server = await receiver()
  const { tell, deliver, store, clock } = await notifying([webhook(server.url)])
  await tell(revision(1))
  await store.silences.put({ ...SILENCE, untilMs: atMs(200) })
  await deliver()
  await tell(revision(2))
  clock.ms = atMs(200)
  await deliver()
  await tell(revision(3))
  await deliver()
  await store.silences.put({ ...SILENCE, untilMs: atMs(900) })
  await tell(resolution(4), OVER)
  await deliver()
  expect(events(server)).toEqual(['opened 3', 'resolved 4'])
})

/** An alert about the service has started an investigation, whose diagnoses `conclude` gives. */
async function alerted(service: string) {
  const [hook, paging] = [await receiver(), await receiver()]
  const made = await notifying([webhook(hook.url), pager(paging.url)])
  await made.telemetry()
  await made.alert(firing({ service }))
  await made.pass(15)
  async function conclude(diagnosis: Diagnosis) {
    const own = { ...diagnosis, incidentId: made.published[0].incidentId ?? '' }
    await made.store.diagnoses.put(own)
    await made.enricher.reconsider(own.incidentId)
    await made.pass(1)
    await made.notify(own)
    await made.deliver()
  }
  return { ...made, conclude, told: () => [events(hook), events(paging)] }
}

test.each([
  ['explains it', 'ledger', revision(1), [['opened 1'], ['trigger']]],
  ['finds only another fault', 'mailer', revision(1), [[], []]],
  ['finds nothing', 'ledger', revision(1, 'ledger', { status: 'inconclusive', causes: [] }), [['opened 1'], []]],
])("who hears of an alert's investigation that %s", async (_, service, diagnosis, expected) => {
  const { conclude, told } = await alerted(service)
  await conclude(diagnosis)
  expect(told()).toEqual(expected)
})

test('a fault that an alert found first is not told again when the sentinel finds it', async () => {
  const { conclude, tell, alert, deliver, told } = await alerted('orders')
  await conclude(revision(1))
  await tell(revision(1))
  await alert({ ...firing({ service: 'orders' }), status: 'resolved', endsAt: at(88) })
  await conclude(resolution(2))
  await tell(revision(2))
  await tell(resolution(3), OVER)
  await deliver()
  expect(told()).toEqual([
    ['opened 1', 'resolved 2'],
    ['trigger', 'resolve'],
  ])
})

test("the list shows a fault once when the sentinel finds what an alert's investigation had", async () => {
  const { conclude, tell, store, published } = await alerted('orders')
  const listed = async () => (await store.diagnoses.latest(10)).map(({ incidentId }) => incidentId)
  await conclude(revision(1))
  expect(await listed()).toEqual([published[0].incidentId])
  await tell(revision(1))
  expect(await listed()).toEqual([revision(1).incidentId])
  expect(await store.diagnoses.get(published[0].incidentId)).toBeDefined()
})

test("once the sentinel's incident has been told, the end of the alert's investigation is not", async () => {
  const { conclude, tell, deliver, told } = await alerted('orders')
  await conclude(revision(1, 'ledger', { status: 'inconclusive', causes: [] }))
  await tell(revision(5))
  await conclude(resolution(2))
  await deliver()
  expect(told()).toEqual([['opened 1', 'opened 5'], ['trigger']])
})

test('a loss of telemetry pages, and its return resolves', async () => {
  const server = await receiver()
  const { notify, deliver } = await notifying([pager(server.url)])
  const blind = blindDiagnosis('production', atMs(0), atMs(80), 1)
  for (const diagnosis of [blind, resolvedBlindness(blind, atMs(90), 'returned')]) {
    await notify(diagnosis)
    await deliver()
  }
  expect(events(server)).toEqual(['trigger', 'resolve'])
  expect(server.accepted()[0].payload.summary).toMatch(/^No telemetry \(production\)/)
})
