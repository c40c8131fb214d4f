import { expect, test } from 'vitest'
import { enrichedAlertVersions } from '../../schemas/public-versions.js'
import { fullDiagnosis } from '../console/diagnosis.js'
import { at, atMs, firing, INCIDENT, world } from './world.js'

test.each([
  [{ service: 'ledger' }, 'ledger', 'cause'],
  [{ job: 'shop/ledger' }, 'ledger', 'cause'],
  [{ instance: 'ledger:8080' }, 'ledger', 'cause'],
  [{ pod: 'ledger-7', job: 'kube-state-metrics', service: 'kubelet' }, 'ledger', 'cause'],
  [{ pod: 'ledger-579f59597d-wc2lz' }, 'ledger', 'cause'],
  [{ deployment: 'orders', node: 'host-ledger' }, 'orders', 'symptom'],
  [{ container: 'orders' }, 'orders', 'symptom'],
  [{ app: 'gateway', env: 'production' }, 'gateway', 'symptom'],
])('an alert labelled %o is about %s, and is the %s', async (labels, component, role) => {
  const { telemetry, diagnose, alert, published } = await world()
  await telemetry()
  await diagnose()
  const original = { ...firing(labels), generatorURL: 'https://prometheus.example/graph', extra: { kept: [1] } }
  await alert(original)
  expect(published).toMatchObject([
    {
      sequence: 1,
      status: 'diagnosed',
      component,
      role,
      cause: { service: 'ledger', family: 'code' },
      confidence: 0.91,
      link: `https://faultline.example/incidents/${INCIDENT.id}`,
    },
  ])
  expect(enrichedAlertVersions[1].decode(enrichedAlertVersions[1].encode(published[0])).alert).toEqual(original)
})

test.each([
  ['about a service off the path', firing({ service: 'mailer' })],
  ['from another environment', firing({ service: 'ledger', env: 'staging' })],
  ['from long before', firing({ service: 'ledger' }, -900)],
  ['from long after its end', firing({ service: 'ledger' }, 900)],
  ['that names no component, from long after its end', firing({}, 900)],
])('an incident does not explain an alert %s', async (_, unrelated) => {
  const { telemetry, diagnose, alert, pass, published, clock } = await world()
  await telemetry()
  await diagnose(fullDiagnosis(), { resolvedAtMs: atMs(140) })
  clock.ms = atMs(1000)
  await alert(unrelated)
  await pass(15)
  expect(published).toMatchObject([{ status: 'investigating', role: 'unknown' }])
  expect(published[0].cause).toBeUndefined()
})

test.each([
  ['names no component', firing({}), 'names no service or node'],
  ['began after its end', firing({ service: 'orders' }, 150), 'was not open when it began'],
  ['began minutes before it', firing({ service: 'ledger' }, -200), 'was not open when it began'],
  [
    'was over before it',
    { ...firing({ service: 'ledger' }, -50), status: 'resolved' as const, endsAt: at(-30) },
    'was not open',
  ],
])('an alert that %s neither joins an incident nor copies it', async (_, unrelated, why) => {
  const { telemetry, diagnose, alert, published, store, clock } = await world({ alerts: { wait: '0s' } })
  await telemetry()
  await diagnose(fullDiagnosis(), { resolvedAtMs: atMs(140) })
  clock.ms = atMs(160)
  await alert(unrelated)
  expect(published).toMatchObject([{ status: 'unexplained', summary: expect.stringContaining(why) }])
  expect(await store.incidents.all()).toHaveLength(1)
})

test('an alert joins a connected incident that is still open, however old, and waits for its first diagnosis', async () => {
  const { telemetry, diagnose, alert, published, store, clock } = await world({ alerts: { wait: '0s' } })
  await telemetry()
  await store.incidents.put(INCIDENT, { due: false })
  clock.ms = atMs(4000)
  await alert(firing({ service: 'gateway' }, 3990))
  await diagnose()
  expect(published.map(({ status, incidentId }) => [status, incidentId])).toEqual([
    ['investigating', INCIDENT.id],
    ['diagnosed', INCIDENT.id],
  ])
  expect(await store.incidents.all()).toHaveLength(1)
})

test('an alert about a service that the incident harms joins it, with no call between them', async () => {
  const { telemetry, diagnose, alert, published } = await world()
  await telemetry()
  await diagnose(fullDiagnosis(), { entities: ['ledger', 'mailer'] })
  await alert(firing({ service: 'mailer' }))
  expect(published).toMatchObject([{ role: 'symptom', cause: { service: 'ledger' } }])
})

test.each([
  [{ component: 'led*' }, { service: 'ledger' }, 'unexplained'],
  [{ environment: 'default' }, {}, 'unexplained'],
  [{ component: 'led*' }, {}, 'investigating'],
  [{ component: 'led*', until: at(0) }, { service: 'ledger' }, 'investigating'],
])('with the mute %o, an alert labelled %o is %s', async (mute, labels, status) => {
  const { alert, published } = await world({ alerts: { wait: '0s' }, sentinel: { mutes: [mute] } })
  await alert(firing(labels))
  expect(published).toMatchObject([{ status }])
})

