import { expect, test } from 'vitest'
import { createActivities } from '../../activities/activities.js'
import { blamed } from '../../schemas/diagnosis.js'
import { Sentinel } from '../../streams/sentinel/sentinel.js'
import { advance } from '../../workflows/investigate.js'
import { at, atMs, firing, INCIDENT, WINDOW_MS, windows, world } from './world.js'

/** A world in which investigations really run. */
async function investigating() {
  const made = await world({ alerts: { wait: '0s' } })
  const { store, config, enricher, options } = made
  const activities = createActivities({ store, config, publish: ({ incidentId }) => enricher.reconsider(incidentId) })
  options.investigate = async ({ id }) => {
    while ((await advance(activities, id)) === 'advanced');
  }
  return { ...made, settle: () => enricher.ask().then(() => enricher.catchUp()) }
}

test('with no telemetry it ends inconclusive, when the alert resolves', async () => {
  const { alert, settle, published, store } = await investigating()
  await alert(firing({ service: 'ledger' }))
  await settle()
  expect(published).toMatchObject([
    { status: 'investigating' },
    { status: 'inconclusive', summary: 'There is no telemetry from ledger to explain this alert.' },
  ])
  await alert({ ...firing({ service: 'ledger' }), status: 'resolved', endsAt: at(85) })
  await settle()
  expect(await store.diagnoses.latest(9)).toMatchObject([
    { incidentId: published[0].incidentId, status: 'inconclusive', causes: [], resolvedAt: at(90), degraded: [] },
  ])
})

test('it gets revisions as windows close, is left alone by the sentinel, and ends within an hour', async () => {
  const { alert, telemetry, settle, pass, store, config } = await investigating()
  await telemetry(-120, 20)
  await alert(firing({ service: 'ledger' }))
  const [opened] = await store.incidents.all()
  expect(opened).toMatchObject({ environment: 'production', startedAtMs: atMs(-50), checkpointsMs: [atMs(20)] })

  const [calm] = await store.windows.latest('production', atMs(20), 1)
  const sentinel = new Sentinel({ store, config, investigate: async () => {} })
  for (let endMs = atMs(30); endMs <= atMs(90); endMs += WINDOW_MS) {
    await sentinel.observe({ ...calm, startMs: endMs - WINDOW_MS, endMs })
  }
  expect(await store.incidents.all()).toEqual([opened])

  await pass(1)
  await pass(3600)
  await settle()
  expect(await store.incidents.all()).toMatchObject([{ checkpointsMs: [atMs(20), atMs(90)], resolvedAtMs: atMs(3630) }])
  expect(await store.diagnoses.get(opened.id)).toMatchObject({ asOf: at(90), resolvedAt: at(3630) })
})

test('connected alerts share an investigation, and others have their own', async () => {
  const { alert, telemetry, store } = await investigating()
  await telemetry()
  for (const service of ['orders', 'mailer', 'gateway', 'ledger']) await alert(firing({ service }))
  expect((await store.alertIncidents.open()).map(({ entities }) => entities).sort()).toEqual([
    ['mailer'],
    ['orders', 'gateway', 'ledger'],
  ])
})

test.each([
  ['gateway', 'diagnosed', ['ledger']],
  ['mailer', 'inconclusive', []],
])('beside a fault in ledger, the investigation of an alert on %s is %s', async (service, status, causes) => {
  const { alert, settle, store, published } = await investigating()
  for (const window of windows(-600, 80, 'production', 0)) await store.windows.put(window)
  await alert(firing({ service }))
  await settle()
  expect(published.at(-1)?.status).toBe(status)
  const diagnosis = await store.diagnoses.get(published[0].incidentId ?? '')
  expect(diagnosis?.causes.map(blamed)).toEqual(causes)
})

test('it is not revised once the sentinel has an incident on its service', async () => {
  const { alert, telemetry, pass, store } = await investigating()
  await telemetry(-120, 40)
  await alert(firing({ service: 'orders' }))
  await store.incidents.put({ ...INCIDENT, startedAtMs: atMs(200), entities: ['ledger', 'orders'] }, { due: false })
  await telemetry(40, 300)
  await pass(220)
  expect(await store.alertIncidents.open()).toMatchObject([{ checkpointsMs: [atMs(40)] }])
})

test('an alert is not taken for its own cause', async () => {
  const { alert, telemetry, settle, store, published } = await investigating()
  await telemetry()
  const [last] = await store.windows.latest('production', atMs(80), 1)
  const event = {
    service: 'ledger',
    instance: '',
    node: '',
    kind: 'alert',
    text: 'Slow',
    timeUs: atMs(75) * 1000,
  } as const
  await store.windows.put({ ...last, events: [event] })
  await alert(firing({ service: 'ledger' }, 70))
  await settle()
  expect(published.at(-1)).toMatchObject({ status: 'inconclusive', role: 'unknown' })
  expect(published.at(-1)?.cause).toBeUndefined()
})

test('a silenced component and a heartbeat start none, and still pass through', async () => {
  const { alert, store, published } = await investigating()
  const silence = { id: 's', environment: 'default', component: 'ledger', fromMs: 0, untilMs: atMs(999) }
  await store.silences.put({ schemaVersion: 1, ...silence })
  await alert(firing({ service: 'ledger' }), firing({ severity: 'none' }))
  expect(published.map(({ status }) => status)).toEqual(['unexplained', 'unexplained'])
  expect(await store.incidents.all()).toEqual([])
})

test("it is not inconclusive until the windows of the alert's own time have had their chance to close", async () => {
  const { alert, telemetry, settle, pass, published } = await investigating()
  await telemetry()
  await alert(firing({ service: 'ledger' }, 89))
  await settle()
  await pass(65)
  expect(published).toMatchObject([{ status: 'investigating' }])
  await pass(5)
  expect(published).toMatchObject([{ status: 'investigating' }, { status: 'inconclusive' }])
})
