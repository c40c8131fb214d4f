import { setImmediate as yieldToOthers } from 'node:timers/promises'
import { expect, it, vi } from 'vitest'
import { scopeOf } from '../../activities/gather.js'
import { readTelemetry } from '../../activities/series.js'
import { config, incident, minute, storeWith } from './scenario.js'

it('reads for one analysis at a time, and goes on after a read that fails', async () => {
  const store = await storeWith(incident())
  const scope = scopeOf(incident(), minute(32))
  const alone = await readTelemetry(store, config, scope)
  const read = store.series.read.bind(store.series)
  const steps: string[] = []
  vi.spyOn(store.series, 'read').mockImplementation(async (query) => {
    steps.push('begin')
    await yieldToOthers()
    steps.push('end')
    if (steps.length === 2) throw new Error('the store is down')
    return read(query)
  })

  const [first, ...others] = [1, 2, 3].map(() => readTelemetry(store, config, scope))
  await expect(first).rejects.toThrow('the store is down')
  expect(alone.history.series).not.toEqual([])
  for (const { history } of await Promise.all(others)) expect(history.series).toEqual(alone.history.series)
  expect(steps).toEqual(['begin', 'end', 'begin', 'end', 'begin', 'end'])
})
