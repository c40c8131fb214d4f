import { expect, test } from 'vitest'
import { createActivities } from '../../activities/activities.js'
import { Sentinel } from '../../streams/sentinel/sentinel.js'
import { advance } from '../../workflows/investigate.js'
import { at, atMs, firing, WINDOW_MS, world } from './world.js'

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
  await pass(40)
  expect(published).toMatchObject([{ status: 'investigating' }])
  await pass(5)
  expect(published).toMatchObject([{ status: 'investigating' }, { status: 'inconclusive' }])
})
