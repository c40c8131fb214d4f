import { expect, test } from 'vitest'
import { Config } from '../../schemas/config/config.js'
import type { Incident } from '../../schemas/incident.js'
import { type Fault, minute, type Scenario, simulate, summarize } from '../analysis/simulation.js'
import { watch } from './watching.js'

const fault = (kind: Fault['kind'], target: string, from: number, to: number): Fault => ({ kind, target, from, to })
const windowsOf = (scenario: Scenario) => summarize(simulate({ load: () => 15, ...scenario }))

const firstSuspects = (incidents: Incident[]) => incidents.map(({ suspects }) => suspects[0])

test.each(['cpu', 'network', 'errors', 'slow', 'skip', 'down'] as const)(
  '%s opens one incident within two minutes, which resolves',
  async (kind) => {
    const incidents = await watch(windowsOf({ minutes: 17, faults: [fault(kind, 'orders', 10, 14)] }))
    expect(firstSuspects(incidents)).toEqual(['orders'])
    expect(incidents[0]?.detectedAtMs).toBeLessThanOrEqual(minute(12))
    expect(incidents[0]).toMatchObject({ lastSeenAtMs: minute(14), resolvedAtMs: minute(16) })
  },
)

test('metrics alone open an incident too, but not for one bad point', async () => {
  const during = async (to: number) =>
    await watch(windowsOf({ minutes: 25, signals: ['metric'], faults: [fault('cpu', 'index', 15, to)] }))
  expect(firstSuspects(await during(18))).toEqual(['index'])
  expect(await during(16)).toEqual([])
})

test('metrics that are scraped less often than windows close open one incident, and keep it open', async () => {
  const windows = summarize(
    simulate({ minutes: 25, signals: ['metric'], faults: [fault('cpu', 'index', 15, 20)] }),
    10_000,
  )
  expect(await watch(windows)).toMatchObject([
    { suspects: ['index'], detectedAtMs: minute(17), lastSeenAtMs: minute(20) },
  ])
})

test('a few requests are too few to wake anybody', async () => {
  expect(
    await watch(windowsOf({ minutes: 25, signals: ['span'], load: () => 2, faults: [fault('slow', 'db', 15, 16)] })),
  ).toEqual([])
})

test('a gap in one signal, or in all, is no anomaly', async () => {
  const within = (timeUs: number, from: number, to: number) =>
    timeUs >= minute(from) * 1000 && timeUs < minute(to) * 1000
  const records = simulate({ minutes: 60 }).filter(
    ({ signal, timeUs }) =>
      !within(timeUs, 40, 50) &&
      !(signal === 'log' && within(timeUs, 10, 20)) &&
      !(signal === 'span' && within(timeUs, 25, 33)),
  )
  expect(await watch(summarize(records))).toEqual([])
})

test('a flapping fault reopens its incident, which then takes longer to resolve', async () => {
  const incidents = await watch(
    windowsOf({ minutes: 36, faults: [15, 20, 25].map((from) => fault('errors', 'billing', from, from + 3)) }),
  )
  expect(incidents).toHaveLength(1)
  expect(incidents[0]).toMatchObject({ lastSeenAtMs: minute(28), resolvedAtMs: minute(33) })
})

test('a fault is found again soon after it ended: it has not poisoned the baseline', async () => {
  const faults = [fault('network', 'stock', 10, 16), fault('network', 'stock', 22, 26)]
  expect(firstSuspects(await watch(windowsOf({ minutes: 30, faults })))).toEqual(['stock', 'stock'])
})

test('a lasting change becomes the new normal, once', async () => {
  const incidents = await watch(
    windowsOf({ minutes: 210, signals: ['metric'], faults: [fault('memory', 'index', 130, 210)] }),
  )
  expect(incidents).toHaveLength(1)
  expect(incidents[0]?.resolvedAtMs).toBeGreaterThan(minute(185))
  expect(incidents[0]?.checkpointsMs.length).toBeLessThan(15)
})

test('a mute holds for its component and its time only', async () => {
  const windows = windowsOf({
    minutes: 34,
    faults: [fault('cpu', 'index', 10, 13), fault('cpu', 'stock', 18, 21), fault('cpu', 'index', 28, 31)],
  })
  const config = Config.parse({
    sentinel: { mutes: [{ component: 'ind*', until: new Date(minute(25)).toISOString() }] },
  })
  expect(firstSuspects(await watch(windows, { config }))).toEqual(['stock', 'index'])
})
