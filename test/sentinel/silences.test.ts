import { expect, test } from 'vitest'
import type { Silence } from '../../schemas/silence.js'
import { Sentinel } from '../../streams/sentinel/sentinel.js'
import { lasting, minutesAt, ONSET } from '../situations/curves.js'
import { outcomeOf, replay } from '../situations/situation.js'
import type { Fault } from '../situations/system.js'
import { config, minute, testStore, windows } from '../workflows/scenario.js'

const story = windows()

/** When incidents open, if the silence is stored while the sentinel is already running. */
async function detections(changes: Partial<Silence>, liftAtMs?: number): Promise<number[]> {
  const store = await testStore()
  const sentinel = new Sentinel({ store, config, investigate: async () => {} })
  await sentinel.observe(story[0])
  const silence = { id: 's', environment: 'default', component: 'cart', fromMs: minute(2), untilMs: minute(999) }
  await store.silences.put({ schemaVersion: 1, ...silence, ...changes })
  if (liftAtMs) await store.silences.lift('s', liftAtMs)
  for (const window of story) await sentinel.observe(window)
  return (await store.incidents.all()).map((incident) => incident.detectedAtMs)
}

test('a silence holds back incidents for its own component and environment, until it ends or is lifted', async () => {
  const unsilenced = await detections({ component: 'another' })
  expect(unsilenced).toHaveLength(1)
  expect(await detections({ environment: 'staging' })).toEqual(unsilenced)
  expect(await detections({})).toEqual([])
  const nextWindowMs = unsilenced[0] + minute(1) - minute(0)
  expect(await detections({ untilMs: unsilenced[0] + 1 })).toEqual([nextWindowMs])
  expect(await detections({}, unsilenced[0] + 1)).toEqual([nextWindowMs])
})

const OUTAGE: Fault = { in: 'fares', share: 0.7, error: 'Error: no tariff' }

/** The incidents while one service is silenced until a minute. */
async function silencing(service: string, until: number, faults: Fault[], minutes?: number) {
  const system = { calls: { gateway: ['fares'], fares: [], digest: [] }, faults }
  const silenced = (atMs: number) => (minutesAt(atMs) < until ? [service] : [])
  return (await replay({ minutes, system }, { silenced })).map(outcomeOf)
}

test('an outage beside a silenced batch job opens an incident, and is not blamed on the job', async () => {
  const job = { in: 'digest', cores: 2, memoryBytes: 3e9, when: lasting(99, ONSET - 1) }
  expect(await silencing('digest', Infinity, [job, OUTAGE])).toMatchObject([{ cause: 'fares', severity: 'critical' }])
})

test("a silenced service's failure does not open an incident for its caller", async () => {
  expect(await silencing('fares', Infinity, [OUTAGE])).toEqual([])
})

test('a silence that is lifted after an hour opens the incident of a service that is still broken', async () => {
  expect(await silencing('fares', 75, [OUTAGE], 78)).toMatchObject([
    { cause: 'fares', severity: 'critical', opens: 75, resolved: false },
  ])
})

test('nothing opens for a fault that ended under its silence', async () => {
  expect(await silencing('fares', ONSET + 5, [{ ...OUTAGE, when: lasting(3) }])).toEqual([])
})
