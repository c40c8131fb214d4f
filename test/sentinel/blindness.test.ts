import { expect, it, onTestFinished, vi } from 'vitest'
import { renderIncidents } from '../../cli/render/incidents.js'
import { Config } from '../../schemas/config/config.js'
import type { Diagnosis } from '../../schemas/diagnosis.js'
import type { TelemetryRecord } from '../../schemas/telemetry.js'
import { openStore } from '../../store/store.js'
import type { BlindCause } from '../../streams/sentinel/blind-diagnosis.js'
import { Blindness } from '../../streams/sentinel/blindness.js'
import { Summarizer } from '../../streams/summarizer/summarizer.js'
import { fullDiagnosis } from '../console/diagnosis.js'
import { logAt, START_MS, WINDOW_MS } from '../pipeline/telemetry.js'
import { incident } from '../workflows/scenario.js'

const timeAt = (second: number) => new Date(START_MS + second * 1000).toISOString()

// With the defaults and a lateness of 15 s, a window is overdue 125 s after the end of the last.
async function watching() {
  const store = await openStore(':memory:')
  onTestFinished(store.close)
  let nowMs = START_MS
  const published: Diagnosis[] = []
  const publish = vi.fn(async (diagnosis: Diagnosis) => void published.push(diagnosis))
  const findCause = vi.fn(async (): Promise<BlindCause> => 'telemetry')
  const start = (settings = {}) =>
    new Blindness({
      store,
      config: Config.parse({ kafka: { lateness: '15s' }, ...settings }),
      windowMs: WINDOW_MS,
      publish,
      findCause,
      now: () => nowMs,
    })
  let blindness = start()
  return {
    store,
    publish,
    published,
    findCause,
    async windowAt(second: number, change: Partial<TelemetryRecord> = {}) {
      const summarizer = new Summarizer({ windowMs: WINDOW_MS, limits: Config.parse({}).limits })
      summarizer.add({ ...logAt(START_MS + second * 1000), ...change } as TelemetryRecord)
      for (const window of summarizer.closeThrough(Number.POSITIVE_INFINITY)) await store.windows.put(window)
    },
    restartAt(second: number, settings = {}) {
      nowMs = START_MS + second * 1000
      blindness = start(settings)
    },
    async checkAt(second: number) {
      nowMs = START_MS + second * 1000
      await blindness.check()
      return store.diagnoses.latest(10)
    },
  }
}

async function afterOneLiveWindow() {
  const service = await watching()
  await service.windowAt(0)
  await service.checkAt(30)
  return service
}

it('opens one incident when windows stop, resolves it when they return, and shows Watch none', async () => {
  const { store, windowAt, checkAt, published } = await afterOneLiveWindow()
  expect(await checkAt(135)).toEqual([])
  const open = await checkAt(136)
  expect(open).toMatchObject([{ kind: 'blind', startedAt: timeAt(10), detectedAt: timeAt(136), causes: [] }])
  expect(renderIncidents(open)).toMatch(/open +blind: no telemetry/)
  expect(await checkAt(500)).toEqual(open)
  await windowAt(500)
  expect(await checkAt(530)).toMatchObject([{ incidentId: open[0].incidentId, resolvedAt: timeAt(530) }])
  expect(published.map(({ sequence }) => sequence)).toEqual([1, 2])
  expect(await checkAt(700)).toHaveLength(2)
  expect(await store.incidents.all()).toEqual([])
})

it.each([
  ['is marked as joined', { joined: true, instance: 'another' }, []],
  ['has the same pod', {}, []],
  ['has only another pod', { instance: 'another' }, [{ kind: 'blind', environment: 'default' }]],
])('tells whether telemetry with no environment has joined a named one that %s', async (_, change, expected) => {
  const { store, checkAt } = await afterOneLiveWindow()
  const [window] = await store.windows.latest('default', Number.MAX_SAFE_INTEGER, 1)
  const later = { environment: 'prod', startMs: START_MS + 490_000, endMs: START_MS + 500_000 }
  await store.windows.put({ ...window, ...later, placements: [{ ...window.placements[0], ...change }] })
  expect(await checkAt(520)).toMatchObject(expected)
})

