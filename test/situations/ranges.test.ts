import { expect, onTestFinished, test } from 'vitest'
import { openRecording } from '../../importers/recording.js'
import { diagnoseQueries } from '../../offline/diagnose.js'
import { blamed, SURE } from '../../schemas/diagnosis.js'
import { openStore } from '../../store/store.js'
import { defaults } from '../analysis/simulation.js'

test("one range over the sample's three faults in turn names each", async () => {
  const recording = await openRecording(['examples/sample/telemetry'], { config: defaults })
  const store = await openStore(':memory:')
  onTestFinished(async () => void (await Promise.all([recording.close(), store.close()])))
  const range = { fromMs: Date.parse('2026-12-25T10:17:00Z'), toMs: recording.toMs }
  const analysis = { recording, windowMs: recording.suggestedWindowMs, config: defaults, store }
  const [{ causes }] = await diagnoseQueries(analysis, [range])
  const sure = causes.filter(({ confidence }) => confidence >= SURE).map(blamed)
  expect(sure.sort()).toEqual(['catalog', 'payments', 'prices'])
})
