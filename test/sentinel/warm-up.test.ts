import { expect, it } from 'vitest'
import type { Incident } from '../../schemas/incident.js'
import { Sentinel } from '../../streams/sentinel/sentinel.js'
import { config, testStore, WINDOW_MS, windows } from '../workflows/scenario.js'

async function investigated(warmingUntilMs: number): Promise<Incident[]> {
  const asked: Incident[] = []
  const sentinel = new Sentinel({ store: await testStore(), config, investigate: async (one) => void asked.push(one) })
  for (const window of windows()) await sentinel.observe(window, warmingUntilMs)
  return asked
}

it('investigates a fault as soon as it outlasts the warm-up, and never one that ended within it', async () => {
  const whole = (await investigated(0)).at(-1) as Incident
  const outlasting = await investigated(whole.lastSeenAtMs - WINDOW_MS)
  expect(outlasting).toMatchObject([{ lastSeenAtMs: whole.lastSeenAtMs, resolvedAtMs: null }, whole])
  expect(await investigated(whole.lastSeenAtMs)).toEqual([])
})