it('ends the incidents of the default environment once all its telemetry has joined a named one', async () => {
  const { store, checkAt } = await afterOneLiveWindow()
  const [window] = await store.windows.latest('default', Number.MAX_SAFE_INTEGER, 1)
  const open = incident({ id: fullDiagnosis().incidentId, environment: 'default', lastSeenAtMs: window.endMs })
  await store.incidents.put(open, { due: false })
  await store.diagnoses.put(fullDiagnosis())
  await checkAt(400)
  expect(await store.incidents.all()).toEqual([open])

  const later = { environment: 'prod', startMs: START_MS + 490_000, endMs: START_MS + 500_000 }
  await store.windows.put({ ...window, ...later, placements: [{ ...window.placements[0], joined: true }] })
  await checkAt(520)
  expect(await store.incidents.due()).toEqual([{ ...open, resolvedAtMs: window.endMs + WINDOW_MS }])
})

it('takes the end of an old recording for no outage', async () => {
  const { windowAt, checkAt } = await watching()
  await windowAt(-3600)
  await checkAt(0)
  expect(await checkAt(1000)).toEqual([])
})

it('takes a backlog that is moving for no outage', async () => {
  const { windowAt, checkAt } = await afterOneLiveWindow()
  for (const step of [1, 2, 3, 4]) {
    await windowAt(10 * step)
    expect(await checkAt(1000 + 60 * step)).toEqual([])
  }
})

it('notices a silence that began while it was down, and keeps it open over a restart', async () => {
  const { restartAt, checkAt } = await afterOneLiveWindow()
  restartAt(5000)
  expect(await checkAt(5060)).toEqual([])
  const open = await checkAt(5100)
  expect(open).toMatchObject([{ startedAt: timeAt(10) }])
  restartAt(6000)
  expect(await checkAt(6000)).toEqual(open)
})

it('does not take a deploy event for the return of telemetry', async () => {
  const { windowAt, checkAt } = await afterOneLiveWindow()
  const open = await checkAt(200)
  await windowAt(200, { signal: 'event', kind: 'deploy' })
  expect(await checkAt(230)).toEqual(open)
})

it('stores the incident while Kafka is down, and publishes it later', async () => {
  const { store, checkAt, publish, published } = await afterOneLiveWindow()
  publish.mockRejectedValueOnce(new Error('Kafka is down'))
  await expect(checkAt(200)).rejects.toThrow('Kafka is down')
  expect(await store.diagnoses.latest(10)).toHaveLength(1)
  expect(await checkAt(205)).toEqual(published)
})

it('ends the incident of an environment that is muted as a whole', async () => {
  const { restartAt, checkAt } = await afterOneLiveWindow()
  const open = await checkAt(200)
  restartAt(300, { sentinel: { mutes: [{ component: 'front' }, { environment: 'other' }] } })
  expect(await checkAt(300)).toEqual(open)
  restartAt(400, { sentinel: { mutes: [{ environment: 'def*' }] } })
  expect(await checkAt(400)).toMatchObject([{ resolvedAt: timeAt(400), summary: expect.stringContaining('muted') }])
})

it('forgets an incident after the retention', async () => {
  const { windowAt, checkAt } = await afterOneLiveWindow()
  await checkAt(200)
  await windowAt(200)
  expect(await checkAt(230)).toHaveLength(1)
  await windowAt(91 * 86_400)
  expect(await checkAt(91 * 86_400 + 30)).toEqual([])
})

it('names the part of its own pipeline that has stopped, and corrects that when the cause changes', async () => {
  const { checkAt, findCause } = await afterOneLiveWindow()
  findCause.mockResolvedValue('kafka')
  const [opened] = await checkAt(300)
  expect(opened).toMatchObject({
    harm: 'Faultline is not watching default',
    summary: expect.stringContaining('cannot use Kafka'),
  })
  findCause.mockResolvedValue('summarizer')
  const [corrected] = await checkAt(310)
  expect(corrected).toMatchObject({
    sequence: 2,
    detectedAt: opened.detectedAt,
    summary: expect.stringContaining('its summarizer'),
  })
  expect(await checkAt(320)).toEqual([corrected])
})
