// A restart changes no decision, and a replay decides as the live service does.

import { expect, test } from 'vitest'
import { createActivities } from '../../activities/activities.js'
import { replayOffline } from '../../offline/replay.js'
import type { Diagnosis } from '../../schemas/diagnosis.js'
import { openStore } from '../../store/store.js'
import { Sentinel } from '../../streams/sentinel/sentinel.js'
import { catchUp } from '../../workflows/investigate.js'
import { defaults } from '../analysis/simulation.js'
import { DAY, HOUR, lasting, ONSET, ramp, repeating } from '../situations/curves.js'
import { volume } from '../situations/forecasts.js'
import { busy, days, requests } from '../situations/long-memory.js'
import { recordingOf, type Story, windowsOf } from '../situations/situation.js'
import { watch, watchDurably } from './watching.js'

const DAYS = days(3.5, HOUR, (r) => {
  busy(r, repeating(HOUR, DAY, 5 * HOUR))
  requests(r, { slow: lasting(3 * HOUR, 2.5 * DAY) })
  volume(r, ramp(4.5e10, 0, 4 * DAY, 0))
})

const MINUTES: Story = {
  minutes: ONSET + 12,
  system: {
    signals: ['traces', 'logs', 'usage', 'counters'],
    calls: { gateway: ['fares'], fares: [], digest: [] },
    faults: [
      { in: 'fares', share: 0.7, error: 'Error: no tariff', when: (at) => lasting(2)(at) || lasting(2, ONSET + 5)(at) },
      { in: 'digest', cores: 1.5, when: lasting(9, ONSET + 4) },
    ],
  },
}

const STORIES = [
  ['days of hourly metrics, with a job, a fault and a forecast', DAYS, ['gateway', 'ledger']],
  ['minutes of spans, lines and counters, with a fault that comes back', MINUTES, ['fares', 'digest']],
] as const

test.each(STORIES)('a sentinel that is restarted from the store decides the same on %s', async (_, story, last) => {
  const windows = await windowsOf(story)
  const undisturbed = await watch(windows)
  expect(undisturbed.slice(-2).map(({ suspects }) => suspects[0])).toEqual(last)
  expect(await watchDurably(windows, (index) => index % 4 === 0)).toEqual(undisturbed)
})

test.each(STORIES)('a replay gives the diagnoses of a durable sentinel on %s', async (_, story, last) => {
  const [store, scratch] = [await openStore(':memory:'), await openStore(':memory:')]
  const live = new Map<string, Diagnosis>()
  const publish = async (diagnosis: Diagnosis) => void live.set(diagnosis.incidentId, diagnosis)
  const activities = createActivities({ store, config: defaults, publish })
  const sentinel = new Sentinel({
    store,
    config: defaults,
    investigate: async ({ id }) => void (await catchUp(activities, id)),
  })
  for (const window of await windowsOf(story)) await sentinel.observe(window)
  await sentinel.finish()

  const recording = recordingOf(story)
  const windowMs = recording.suggestedWindowMs
  const replayed = await replayOffline({ recording, windowMs, config: defaults, store: scratch })
  await Promise.all([store.close(), scratch.close()])
  expect(replayed.slice(-2).map(({ causes }) => causes[0].service)).toEqual(last)
  expect(replayed).toEqual([...live.values()])
})