test('a failing node explains its own alerts, and those of what runs on it or calls that', async () => {
  const { telemetry, diagnose, alert, published } = await world()
  await telemetry()
  const cause = { component: 'host-orders', family: 'cpu', type: 'cpu', confidence: 0.9 } as const
  await diagnose({ ...fullDiagnosis(), chain: [], causes: [{ ...cause, evidence: ['e1'] }] })
  await alert(
    firing({ job: 'node-exporter', instance: 'host-orders:9100' }),
    ...['gateway', 'orders', 'ledger'].map((service) => firing({ service })),
  )
  expect(Object.fromEntries(published.map(({ component, role }) => [component, role]))).toEqual({
    'host-orders': 'cause',
    orders: 'symptom',
    gateway: 'symptom',
  })
})

test('an alert that comes first is let go within the wait, and each later answer follows as an update', async () => {
  const { telemetry, diagnose, alert, pass, published } = await world()
  await telemetry()
  const original = firing({ service: 'orders' })
  await alert(original)
  await pass(10)
  expect(published).toEqual([])
  await pass(3)
  await diagnose()
  await alert(original)
  await diagnose({ ...fullDiagnosis(), sequence: 2, summary: 'The same, with newer figures.' })
  await diagnose({ ...fullDiagnosis('orders'), sequence: 3 })
  await alert({ ...original, status: 'resolved', endsAt: at(100) })
  await alert(original)
  expect(published.map(({ sequence, status, role, alert }) => [sequence, status, role, alert.status])).toEqual([
    [1, 'investigating', 'unknown', 'firing'],
    [2, 'diagnosed', 'symptom', 'firing'],
    [3, 'diagnosed', 'cause', 'firing'],
    [4, 'diagnosed', 'cause', 'resolved'],
    [5, 'diagnosed', 'cause', 'firing'],
  ])
  expect(new Set(published.map(({ alertId }) => alertId)).size).toBe(1)
})

test('what could not be published is published later, under the same sequence number', async () => {
  const { telemetry, diagnose, alert, pass, published, options } = await world()
  await telemetry()
  await diagnose()
  const { publish } = options
  options.publish = () => Promise.reject(new Error('no broker'))
  await expect(alert(firing({ service: 'ledger' }))).rejects.toThrow('no broker')
  options.publish = publish
  await pass(1)
  await pass(1)
  expect(published).toMatchObject([{ sequence: 1, role: 'cause' }])
})

test('a storm is published whole, and shares one investigation', async () => {
  const { alert, pass, published } = await world()
  await alert(...Array.from({ length: 250 }, (_, index) => firing({ service: `service-${index}` })))
  await pass(15)
  expect(published).toHaveLength(250)
  expect(new Set(published.map(({ incidentId }) => incidentId)).size).toBe(1)
})

test('an alert with no start is one alert until it resolves, and a new one after', async () => {
  const { alert, pass, published } = await world({ alerts: { wait: '0s', investigate: false } })
  for (const status of ['firing', 'firing', 'resolved', 'firing'] as const) {
    await alert({ status, labels: { alertname: 'Down' } })
    await pass(1)
  }
  expect(published.map(({ sequence, status }) => `${sequence} ${status}`)).toEqual(
    [1, 2, 1].map((sequence) => `${sequence} unexplained`),
  )
})

test("Faultline's own alert is not enriched", async () => {
  const { alert, pass, published, store } = await world()
  await alert(firing({ faultline_incident: INCIDENT.id }))
  await pass(60)
  expect([published, await store.incidents.all()]).toEqual([[], []])
})

test('an alert is evidence once, dated now, and only while telemetry is live', async () => {
  const { telemetry, alert, pass, evidence, clock } = await world()
  await alert(firing({ service: 'gateway' }))
  expect(evidence).toEqual([])
  await telemetry()
  await alert({ ...firing({ pod: 'ledger-7' }), annotations: { summary: '60% fail' } }, firing({ service: 'stranger' }))
  await pass(90)
  await alert(firing({ service: 'orders' }, 170))
  expect(evidence).toMatchObject([
    {
      kind: 'alert',
      timeUs: (clock.ms - 90_000) * 1000,
      resource: { environment: 'production', service: 'ledger' },
      text: 'HighErrorRate: 60% fail',
    },
  ])
})

test.each([
  [0.4, 'ledger'],
  [0.1, undefined],
])('a likeliest cause of confidence %d is passed on as %s', async (confidence, service) => {
  const { telemetry, diagnose, alert, published } = await world({ alerts: { wait: '0s' } })
  await telemetry()
  await diagnose({ ...fullDiagnosis(), status: 'inconclusive', causes: [{ ...fullDiagnosis().causes[0], confidence }] })
  await alert(firing({ service: 'orders' }))
  expect(published.map(({ cause }) => cause?.service)).toEqual([service])
})
