import { expect, test } from 'vitest'
import type { Incident } from '../../schemas/incident.js'
import type { Store } from '../../store/store.js'
import { Sentinel } from '../../streams/sentinel/sentinel.js'
import { config, minute, testStore, WINDOW_MS, windows } from '../workflows/scenario.js'

const story = windows()

function sentinelOn(store: Store, asked: Incident[] = []): Sentinel {
  return new Sentinel({ store, config, investigate: async (incident) => void asked.push(incident) })
}

async function undisturbed(): Promise<Incident[]> {
  const asked: Incident[] = []
  const sentinel = sentinelOn(await testStore(), asked)
  for (const window of story) await sentinel.observe(window)
  return asked
}

test('it asks for an investigation on opening, on each new checkpoint and on resolving, and not otherwise', async () => {
  const asked = await undisturbed()
  expect(new Set(asked.map(({ id }) => id)).size).toBe(1)
  expect(asked[0]).toMatchObject({ suspects: ['cart'], resolvedAtMs: null })
  expect(asked.at(-1)?.resolvedAtMs).toBeGreaterThan(asked[0].detectedAtMs)
  const states = asked.map(({ checkpointsMs, resolvedAtMs }) => `${checkpointsMs.length} ${resolvedAtMs}`)
  expect(new Set(states).size).toBe(asked.length)
})

test('restarts, redelivery and two processes taking turns change nothing', async () => {
  const store = await testStore()
  const asked: Incident[] = []
  const pair = [sentinelOn(store, asked), sentinelOn(store, asked)]
  for (const [index, window] of story.entries()) {
    await pair[Math.floor(index / 3) % 2].observe(window)
    await sentinelOn(store, asked).observe(story[Math.max(0, index - (index % 2))])
  }
  expect(asked).toEqual(await undisturbed())
})

test('a crash between the write and the call loses nothing', async () => {
  const store = await testStore()
  const asked: Incident[] = []
  const crashing = new Sentinel({ store, config, investigate: () => Promise.reject(new Error('crash')) })
  for (const window of story) await crashing.observe(window).catch(() => sentinelOn(store, asked).resume())
  expect(asked).toEqual(await undisturbed())
})

test('a window whose write failed counts once when it comes again', async () => {
  const store = await testStore()
  const asked: Incident[] = []
  let writes = 0
  const flaky: Store = {
    ...store,
    atomically: (work) => (writes++ % 2 ? store.atomically(work) : Promise.reject(new Error('busy'))),
  }
  const sentinel = sentinelOn(flaky, asked)
  for (const window of story) await sentinel.observe(window).catch(() => sentinel.observe(window))
  expect(asked).toEqual(await undisturbed())
})

test('environments are kept apart, and once finished an open incident has a checkpoint at the last window', async () => {
  const store = await testStore()
  const sentinel = sentinelOn(store)
  const calm = windows({ environment: 'production', culprit: '', minutes: 33 })
  for (const [index, window] of windows({ environment: 'staging', minutes: 33 }).entries()) {
    await sentinel.observe(window)
    await sentinel.observe(calm[index])
  }
  await sentinelOn(store).finish()
  const incidents = await store.incidents.all()
  expect(incidents.map(({ environment, checkpointsMs }) => [environment, checkpointsMs.at(-1)])).toEqual([
    ['staging', minute(33)],
  ])
})

test('a live store forgets old windows', async () => {
  const store = await testStore(':memory:', { retention: { windows: 10 * WINDOW_MS, incidents: 10 * WINDOW_MS } })
  const sentinel = sentinelOn(store)
  for (const window of windows({ culprit: '', minutes: 30 })) await sentinel.observe(window)
  expect((await store.windows.between('default', 0, minute(30)))[0].endMs).toBe(minute(20))
})
