import { expect, it, onTestFinished, vi } from 'vitest'
import { Config } from '../../schemas/config/config.js'
import type { Diagnosis } from '../../schemas/diagnosis.js'
import { activityRunner } from '../../service/analysis/analysis.js'
import { signalDueInvestigations } from '../../service/due-investigations.js'
import { withLifetime } from '../../service/lifetime.js'
import { pipelineNames } from '../../streams/pipeline/pipeline.js'
import { incident, storeWith } from '../workflows/scenario.js'

const PATIENTLY = { timeout: 50_000 }

it('diagnoses an incident itself, and says so, when Temporal takes the signal but no worker answers', async () => {
  vi.useFakeTimers({ toFake: ['Date'] })
  onTestFinished(() => void vi.useRealTimers())
  const store = await storeWith(incident())
  await store.incidents.put(incident(), { due: true })
  const config = Config.parse({})
  const pipeline = { ...pipelineNames(config.kafka), config, windowMs: 60_000, mode: 'live' } as const
  const published: Diagnosis[] = []
  const runner = activityRunner({ store, config, publish: async (diagnosis) => void published.push(diagnosis) })
  const log = { info() {}, warn: vi.fn(), error: vi.fn() }

  await withLifetime(async (lifetime) => {
    const wake = signalDueInvestigations({ lifetime, pipeline, store, log }, { investigate: async () => {} }, runner)
    await vi.waitFor(async () => expect(await store.incidents.due()).toEqual([]), PATIENTLY)
    expect(published).toEqual([])
    await vi.waitFor(() => {
      vi.setSystemTime(Date.now() + config.live.blindAfter)
      wake()
      expect(log.error).toHaveBeenCalledWith({ incidentId: incident().id }, expect.stringContaining('no worker'))
    }, PATIENTLY)
  }, log.warn)
  expect(published).toMatchObject([{ sequence: 1, causes: [{ component: 'cart' }] }])
  expect(log.warn).not.toHaveBeenCalled()
})
